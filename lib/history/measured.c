#include "lib/history/measured.h"

#include "lib/history/profiles.h"
#include "lib/store/ids.h"

/* Each is matched to all kernels of its build, which takes a while. */
#define PROFILES_CHARTED 60

const struct profile *lineage_profile(struct lineage *lineage, int position)
{
    const struct moment *moment = &lineage->timeline->moments[position];
    struct profile *profile = NULL;
    if (!moment->has_profile ||
        g_hash_table_lookup_extended(lineage->profiles, ID_KEY(moment->build_id), NULL,
                                     (void **)&profile))
        return profile;
    g_autoptr(build_t) build = store_load_build(lineage->session, moment->build_id);
    profile_of_build(lineage->session, build, &profile, NULL);
    g_hash_table_insert(lineage->profiles, ID_KEY(moment->build_id), profile);
    return profile;
}

static bool gpu_ran(const struct profile *profile, const struct record *kernel)
{
    int arch = arch_number(kernel->arch);
    return !profile->arch || !arch || (arch / 10 == profile->arch / 10 && arch <= profile->arch);
}

GArray *measured_times(struct lineage *lineage, const struct run *end)
{
    GArray *times = g_array_new(false, false, sizeof(struct measured_time));
    const struct profile *newest = NULL;
    const struct kernel_runs *newest_runs = NULL;
    int profile_count = 0;
    for (const struct run *run = end; run; run = run->before)
        for (int position = run->last; position >= run->first; position--) {
            const struct profile *profile = lineage_profile(lineage, position);
            if (profile && ++profile_count > PROFILES_CHARTED)
                return times;
            const struct kernel_runs *runs = profile_find(profile, run->record);
            if (!runs || !gpu_ran(profile, run->record))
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
