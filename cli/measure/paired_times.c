#include "cli/measure/paired_times.h"

#include <math.h>

/* Launches that are paired by their order among themselves. */
struct group {
    guint count;    /* the fewest in any run */
    guint offset;   /* of its first among all that are paired */
    guint seen;     /* in the run at hand */
    bool is_uneven; /* the runs differ in its count */
    double sum_ns;  /* of an uneven one, in the run at hand */
};

struct grouping {
    GHashTable *by_shape; /* NULL where all launches are one group */
    GPtrArray *groups;
};

static struct group *group_of(const struct grouping *grouping, const struct sample *sample)
{
    void *key = GUINT_TO_POINTER(sample->shape);
    struct group *group = grouping->by_shape      ? g_hash_table_lookup(grouping->by_shape, key)
                          : grouping->groups->len ? grouping->groups->pdata[0]
                                                  : NULL;
    if (group)
        return group;
    group = g_memdup2(&(struct group){G_MAXUINT}, sizeof *group);
    g_ptr_array_add(grouping->groups, group);
    if (grouping->by_shape)
        g_hash_table_insert(grouping->by_shape, key, group);
    return group;
}

/* Returns how many launches are paired, or 0 if some run lacks a group. */
static guint size_groups(const struct grouping *grouping, const GArray *const *series, int count)
{
    g_ptr_array_set_size(grouping->groups, 0);
    guint paired = 0, first_group_count = 0;
    for (int s = 0; s < count; s++) {
        for (guint i = 0; i < series[s]->len; i++)
            group_of(grouping, &g_array_index(series[s], struct sample, i))->seen++;
        first_group_count = s ? first_group_count : grouping->groups->len;
        paired = 0;
        for (guint i = 0; i < grouping->groups->len; i++) {
            struct group *group = grouping->groups->pdata[i];
            *group = (struct group){MIN(group->count, group->seen), paired, 0,
                                    group->is_uneven || (s && group->count != group->seen)};
            paired += group->count;
            if (!group->count || i >= first_group_count)
                return 0;
        }
    }
    return paired;
}

/* Puts a run's time for each paired launch in its place, and returns the time of all launches. */
static double place_times(double *places, const struct grouping *grouping, const GArray *samples)
{
    double whole_ns = 0;
    for (guint i = 0; i < samples->len; i++) {
        const struct sample *sample = &g_array_index(samples, struct sample, i);
        struct group *group = group_of(grouping, sample);
        if (!group->is_uneven)
            places[group->offset + group->seen] = sample->duration_ns;
        group->seen++;
        group->sum_ns += sample->duration_ns;
        whole_ns += sample->duration_ns;
    }
    for (guint i = 0; i < grouping->groups->len; i++) {
        struct group *group = grouping->groups->pdata[i];
        for (guint place = 0; group->is_uneven && place < group->count; place++)
            places[group->offset + place] = group->sum_ns / group->seen;
        group->seen = 0;
        group->sum_ns = 0;
    }
    return whole_ns;
}

/* Returns the least time that all the kernel's launches took in a run. */
static double sum_times(struct run_times *times, const struct grouping *grouping,
                        const struct side *side, const struct record *kernel, guint paired)
{
    g_autofree double *best = g_new0(double, paired), *places = g_new0(double, paired);
    double whole_ns = INFINITY;
    for (int run = 0; run < (int)side->runs->len; run++) {
        whole_ns = fmin(whole_ns, place_times(places, grouping, side_samples(side, run, kernel)));
        for (guint i = 0; i < paired; i++) {
            best[i] = run ? fmin(best[i], places[i]) : places[i];
            times->total_ns[run] += places[i];
        }
    }
    for (guint i = 0; i < paired; i++)
        times->best_ns += best[i];
    return whole_ns;
}

static double find_own_part(const struct side *side, const struct record *kernel)
{
    double most = 0;
    for (int run = 0; run < (int)side->runs->len; run++) {
        const GArray *samples = side_samples(side, run, kernel);
        double own_ns = 1, whole_ns = 1;
        for (guint i = 0; i < samples->len; i++) {
            own_ns += g_array_index(samples, struct sample, i).own_ns;
            whole_ns += g_array_index(samples, struct sample, i).duration_ns;
        }
        most = fmax(most, own_ns / whole_ns);
    }
    return most;
}

struct paired_times paired_times_empty(int runs)
{
    return (struct paired_times){{{g_new0(double, runs)}, {g_new0(double, runs)}}};
}

struct paired_times paired_times_of(const struct side sides[2], const struct match *pair, int runs)
{
    struct paired_times paired = paired_times_empty(runs);
    g_autofree const GArray **series = g_new0(const GArray *, 2 * (size_t)runs);
    for (int s = 0; s < 2 * runs; s++) {
        series[s] = side_samples(&sides[s / runs], s % runs, s < runs ? pair->before : pair->after);
        if (!series[s])
            return paired;
    }
    g_autoptr(GHashTable) by_shape = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(g_free);
    struct grouping grouping = {by_shape, groups};
    guint count = size_groups(&grouping, series, 2 * runs);
    if (!count) {
        paired.shapes_differ = true;
        grouping.by_shape = NULL;
        count = size_groups(&grouping, series, 2 * runs);
    }
    paired.count = count;
    for (guint i = 0; i < groups->len; i++)
        paired.counts_differ |= ((struct group *)groups->pdata[i])->is_uneven;
    for (int s = 0; s < 2 * runs; s++)
        paired.counts_vary |= s % runs && series[s]->len != series[s - 1]->len;
    paired.own_part[0] = find_own_part(&sides[0], pair->before);
    paired.own_part[1] = find_own_part(&sides[1], pair->after);
    paired.whole_ns[0] = sum_times(&paired.times[0], &grouping, &sides[0], pair->before, count);
    paired.whole_ns[1] = sum_times(&paired.times[1], &grouping, &sides[1], pair->after, count);
    return paired;
}

void paired_times_add(struct paired_times *sum, const struct paired_times *part, int runs)
{
    for (int side = 0; side < 2; side++) {
        for (int run = 0; run < runs; run++)
            sum->times[side].total_ns[run] += part->times[side].total_ns[run];
        sum->times[side].best_ns += part->times[side].best_ns;
    }
    sum->count += part->count;
}

void paired_times_clear(struct paired_times *paired)
{
    g_free(paired->times[0].total_ns);
    g_free(paired->times[1].total_ns);
}
