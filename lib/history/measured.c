#include "lib/history/measured.h"

#include "lib/profile/measurement.h"
#include "lib/verdict/profile_doubt.h"

/* Each is matched to all kernels of its build, which takes a while. */
#define PROFILES_CHARTED 60

static void add_interval(struct measured_time *time, const struct timing *timing)
{
    if (!timing)
        return;
    time->ratio = timing->time.after_ns / timing->time.before_ns;
    time->low = timing->time.low;
    time->high = timing->time.high;
}

GArray *measured_times(struct lineage *lineage, const struct run *end)
{
    GArray *times = g_array_new(false, false, sizeof(struct measured_time));
    const struct profile *newest = NULL;
    const struct kernel_runs *newest_runs = NULL;
    int profile_count = 0;
    for (const struct run *run = end; run; run = run->before)
        for (int position = run->last; position >= run->first; position--) {
            if (!lineage->timeline->moments[position].has_profile)
                continue;
            if (++profile_count > PROFILES_CHARTED)
                return times;
            const struct profile *profile = lineage_profile(lineage, position);
            const struct kernel_runs *runs = profile_find(profile, run->record);
            if (!kernel_runs_are_of(runs, run->record) || !profile_ran(profile, run->record))
                continue;
            if (!newest) {
                newest = profile;
                newest_runs = runs;
            }
            struct time_change change;
            if ((profile != newest && !profiles_compare(profile, newest)) ||
                !kernel_runs_time_change(runs, newest_runs, &change))
                continue;
            struct time_change whole;
            kernel_runs_time_change(newest_runs, newest_runs, &whole);
            double scale = change.after_ns > 0 ? whole.after_ns / change.after_ns : 1;
            struct measured_time time = {position, change.before_ns * scale / 1000};
            add_interval(&time, runs->timing);
            g_array_prepend_val(times, time);
        }
    return times;
}

const struct kernel_runs *measured_launches(struct lineage *lineage, const struct run *end,
                                            const char **commit)
{
    *commit = NULL;
    int profile_count = 0;
    for (const struct run *run = end; run; run = run->before)
        for (int position = run->last; position >= run->first; position--) {
            if (!lineage->timeline->moments[position].has_profile)
                continue;
            if (++profile_count > PROFILES_CHARTED)
                return NULL;
            const struct profile *profile = lineage_profile(lineage, position);
            const struct kernel_runs *runs = profile_find(profile, run->record);
            if (runs && profile_ran(profile, run->record)) {
                *commit = profile->commit;
                return runs;
            }
        }
    return NULL;
}
