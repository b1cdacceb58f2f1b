#include "lib/history/totals.h"

#include "lib/kernel/usage.h"

#include <math.h>
#include <string.h>

/* Totals are a JSON object from architecture to the four numbers of `struct totals`. */
static struct totals unpack(const json_t *numbers)
{
    json_int_t values[4] = {0};
    json_unpack((json_t *)numbers, "[IIII]", &values[0], &values[1], &values[2], &values[3]);
    return (struct totals){values[0], values[1], values[2], values[3]};
}

struct totals totals_read(const char *encoded, const char *arch)
{
    g_autoptr(json_t) by_arch = json_loads(encoded, 0, NULL);
    struct totals sum = {0};
    for (void *at = json_object_iter(by_arch); at; at = json_object_iter_next(by_arch, at)) {
        if (arch && strcmp(arch, json_object_iter_key(at)) != 0)
            continue;
        struct totals part = unpack(json_object_iter_value(at));
        sum = (struct totals){sum.kernels + part.kernels, sum.spilling + part.spilling,
                              sum.assessed + part.assessed, sum.occupancy_sum + part.occupancy_sum};
    }
    return sum;
}

static void add_to_totals(json_t *by_arch, struct assessor *assessor, const struct facts *facts,
                          int sign)
{
    for (size_t i = 0; i < facts_count(facts, RECORD_KERNEL); i++) {
        const struct record *record = facts_at(facts, RECORD_KERNEL, i);
        const char *arch = record->arch ? record->arch : "";
        if (!json_object_get(by_arch, arch))
            json_object_set_new(by_arch, arch, json_pack("[iiii]", 0, 0, 0, 0));
        struct assessment assessment = assessor_assess_briefly(assessor, record);
        json_int_t parts[] = {1, usage_is_spilling(record), assessment.gpu != NULL,
                              lround(assessment.occupancy.fraction * OCCUPANCY_FULL)};
        for (size_t part = 0; part < G_N_ELEMENTS(parts); part++) {
            json_t *number = json_array_get(json_object_get(by_arch, arch), part);
            json_integer_set(number, json_integer_value(number) + sign * parts[part]);
        }
    }
}

char *totals_update(const char *encoded, struct assessor *assessor, const struct facts *removed,
                    const struct facts *added)
{
    g_autoptr(json_t) by_arch = json_loads(encoded ? encoded : "{}", 0, NULL);
    add_to_totals(by_arch, assessor, removed, -1);
    add_to_totals(by_arch, assessor, added, 1);
    return json_dumps(by_arch, JSON_COMPACT);
}
