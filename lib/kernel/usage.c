#include "lib/kernel/usage.h"

struct figures usage_compare(const struct record *before, const struct record *after,
                             enum metric metric)
{
    const struct metric_info *info = metric_info(metric);
    return info->compare ? info->compare(before, after)
                         : metric_figures(metric_read(before, metric), metric_read(after, metric));
}

static bool describe(GString *out, const struct record *before, const struct record *after,
                     enum metric metric, enum metric_change least)
{
    if (metric_info(metric)->change < least)
        return false;
    struct figures figures = usage_compare(before, after, metric);
    if (figures.before == figures.after)
        return false;
    if (out)
        g_string_append_printf(out, "%s%d -> %d %s", out->len ? ", " : "", figures.before,
                               figures.after, metric_info(metric)->unit);
    return true;
}

/* The headline metrics come first. */
static bool describe_all(GString *out, const struct record *before, const struct record *after,
                         enum metric_change least)
{
    bool differs = false;
    for (const enum metric *metric = metric_headlines(); *metric != METRIC_COUNT; metric++)
        differs |= describe(out, before, after, *metric, least);
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        if (!metric_info(metric)->rank)
            differs |= describe(out, before, after, metric, least);
    return differs;
}

bool usage_differs(const struct record *before, const struct record *after, GString *out)
{
    return describe_all(out, before, after, CHANGE_MINOR);
}

bool usage_differs_notably(const struct record *before, const struct record *after)
{
    return describe_all(NULL, before, after, CHANGE_NOTABLE);
}

bool usage_is_spilling(const struct record *record)
{
    return record_spills(record) > 0;
}
