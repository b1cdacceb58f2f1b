#include "lib/history/totals.h"

#include "lib/kernel/usage.h"

#include <math.h>

struct totals totals_of(const struct step *step, const char *arch)
{
    struct totals sum = {0};
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, step->totals);
    for (void *key, *value; g_hash_table_iter_next(&iterator, &key, &value);) {
        const struct totals *part = value;
        if (arch && !g_str_equal(arch, key))
            continue;
        sum.kernels += part->kernels;
        sum.spilling += part->spilling;
        for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
            sum.sums[metric] += part->sums[metric];
            sum.counts[metric] += part->counts[metric];
        }
    }
    return sum;
}

static int32_t read_occupancy(struct assessor *assessor, const struct record *kernel)
{
    struct assessment assessment = assessor_assess_briefly(assessor, kernel);
    return assessment.gpu ? (int32_t)lround(assessment.occupancy.fraction * OCCUPANCY_FULL)
                          : UNKNOWN;
}

void totals_count(struct step *step, struct assessor *assessor, const struct record *kernel,
                  int sign)
{
    const char *arch = kernel->arch ? kernel->arch : "";
    struct totals *totals = g_hash_table_lookup(step->totals, arch);
    if (!totals)
        g_hash_table_insert(step->totals, g_strdup(arch), totals = g_new0(struct totals, 1));
    totals->kernels += sign;
    totals->spilling += usage_is_spilling(kernel) ? sign : 0;
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        int32_t value = !totals_cover(metric)        ? UNKNOWN
                        : metric == METRIC_OCCUPANCY ? read_occupancy(assessor, kernel)
                                                     : metric_read(kernel, metric);
        if (value != UNKNOWN) {
            totals->sums[metric] += (int64_t)sign * value;
            totals->counts[metric] += sign;
        }
    }
}
