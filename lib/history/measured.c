#include "lib/history/measured.h"

#include "lib/verdict/time_rules.h"

/* Each is matched to all kernels of its build, which takes a while. */
#define PROFILES_CHARTED 60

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
            if (!runs || !profile_ran(profile, run->record))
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
            g_array_prepend_val(times, time);
        }
    return times;
}
