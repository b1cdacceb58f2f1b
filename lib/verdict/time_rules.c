#include "lib/verdict/time_rules.h"

#include <math.h>

/* A change in time that is below either of these is taken for noise. */
#define NOISE_FRACTION 0.05
#define NOISE_NS 1000
#define LAUNCHES_TO_FAIL_MIN 3

bool request_has_times(const struct judge_request *request)
{
    return request->profile_before && request->profile_after &&
           profiles_compare(request->profile_before, request->profile_after);
}

bool profile_ran(const struct profile *profile, const struct record *record)
{
    g_autofree char *arch = g_strdup_printf("sm_%d", profile->arch);
    const struct gpu *gpu = profile->arch ? gpu_find(arch, NULL) : NULL;
    return !gpu || !record->arch || gpu_runs(gpu, record->arch);
}

struct time_change time_measure(const struct judge_request *request, const struct match *match)
{
    struct time_change time;
    bool is_measured =
        match->before && match->after && match->after->kind == RECORD_KERNEL &&
        request_has_times(request) &&
        kernel_runs_time_change(profile_find(request->profile_before, match->before),
                                profile_find(request->profile_after, match->after), &time) &&
        time.before_ns > 0 && profile_ran(request->profile_after, match->after);
    return is_measured ? time : (struct time_change){0};
}

static double slowdown(const struct time_change *time)
{
    return time->after_ns / time->before_ns - 1;
}

bool time_is_notable(const struct time_change *time)
{
    return time->launches > 0 && fabs(time->after_ns - time->before_ns) >= NOISE_NS &&
           fabs(slowdown(time)) >= NOISE_FRACTION;
}

void time_append(GString *out, const struct time_change *time)
{
    g_string_append_printf(out, "%.1f -> %.1f us a launch, %.0f%% %s time", time->before_ns / 1000,
                           time->after_ns / 1000, 100 * fabs(slowdown(time)),
                           slowdown(time) < 0 ? "less" : "more");
}

void judge_time(const struct kernel_check *check, const struct time_change *time)
{
    int32_t threshold = check->settings.time_threshold;
    if (threshold == UNKNOWN || !time_is_notable(time) ||
        slowdown(time) * OCCUPANCY_FULL < threshold)
        return;
    GString *message = g_string_new("measured ");
    time_append(message, time);
    struct finding *finding = check_add(check, RULE_TIME, check->settings.severities[RULE_TIME],
                                        message, METRIC_COUNT, 0, 100 * slowdown(time));
    if (time->launches < LAUNCHES_TO_FAIL_MIN)
        finding_soften(finding, "too few launches were timed to rule out noise");
}

void soften_by_time_share(const struct kernel_check *check)
{
    const struct profile *profile = assessor_profile(check->assessor);
    int32_t least = check->settings.min_time_share;
    if (least == UNKNOWN || !profile || profile->matched_ns == 0 ||
        check->after->kind != RECORD_KERNEL)
        return;
    /* A new kernel may be missing only because the profile is older. */
    if (!check->runs && (!check->before || profile_is_unsure(profile, check->before) ||
                         profile_is_unsure(profile, check->after)))
        return;
    double share = check->runs ? check->runs->time_share : 0;
    if (share * OCCUPANCY_FULL >= least)
        return;
    g_autoptr(GString) reason = g_string_new("the profile never launched it");
    if (check->runs)
        g_string_printf(reason, "it takes %.2f%% of GPU time", 100 * share);
    g_string_append(reason, ", and min_time_share is ");
    metric_append(reason, METRIC_OCCUPANCY, least);
    for (size_t i = 0; i < check->findings->len; i++)
        if (!finding_is_of(finding_at(check->findings, i), RULE_LAUNCH))
            finding_soften(finding_at(check->findings, i), reason->str);
}
