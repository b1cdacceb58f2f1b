#include "lib/report/templates_json.h"

#include "lib/base/hash.h"
#include "lib/kernel/name.h"
#include "lib/kernel/usage.h"

#include <math.h>

/* How one metric moved among a template's members. */
struct movement {
    int worse_count;
    int better_count;
    double before; /* the sums, for a metric with a total; else of the pair that moved most */
    double after;
};

struct template_summary {
    const char *family;
    size_t counts[CLASS_COUNT];
    struct movement movements[METRIC_COUNT];
};

static double loss_of(enum metric metric, double before, double after)
{
    return metric_info(metric)->lower_is_worse ? before - after : after - before;
}

static void add_movement(struct movement *movement, enum metric metric, double before, double after)
{
    double loss = loss_of(metric, before, after);
    double largest = loss_of(metric, movement->before, movement->after);
    movement->worse_count += loss > 0;
    movement->better_count += loss < 0;
    if (!metric_info(metric)->has_total &&
        (movement->worse_count ? loss > largest : loss < largest)) {
        movement->before = before;
        movement->after = after;
    }
}

static void add_pair(struct template_summary *summary, struct assessor *assessor,
                     const struct change *change)
{
    const struct match *match = &change->match;
    for (const enum metric *metric = metric_headlines(); *metric != METRIC_COUNT; metric++) {
        struct figures figures = usage_compare(match->before, match->after, *metric);
        if (figures.before != UNKNOWN)
            add_movement(&summary->movements[*metric], *metric, figures.before, figures.after);
    }
    struct assessment was = assessor_assess_at(assessor, match->before, change->runs);
    struct assessment now = assessor_assess_at(assessor, match->after, change->runs);
    if (was.gpu && now.gpu && was.block_size_source == now.block_size_source)
        add_movement(&summary->movements[METRIC_OCCUPANCY], METRIC_OCCUPANCY,
                     was.occupancy.fraction, now.occupancy.fraction);
}

/* A member that came or went counts on one side, and one that became several counts once. A member
 * that was lost may still be there, so it counts on neither. */
static void add_to_sums(struct template_summary *summary, const struct change *change,
                        GHashTable *summed_before)
{
    const struct record *before = change->match.before, *after = change->match.after;
    if (change->is_lost)
        return;
    bool counts_before = before && g_hash_table_add(summed_before, (void *)before);
    for (const enum metric *metric = metric_headlines(); *metric != METRIC_COUNT; metric++) {
        if (!metric_info(*metric)->has_total)
            continue;
        struct figures figures =
            usage_compare(before ? before : after, after ? after : before, *metric);
        if (figures.before == UNKNOWN)
            continue;
        summary->movements[*metric].before += counts_before ? figures.before : 0;
        summary->movements[*metric].after += after ? figures.after : 0;
    }
}

/* NULL where nothing speaks against the template, but not all of it was compiled. */
static const char *severity_of(const size_t counts[CLASS_COUNT])
{
    if (counts[CLASS_FAIL] || counts[CLASS_WARN])
        return verdict_name(counts[CLASS_FAIL] ? VERDICT_FAIL : VERDICT_WARN);
    return counts[CLASS_LOST] ? NULL : verdict_name(VERDICT_PASS);
}

static json_t *figure_json(enum metric metric, double value)
{
    return metric_info(metric)->scale == SCALE_FRACTION ? json_real(value)
                                                        : json_integer(llround(value));
}

static json_t *summary_json(const struct template_summary *summary)
{
    const size_t *counts = summary->counts;
    json_t *object = json_object(), *metrics = json_object();
    json_put_text(object, "family", summary->family);
    json_put_text(object, "severity", severity_of(counts));
    json_put_int(object, "changed", counts[CLASS_CHANGED]);
    json_put_int(object, "added", counts[CLASS_ADDED]);
    json_put_int(object, "removed", counts[CLASS_REMOVED]);
    json_put_int(object, "lost", counts[CLASS_LOST]);
    json_put_int(object, "failing", counts[CLASS_FAIL]);
    json_put_int(object, "warning", counts[CLASS_WARN]);
    for (const enum metric *metric = metric_headlines(); *metric != METRIC_COUNT; metric++) {
        const struct movement *moved = &summary->movements[*metric];
        if (moved->worse_count || moved->better_count || moved->before != moved->after)
            json_put(metrics, metric_info(*metric)->id,
                     json_pack("{si si so so}", "worse", moved->worse_count, "better",
                               moved->better_count, "before", figure_json(*metric, moved->before),
                               "after", figure_json(*metric, moved->after)));
    }
    json_put(object, "metrics", metrics);
    return object;
}

json_t *templates_json(const struct comparison *comparison, const GPtrArray *changes)
{
    g_autoptr(GPtrArray) summaries = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_family = hash_table_of_text(NULL, NULL);
    g_autoptr(GHashTable) summed_before = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < changes->len; i++) {
        const struct change *change = changes->pdata[i];
        const struct kernel_name *name = change_subject(change)->name;
        const char *family = name ? name->family : UNNAMED;
        struct template_summary *summary = g_hash_table_lookup(by_family, family);
        if (!summary && summaries->len == TEMPLATES_LISTED_MAX)
            continue;
        if (!summary) {
            summary = g_new0(struct template_summary, 1);
            summary->family = name ? family : NULL;
            g_ptr_array_add(summaries, summary);
            g_hash_table_insert(by_family, (void *)family, summary);
        }
        change_count(change, summary->counts);
        add_to_sums(summary, change, summed_before);
        if (change->match.before && change->match.after)
            add_pair(summary, comparison->assessor, change);
    }
    json_t *array = json_array();
    for (size_t i = 0; i < summaries->len; i++)
        json_array_append_new(array, summary_json(summaries->pdata[i]));
    return array;
}
