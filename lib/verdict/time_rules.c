#include "lib/verdict/time_rules.h"

#include "lib/base/hash.h"
#include "lib/kernel/name.h"
#include "lib/kernel/packed_code.h"
#include "lib/kernel/usage.h"
#include "lib/profile/measurement.h"

#include <math.h>

/* Between two plain profiles, a change in time that is below either of these is taken for noise. */
#define NOISE_FRACTION 0.05
#define NOISE_NS 1000
#define LAUNCHES_TO_FAIL_MIN 3
#define NAMES_SHOWN 3

/* The measurement that was made of the later build, and not of one before it. */
static const struct measurement *own_measurement(const struct profile *profile)
{
    return profile && !profile->builds_behind ? profile_measurement(profile) : NULL;
}

bool request_has_times(const struct judge_request *request)
{
    return request->profile_after &&
           (request->profile_before || profile_measurement(request->profile_after));
}

static const struct timing *timing_of(const struct judge_request *request,
                                      const struct record *kernel)
{
    const struct kernel_runs *runs = profile_find(request->profile, kernel);
    return runs && kernel->kind == RECORD_KERNEL && profile_ran(request->profile, kernel)
               ? runs->timing
               : NULL;
}

/* Fingerprints prove that a timing is of this change, whichever build it came with. */
static bool timing_applies(const struct judge_request *request, const struct timing *timing,
                           const struct match *match)
{
    bool is_proven = match->before->code && match->after->code && timing->before_code.fingerprint &&
                     timing->after_code.fingerprint;
    return (is_proven || request->profile == request->profile_after) &&
           timed_code_fits(&timing->before_code, match->before) &&
           timed_code_fits(&timing->after_code, match->after);
}

void time_pair_measured(const struct judge_request *request, GArray *matches)
{
    if (!profile_measurement(request->profile))
        return;
    g_autoptr(GHashTable) earlier = hash_table_of_text(NULL, NULL);
    for (guint i = 0; i < matches->len; i++) {
        const struct record *before = g_array_index(matches, struct match, i).before;
        if (before && before->symbol && profile_ran(request->profile, before))
            g_hash_table_insert(earlier, (char *)before->symbol, (void *)before);
    }
    g_autoptr(GHashTable) succeeded = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < matches->len; i++) {
        struct match *match = &g_array_index(matches, struct match, i);
        const struct timing *timing = match->after ? timing_of(request, match->after) : NULL;
        if (!timing || (match->before && (request->profile != request->profile_after ||
                                          timing_applies(request, timing, match))))
            continue;
        struct match timed = {g_hash_table_lookup(earlier, timing->before_symbol), match->after,
                              MATCH_ALIAS};
        if (timed.before && timing_applies(request, timing, &timed)) {
            *match = timed;
            g_hash_table_add(succeeded, (void *)timed.before);
        }
    }
    guint kept = 0;
    for (guint i = 0; i < matches->len; i++) {
        struct match match = g_array_index(matches, struct match, i);
        if (match.after || !g_hash_table_contains(succeeded, match.before))
            g_array_index(matches, struct match, kept++) = match;
    }
    g_array_set_size(matches, kept);
}

static struct time_change compare_profiles(const struct judge_request *request,
                                           const struct match *match)
{
    const struct kernel_runs *before = profile_find(request->profile_before, match->before),
                             *after = profile_find(request->profile_after, match->after);
    struct time_change time;
    bool is_timed = profiles_compare(request->profile_before, request->profile_after) &&
                    kernel_runs_time_change(before, after, &time) && time.before_ns > 0 &&
                    profile_ran(request->profile_after, match->after) &&
                    kernel_runs_are_of(before, match->before) &&
                    kernel_runs_are_of(after, match->after);
    return is_timed ? time : (struct time_change){0};
}

/* The build's own measurement comes before those of others. */
static const struct timing *find_timing(const struct judge_request *request,
                                        const struct match *match)
{
    const struct timing *timing = timing_of(request, match->after);
    const struct timing *exact =
        profile_timing_between(request->profile_after, match->before, match->after);
    if (!exact && timing && timing_applies(request, timing, match))
        return timing;
    if (exact || code_change_between(match->before, match->after) != CODE_CHANGED)
        return exact;
    exact = profile_timing_between(request->profile, match->before, match->after);
    return exact ? exact : profile_timing_between(request->measured, match->before, match->after);
}

struct time_change time_measure(const struct judge_request *request, const struct match *match)
{
    if (!match->before || !match->after || match->after->kind != RECORD_KERNEL)
        return (struct time_change){0};
    const struct timing *timing = find_timing(request, match);
    if (timing)
        return (struct time_change){timing->time.before_ns, timing->time.after_ns,
                                    timing->paired_count,   timing->time.low,
                                    timing->time.high,      timing};
    /* A single run from another day says less than the measurement that failed to apply. */
    return profile_measurement(request->profile_after) ? (struct time_change){0}
                                                       : compare_profiles(request, match);
}

static double slowdown(const struct time_change *time)
{
    return time->after_ns / time->before_ns - 1;
}

static bool launches_changed(const struct timing *timing)
{
    return timing->shapes_differ || timing->before_count != timing->after_count;
}

static bool surely_moved(const struct time_change *time)
{
    return time->low > 1 + NOISE_FRACTION || time->high < 1 / (1 + NOISE_FRACTION);
}

bool time_is_notable(const struct time_change *time)
{
    if (time->timing)
        return !timing_is_control(time->timing) || launches_changed(time->timing) ||
               surely_moved(time);
    return time->launches > 0 && fabs(time->after_ns - time->before_ns) >= NOISE_NS &&
           fabs(slowdown(time)) >= NOISE_FRACTION;
}

double time_threshold(const struct settings *settings)
{
    return settings->time_threshold == UNKNOWN ? MEASURED_THRESHOLD
                                               : (double)settings->time_threshold / OCCUPANCY_FULL;
}

static struct finding *report_slowdown(const struct kernel_check *check,
                                       const struct time_change *time)
{
    GString *message = g_string_new(NULL);
    g_string_printf(message, "measured %.1f -> %.1f us a launch, %.0f%% more time",
                    time->before_ns / 1000, time->after_ns / 1000, 100 * slowdown(time));
    return check_add(check, RULE_TIME, check->settings.severities[RULE_TIME], message, METRIC_COUNT,
                     0, 100 * slowdown(time));
}

static void remark_on_launches(struct finding *finding, const struct timing *timing)
{
    if (timing->before_count != timing->after_count)
        finding_remark(finding,
                       "the number of launches differs: %" G_GINT64_FORMAT " -> %" G_GINT64_FORMAT,
                       timing->before_count, timing->after_count);
    if (timing->is_paired_by_place)
        finding_remark(finding, "paired by its place in the run");
    if (timing->shapes_differ)
        finding_remark(finding, "the launch shapes differ");
}

static struct finding *report_outcome(const struct kernel_check *check,
                                      const struct time_change *time)
{
    const struct timing *timing = time->timing;
    GArray *findings = check->findings;
    enum verdict unjudged = check->settings.severities[RULE_NOT_JUDGED];
    double threshold = time_threshold(&check->settings);
    enum timing_outcome outcome = timing_outcome(timing, threshold);
    if (timing_is_control(timing) && !surely_moved(time) && outcome == TIMING_NO_SLOWER)
        return findings_add(findings, RULE_DRIFT, VERDICT_PASS, "the same code, and no slower");
    if (timing_is_control(timing))
        return findings_add(
            findings, RULE_DRIFT, VERDICT_PASS,
            "the same code ran differently: the GPU is noisy, or the workload differs");
    if (outcome == TIMING_SLOWER || outcome == TIMING_SLOWER_BUT_MINOR) {
        struct finding *finding = report_slowdown(check, time);
        if (outcome == TIMING_SLOWER_BUT_MINOR)
            finding_soften(finding, "that adds little to the total GPU time");
        return finding;
    }
    if (outcome == TIMING_SLOWER_BUT_OFFSET) {
        struct finding *finding = report_slowdown(check, time);
        finding_soften(finding, "it may do other work now, and the total did not surely grow");
        return finding;
    }
    if (outcome == TIMING_NO_SLOWER)
        return findings_add(findings, RULE_DRIFT, VERDICT_PASS,
                            time->high < 1 ? "measured faster" : "measured no slower, within %g%%",
                            100 * threshold);
    if (outcome == TIMING_CONFOUNDED)
        return findings_add(findings, RULE_NOT_JUDGED, unjudged,
                            "undecided: it took longer, but kernels with the same code ran "
                            "differently too");
    return findings_add(
        findings, RULE_NOT_JUDGED, outcome == TIMING_MINOR ? VERDICT_PASS : unjudged,
        "undecided after %d runs of each: it may be over %g%% slower%s", timing->measurement->runs,
        100 * threshold, outcome == TIMING_MINOR ? ", which would add little to the total" : "");
}

void judge_time(const struct kernel_check *check, const struct time_change *time)
{
    if (time->timing && time_is_notable(time))
        remark_on_launches(report_outcome(check, time), time->timing);
    if (time->timing || check->settings.time_threshold == UNKNOWN || !time_is_notable(time) ||
        slowdown(time) < time_threshold(&check->settings))
        return;
    struct finding *finding = report_slowdown(check, time);
    if (time->launches < LAUNCHES_TO_FAIL_MIN)
        finding_soften(finding, "too few launches were timed to rule out noise");
}

static void soften_by_time_share(const struct kernel_check *check)
{
    const struct profile *profile = assessor_profile(check->assessor);
    int32_t least = check->settings.min_time_share;
    if (least == UNKNOWN || profile->matched_ns == 0)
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

/* A budget is a promise of its own, and a kernel must launch wherever it is judged. */
static void soften_by_timing(const struct kernel_check *check, const struct timing *timing)
{
    if (timing_outcome(timing, time_threshold(&check->settings)) != TIMING_NO_SLOWER)
        return;
    g_autoptr(GString) reason = g_string_new("it was measured no slower: ");
    time_ratio_append(reason, &timing->time);
    for (size_t i = 0; i < check->findings->len; i++) {
        struct finding *finding = finding_at(check->findings, i);
        if (finding_is_regression(finding) && !finding_is_of(finding, RULE_LAUNCH) &&
            !finding_is_of(finding, RULE_BUDGET))
            finding_soften(finding, reason->str);
    }
}

static bool was_never_launched(const struct profile *profile, const struct change *change)
{
    const struct match *match = &change->match;
    return own_measurement(profile) && match->before && match->after && !change->runs &&
           match->after->kind == RECORD_KERNEL && profile_ran(profile, match->after) &&
           !profile_is_unsure(profile, match->after) &&
           (code_change_between(match->before, match->after) == CODE_CHANGED ||
            usage_differs(match->before, match->after, NULL));
}

static void say_why_untimed(const struct kernel_check *check, const struct change *change)
{
    const struct profile *profile = assessor_profile(check->assessor);
    if (was_never_launched(profile, change))
        findings_add(check->findings, RULE_NOT_JUDGED, VERDICT_PASS,
                     "it changed, but was never launched, so it was not timed");
    else if (own_measurement(profile) && check->runs && check->before &&
             profile_ran(profile, check->after) && record_compare(check->before, check->after) != 0)
        findings_add(check->findings, RULE_NOT_JUDGED, check->settings.severities[RULE_NOT_JUDGED],
                     check->runs->timing
                         ? "not timed: the measurement compared other code than these two builds'"
                         : "not timed: it has no single counterpart that every run launched");
}

void weigh_by_profile(struct assessor *assessor, struct change *change)
{
    const struct match *match = &change->match;
    const struct profile *profile = assessor_profile(assessor);
    const struct timing *timing = change->time.timing;
    if (!(profile || timing) || !match->after || match->after->kind != RECORD_KERNEL)
        return;
    struct kernel_check check = check_open(assessor, match->before, match->after, change->findings);
    if (check.settings.ignore)
        return;
    if (!timing)
        say_why_untimed(&check, change);
    const char *doubt = timing ? timing->measurement->missing : profile_doubt(&check);
    if (doubt && findings_sort(check.findings) == VERDICT_FAIL)
        finding_remark(finding_at(check.findings, 0), "the profile softens nothing: %s", doubt);
    if (!doubt && timing)
        soften_by_timing(&check, timing);
    if (profile && !profile_doubt(&check))
        soften_by_time_share(&check);
}

static void report_never_launched(struct comparison *comparison, const struct profile *profile,
                                  enum verdict severity)
{
    g_autoptr(GString) names = g_string_new(NULL);
    int count = 0;
    for (guint i = 0; i < comparison->changes->len; i++) {
        const struct change *change = &g_array_index(comparison->changes, struct change, i);
        if (was_never_launched(profile, change) && change->match.after->name &&
            count++ < NAMES_SHOWN)
            g_string_append_printf(names, "%s%.100s", count > 1 ? ", " : "",
                                   change->match.after->name->short_name);
    }
    if (!count)
        return;
    const char *dropped = profile_measurement(profile)->only_before.description;
    struct finding *finding = findings_add(
        comparison->findings, RULE_NOT_JUDGED, severity,
        "%d changed kernel%s never launched, and so not timed: %s%s", count,
        count == 1 ? " was" : "s were", names->str, count > NAMES_SHOWN ? ", ..." : "");
    if (dropped)
        finding_remark(finding, "only the old command launched %s", dropped);
}

static bool has_time_finding(const struct comparison *comparison)
{
    for (guint i = 0; i < comparison->changes->len; i++) {
        const GArray *findings = g_array_index(comparison->changes, struct change, i).findings;
        for (guint j = 0; j < findings->len; j++)
            if (finding_is_of(finding_at(findings, j), RULE_TIME))
                return true;
    }
    return false;
}

static bool has_slower_kernel(const struct measurement *measurement, double threshold)
{
    for (guint i = 0; i < measurement->timings->len; i++)
        if (timing_outcome(&g_array_index(measurement->timings, struct timing, i), threshold) ==
            TIMING_SLOWER)
            return true;
    return false;
}

static void note_unpaired(struct comparison *comparison, const struct unpaired *unpaired,
                          const char *side)
{
    if (unpaired->description)
        g_ptr_array_add(
            comparison->notes,
            g_strdup_printf("launched by the %s command, with nothing to compare with: %s", side,
                            unpaired->description));
}

void judge_measurement(struct comparison *comparison, const struct judge_request *request)
{
    const struct profile *profile = request->profile;
    if (profile && profile->missing)
        g_ptr_array_add(comparison->notes,
                        g_strconcat("the profile softens nothing: ", profile->missing, NULL));
    if (!own_measurement(profile) || profile != request->profile_after)
        return;
    const struct settings *settings = &request->policy->defaults;
    enum verdict severity = settings->severities[RULE_NOT_JUDGED];
    report_never_launched(comparison, profile, severity);
    for (guint i = 0; i < profile->measurements->len; i++) {
        const struct measurement *measurement = profile->measurements->pdata[i];
        bool moved = measurement_control_moved(measurement);
        g_autoptr(GString) change = g_string_new(NULL);
        time_ratio_append(change, moved ? &measurement->control : &measurement->total);
        note_unpaired(comparison, &measurement->only_before, "old");
        note_unpaired(comparison, &measurement->only_after, "new");
        const char *added = measurement->only_after.description;
        if (measurement->missing)
            findings_add(comparison->findings, RULE_NOT_JUDGED, severity,
                         "not all GPU time was measured: %s", measurement->missing);
        if (moved)
            findings_add(comparison->findings, RULE_NOT_JUDGED, severity,
                         "kernels with the same code moved by %s: the GPU is noisy, or the "
                         "workload differs. No kernel is blamed for that much",
                         change->str);
        else if (measurement->control_shapes_differ)
            findings_add(comparison->findings, RULE_NOT_JUDGED, severity,
                         "kernels with the same code were launched in other shapes: the workload "
                         "differs");
        else if (has_time_finding(comparison))
            continue;
        else if (has_slower_kernel(measurement, time_threshold(settings)))
            findings_add(
                comparison->findings, RULE_NOT_JUDGED, severity,
                "the measurement found a slower kernel, against other code than the "
                "baseline's: see `ptxtrack regressions`, or if the GPU compiled it from PTX, "
                "ingest both builds with --gpu");
        else if (measurement->total.low > 1 + time_threshold(settings))
            findings_add(comparison->findings, RULE_NOT_JUDGED, severity,
                         "the total GPU time grew by %s, though no kernel is surely slower%s%s",
                         change->str, added ? ". Newly launched: " : "", added ? added : "");
    }
}
