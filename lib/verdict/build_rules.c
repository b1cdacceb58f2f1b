#include "lib/verdict/build_rules.h"

#include "lib/base/choices.h"
#include "lib/kernel/gap.h"
#include "lib/verdict/architectures.h"
#include "lib/verdict/configurations.h"
#include "lib/verdict/diagnostic_rules.h"
#include "lib/verdict/gap_rules.h"
#include "lib/verdict/relatives.h"

#include <string.h>

/* In a smaller project, losing most kernels is an ordinary commit. */
#define VANISHED_KERNELS_MIN 5

static enum verdict severity_of(const struct judge_request *request, enum rule rule)
{
    return request->policy->defaults.severities[rule];
}

static void judge_completion(GArray *findings, const struct judge_request *request)
{
    const struct facts *after = request->after;
    /* A build with files that are out of date is stored as failed, and its gaps say why. */
    if (after->failed && !facts_count_gaps(after, GAP_OUT_OF_DATE))
        findings_add(findings, RULE_BUILD, VERDICT_FAIL, "the build failed");
    else if (after->incomplete->len && facts_count_ambiguous(after))
        findings_add(
            findings, RULE_AMBIGUOUS, severity_of(request, RULE_AMBIGUOUS),
            "the numbers of %u kernel%s were lost in the mixed-up output, so they were not judged",
            after->incomplete->len, after->incomplete->len == 1 ? "" : "s");
    else if (after->incomplete->len)
        findings_add(findings, RULE_BUILD, VERDICT_FAIL,
                     "the numbers of %u kernel%s are missing: the log is cut short, or an object "
                     "was not built through `ptxtrack cc`",
                     after->incomplete->len, after->incomplete->len == 1 ? "" : "s");
    if (build_is_unfinished(request->before))
        findings_add(findings, RULE_COVERAGE, severity_of(request, RULE_COVERAGE),
                     "the earlier build %s, so some kernels may have nothing to be compared with",
                     !facts_count_gaps(request->before, GAP_OUT_OF_DATE)
                         ? "failed or its log is cut short"
                         : "was out of date");
}

static void judge_ambiguity(GArray *findings, const struct judge_request *request)
{
    size_t after = facts_count_ambiguous(request->after);
    size_t before = request->before ? facts_count_ambiguous(request->before) : 0;
    if (before || after)
        findings_add(findings, RULE_AMBIGUOUS, severity_of(request, RULE_AMBIGUOUS),
                     "%zu records of the %s build are ambiguous, as its log does not show whose "
                     "numbers they are: give the build folder instead, or keep compilers apart "
                     "with Ninja or make -O",
                     after ? after : before, after ? "new" : "earlier");
}

static char *list_outdated(const struct facts *facts)
{
    g_autoptr(GList) sources =
        g_list_sort(g_hash_table_get_keys(facts->outdated_sources), (GCompareFunc)strcmp);
    GPtrArray *texts = g_ptr_array_new();
    for (const GList *source = sources; source; source = source->next)
        g_ptr_array_add(texts, source->data);
    return list_choices(texts);
}

static void judge_outdated(struct comparison *comparison, const struct judge_request *request)
{
    if (g_hash_table_size(request->after->outdated_sources)) {
        g_autofree char *files = list_outdated(request->after);
        findings_add(comparison->findings, RULE_COVERAGE, severity_of(request, RULE_COVERAGE),
                     "the kernels of %s were not judged: the source, a header or a flag changed, "
                     "but no upload shows it being "
                     "compiled. Compile it again, or ingest the build folder",
                     files);
    }
    if (request->before && g_hash_table_size(request->before->outdated_sources)) {
        g_autofree char *files = list_outdated(request->before);
        g_ptr_array_add(
            comparison->notes,
            g_strdup_printf("the baseline's job did not show %s being compiled after a change, "
                            "so those kernels are held to their last sighting",
                            files));
    }
}

static bool share_architecture(const struct judge_request *request, const GArray *matches)
{
    if (request->after_kernel_count > facts_count(request->after, RECORD_KERNEL))
        return true;
    g_autoptr(GHashTable) earlier = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < matches->len; i++) {
        const struct match *match = &g_array_index(matches, struct match, i);
        if (match->before && match->after)
            return true;
        if (match->before)
            g_hash_table_add(earlier, GINT_TO_POINTER(arch_number(match->before->arch)));
    }
    for (size_t i = 0; i < facts_count(request->after, RECORD_KERNEL); i++) {
        int arch = arch_number(facts_at(request->after, RECORD_KERNEL, i)->arch);
        if (g_hash_table_contains(earlier, GINT_TO_POINTER(arch)))
            return true;
    }
    return false;
}

static size_t count_of_archs(const struct facts *facts, const GPtrArray *archs)
{
    size_t count = 0;
    for (size_t i = 0; archs->len && i < facts_count(facts, RECORD_KERNEL); i++)
        count += archs_contain(archs, facts_at(facts, RECORD_KERNEL, i)->arch);
    return count;
}

/* Of the removed kernels whose architecture is still built. */
static size_t count_ignored_removals(const struct comparison *comparison,
                                     const struct policy *policy, const GArray *matches)
{
    size_t count = 0;
    for (size_t i = 0; i < matches->len; i++) {
        const struct match *match = &g_array_index(matches, struct match, i);
        count += !match->after && !archs_contain(comparison->dropped_archs, match->before->arch) &&
                 policy_settings(policy, match->before).ignore;
    }
    return count;
}

static void judge_coverage(struct comparison *comparison, const struct judge_request *request,
                           const GArray *matches)
{
    GArray *findings = comparison->findings;
    size_t before = request->before_kernel_count, after = request->after_kernel_count;
    enum verdict severity = severity_of(request, RULE_COVERAGE);
    if (before && after && !share_architecture(request, matches))
        findings_add(findings, RULE_COVERAGE, severity,
                     "the two builds share no architecture, so no kernel was compared");
    size_t kept = before - MIN(before, count_of_archs(request->before, comparison->dropped_archs));
    if (after * 2 < kept)
        kept -= MIN(kept, count_ignored_removals(comparison, request->policy, matches));
    if (after * 2 < kept && kept - after >= VANISHED_KERNELS_MIN &&
        !build_is_unfinished(request->after))
        findings_add(findings, RULE_COVERAGE, severity,
                     "only %zu records where there were %zu: if this is the log of an incremental "
                     "build, rebuild everything, use `ptxtrack cc`, or ingest it with --partial",
                     after, before);
}

/* Figures that bear on occupancy, and that only some kinds of input state. */
static void note_assumed_figures(GPtrArray *notes, const GArray *matches)
{
    bool lacks_spills = false, lacks_bounds = false, lacks_barriers = false;
    for (size_t i = 0; i < matches->len; i++) {
        const struct match *match = &g_array_index(matches, struct match, i);
        if (!match->before || !match->after)
            continue;
        const int32_t *before = match->before->metrics, *after = match->after->metrics;
        lacks_spills |=
            (match->before->tool == TOOL_CUOBJDUMP || match->after->tool == TOOL_CUOBJDUMP) &&
            record_compare(match->before, match->after) != 0;
        lacks_bounds |= before[METRIC_MAX_THREADS] != UNKNOWN &&
                        after[METRIC_MAX_THREADS] == UNKNOWN && !match->after->object_read;
        lacks_barriers |= before[METRIC_BARRIERS] != UNKNOWN && after[METRIC_BARRIERS] == UNKNOWN;
    }
    if (lacks_spills)
        g_ptr_array_add(
            notes, g_strdup("cuobjdump does not print spills, so they show only as local memory"));
    if (lacks_bounds || lacks_barriers)
        g_ptr_array_add(
            notes,
            g_strdup_printf(
                "%s%s%s were not judged: this input lacks them, so the baseline's were used",
                lacks_bounds ? "launch bounds" : "", lacks_bounds && lacks_barriers ? " and " : "",
                lacks_barriers ? "barriers" : ""));
}

/* An old cubin says "12.4" where a log says "12.4.131". */
static bool names_release_of(const char *release, const char *version)
{
    size_t length = strlen(release);
    return g_str_has_prefix(version, release) && (!version[length] || version[length] == '.');
}

void judge_build(struct comparison *comparison, const struct judge_request *request,
                 const GArray *kernel_matches)
{
    GArray *findings = comparison->findings;
    soften_new_configurations(comparison, kernel_matches);
    judge_completion(findings, request);
    judge_gaps(comparison, request);
    judge_ambiguity(findings, request);
    judge_coverage(comparison, request, kernel_matches);
    judge_merged_copies(comparison, request, kernel_matches);
    judge_outdated(comparison, request);
    judge_diagnostics(comparison, request, kernel_matches);

    const char *was = request->before ? request->before->toolkit : NULL;
    const char *now = request->after->toolkit;
    if (was && now && !names_release_of(was, now) && !names_release_of(now, was))
        findings_add(findings, RULE_TOOLKIT, severity_of(request, RULE_TOOLKIT),
                     "the toolkit changed from %s to %s: a possible cause of any change here", was,
                     now);

    note_assumed_figures(comparison->notes, kernel_matches);
    bool is_whole = request->after_kernel_count == facts_count(request->after, RECORD_KERNEL);
    const struct gpu *asked = request->overrides ? request->overrides->gpu : NULL;
    if (asked && is_whole && !gpu_runs_any(asked, request->after))
        g_ptr_array_add(
            comparison->notes,
            g_strdup_printf("no kernel is compiled for %s, so each was judged on its own "
                            "architecture",
                            asked->name));
    policy_audit(request->policy, is_whole && !request->omits_archs ? request->after : NULL,
                 request->today, comparison->notes);
}
