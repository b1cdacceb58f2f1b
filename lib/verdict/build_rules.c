#include "lib/verdict/build_rules.h"

#include "lib/base/hash.h"
#include "lib/kernel/diagnostic.h"
#include "lib/kernel/name.h"
#include "lib/kernel/usage.h"
#include "lib/verdict/waiver.h"

#include <string.h>

/* In a smaller project, losing most kernels is an ordinary commit. */
#define VANISHED_KERNELS_MIN 5
#define QUOTED_BYTES_MAX 60

bool build_is_unfinished(const struct facts *facts)
{
    return facts && (facts->failed || facts->incomplete->len > 0);
}

static enum verdict severity_of(const struct judge_request *request, enum rule rule)
{
    return request->policy->defaults.severities[rule];
}

static void judge_completion(GArray *findings, const struct judge_request *request)
{
    const struct facts *after = request->after;
    if (after->failed)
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
                     "the earlier build failed or its log is cut short, so some kernels may have "
                     "nothing to be compared with");
}

static void judge_ambiguity(GArray *findings, const struct judge_request *request)
{
    size_t after = facts_count_ambiguous(request->after);
    size_t before = request->before ? facts_count_ambiguous(request->before) : 0;
    if (before || after)
        findings_add(findings, RULE_AMBIGUOUS, severity_of(request, RULE_AMBIGUOUS),
                     "%zu records of the %s build are ambiguous, as compilers wrote to the log at "
                     "once: build with `ptxtrack cc`, Ninja or make -O",
                     after ? after : before, after ? "new" : "earlier");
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

static void judge_coverage(GArray *findings, const struct judge_request *request,
                           const GArray *matches)
{
    size_t before = request->before_kernel_count, after = request->after_kernel_count;
    enum verdict severity = severity_of(request, RULE_COVERAGE);
    if (before && after && !share_architecture(request, matches))
        findings_add(findings, RULE_COVERAGE, severity,
                     "the two builds share no architecture, so no kernel was compared");
    if (after * 2 < before && before - after >= VANISHED_KERNELS_MIN &&
        !build_is_unfinished(request->after))
        findings_add(findings, RULE_COVERAGE, severity,
                     "only %zu records where there were %zu: if this is the log of an incremental "
                     "build, rebuild everything, use `ptxtrack cc`, or ingest it with --partial",
                     after, before);
}

static const char *key_of(const struct record *record)
{
    return record->name ? record->name->key : "";
}

/* A message without the mangled name, or anything else that is quoted at length. */
static char *abridge_message(const char *message)
{
    g_auto(GStrv) pieces = g_strsplit(message, "'", -1);
    for (size_t i = 1; pieces[0] && pieces[i] && pieces[i + 1]; i++)
        if (!strchr(pieces[i], ' ') &&
            (strlen(pieces[i]) > QUOTED_BYTES_MAX || strstr(pieces[i], "_Z")) &&
            strlen(pieces[i]) > 3)
            g_strlcpy(pieces[i], "...", sizeof "...");
    return g_strjoinv("'", pieces);
}

/* The same complaint about the same kernel, wherever its line moves and whatever its figures. */
static char *diagnostic_identity(const struct record *diagnostic, const char *kernel_key)
{
    const struct diagnostic_kind *kind = diagnostic_classify(diagnostic->detail->message);
    g_autofree char *message = kind ? NULL : abridge_message(diagnostic->detail->message);
    return g_strdup_printf("%d %s %s", diagnostic->detail->severity, kernel_key,
                           kind ? kind->id : message);
}

static void report_diagnostic(GArray *findings, const struct judge_request *request,
                              const struct record *diagnostic, bool baseline_is_silent)
{
    const struct record_detail *detail = diagnostic->detail;
    const struct diagnostic_kind *kind = diagnostic_classify(detail->message);
    bool is_error = detail->severity == SEVERITY_ERROR;
    struct settings settings = policy_settings(request->policy, diagnostic);
    if (!is_error && (!request->before || !kind || !kind->loses_performance || settings.ignore))
        return;

    g_autoptr(GString) message = g_string_new(is_error ? "new error" : "new diagnostic");
    if (diagnostic->name)
        g_string_append_printf(message, " in %s", diagnostic->name->short_name);
    else if (diagnostic->source)
        g_string_append_printf(message, " in %s", diagnostic->source);
    g_autofree char *text = abridge_message(detail->message);
    struct finding *finding =
        findings_add(findings, RULE_DIAGNOSTIC, settings.severities[RULE_DIAGNOSTIC], "%s: %s",
                     message->str, text);
    finding->diagnostic = diagnostic;
    finding->cost = is_error ? 2 : 1;
    if (kind)
        finding_remark(finding, "%s", kind->explanation);
    if (is_error || finding->severity == VERDICT_PASS)
        return;
    if (baseline_is_silent)
        finding_soften(finding, "the earlier input cannot show whether it was there");
    waivers_apply_to_diagnostic(request->policy, request->today, diagnostic, kind->id, finding);
    if (finding->severity == VERDICT_FAIL)
        finding->waiver = waiver_text_for_diagnostic(diagnostic, kind->id);
}

static void judge_diagnostics(GArray *findings, const struct judge_request *request,
                              const GArray *matches)
{
    g_autoptr(GPtrArray) before =
        request->before ? facts_list(request->before, RECORD_DIAGNOSTIC) : g_ptr_array_new();
    g_autoptr(GPtrArray) after = facts_list(request->after, RECORD_DIAGNOSTIC);
    g_autoptr(GPtrArray) gone = g_ptr_array_new();
    g_autoptr(GPtrArray) come = g_ptr_array_new();
    match_equal_records(before, after, NULL, (GPtrArray *[]){gone, come});
    if (come->len == 0)
        return;

    g_autoptr(GHashTable) known = hash_table_of_text(g_free, NULL);
    for (size_t i = 0; i < gone->len; i++)
        g_hash_table_add(known, diagnostic_identity(gone->pdata[i], key_of(gone->pdata[i])));
    g_autoptr(GHashTable) former_keys = hash_table_of_text(NULL, NULL);
    bool baseline_is_silent = build_is_unfinished(request->before);
    for (size_t i = 0; i < matches->len; i++) {
        const struct match *match = &g_array_index(matches, struct match, i);
        if (!match->before || !match->after)
            continue;
        baseline_is_silent |= match->before->tool == TOOL_CUOBJDUMP;
        if (match->tier > MATCH_KEY)
            g_hash_table_insert(former_keys, (void *)key_of(match->after),
                                (void *)key_of(match->before));
    }

    for (size_t i = 0; i < come->len; i++) {
        const struct record *diagnostic = come->pdata[i];
        const char *former_key = g_hash_table_lookup(former_keys, key_of(diagnostic));
        g_autofree char *former = former_key ? diagnostic_identity(diagnostic, former_key) : NULL;
        if (!(former && g_hash_table_contains(known, former)) &&
            g_hash_table_add(known, diagnostic_identity(diagnostic, key_of(diagnostic))))
            report_diagnostic(findings, request, diagnostic, baseline_is_silent);
    }
}

static void note_unknown_spills(GPtrArray *notes, const GArray *changes)
{
    for (size_t i = 0; i < changes->len; i++) {
        const struct match *match = &g_array_index(changes, struct change, i).match;
        if (match->before && match->after &&
            (match->before->tool == TOOL_CUOBJDUMP || match->after->tool == TOOL_CUOBJDUMP)) {
            g_ptr_array_add(notes, g_strdup("cuobjdump does not print spills, so they show only as "
                                            "local memory"));
            return;
        }
    }
}

void judge_build(struct comparison *comparison, const struct judge_request *request,
                 const GArray *kernel_matches)
{
    GArray *findings = comparison->findings;
    judge_completion(findings, request);
    judge_ambiguity(findings, request);
    judge_coverage(findings, request, kernel_matches);
    judge_diagnostics(findings, request, kernel_matches);

    const char *was = request->before ? request->before->toolkit : NULL;
    const char *now = request->after->toolkit;
    if (was && now && !g_str_equal(was, now))
        findings_add(findings, RULE_TOOLKIT, severity_of(request, RULE_TOOLKIT),
                     "the toolkit changed from %s to %s: a possible cause of any change here", was,
                     now);

    note_unknown_spills(comparison->notes, comparison->changes);
    bool is_whole = request->after_kernel_count == facts_count(request->after, RECORD_KERNEL);
    const struct gpu *asked = request->overrides ? request->overrides->gpu : NULL;
    if (asked && is_whole && !gpu_runs_any(asked, request->after))
        g_ptr_array_add(
            comparison->notes,
            g_strdup_printf("no kernel is compiled for %s, so each was judged on its own "
                            "architecture",
                            asked->name));
    policy_audit(request->policy, is_whole ? request->after : NULL, request->today,
                 comparison->notes);
}
