#include "lib/verdict/profile_doubt.h"

bool profile_ran(const struct profile *profile, const struct record *record)
{
    g_autofree char *arch = g_strdup_printf("sm_%d", profile->arch);
    const struct gpu *gpu = profile->arch ? gpu_find(arch, NULL) : NULL;
    return !gpu || !record->arch || gpu_runs(gpu, record->arch);
}

bool launch_is_foreign(const struct kernel_check *check, const struct launch *launch)
{
    const struct record *record = check->before ? check->before : check->after;
    const struct profile *profile = assessor_profile(check->assessor);
    const struct gpu *gpus[POLICY_TARGETS_MAX];
    size_t count = assessor_gpus(check->assessor, record, gpus);
    struct occupancy_input input =
        assessor_launch(check->assessor, record, &check->settings, launch).input;
    for (size_t i = 0; profile && i < count; i++) {
        const struct occupancy *occupancy = assessor_occupancy(check->assessor, gpus[i], &input);
        if (occupancy && occupancy->blocks_per_sm == 0 && gpus[i]->number != profile->arch &&
            (profile->arch || check->before))
            return true;
    }
    return false;
}

const char *profile_doubt(const struct kernel_check *check)
{
    const struct profile *profile = assessor_profile(check->assessor);
    const struct kernel_runs *runs = check->runs;
    if (!profile || profile->missing)
        return profile ? profile->missing : NULL;
    if (runs ? !kernel_runs_are_of(runs, check->before) && !kernel_runs_are_of(runs, check->after)
             : profile->other_code_ns > profile->matched_ns / 2)
        return "it timed other code than either build's";
    for (size_t i = 0; runs && i < runs->launch_count; i++)
        if (launch_is_foreign(check, &runs->launches[i]))
            return "it has a launch that this architecture cannot run";
    return NULL;
}
