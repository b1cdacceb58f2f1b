#include "lib/verdict/change_judge.h"

#include "lib/base/hash.h"
#include "lib/kernel/code_summary.h"
#include "lib/kernel/name.h"
#include "lib/kernel/usage.h"
#include "lib/verdict/alias_offer.h"
#include "lib/verdict/code_tally.h"
#include "lib/verdict/gap_rules.h"
#include "lib/verdict/time_rules.h"
#include "lib/verdict/waiver.h"

#include <math.h>

/* What the other matches of one kind of record say about how far a failure can be trusted. */
struct match_context {
    const struct judge_request *request;
    struct comparison *comparison;
    bool input_kind_changed;       /* from compiler output to binaries, or back */
    GHashTable *split_harmlessly;  /* earlier records of which some successor fails nothing */
    GHashTable *spilling_families; /* families in which a changed record already spilled */
    GHashTable *spilling_keys;     /* kernels that already spilled on some architecture */
};

static const char *family_of(const struct record *record)
{
    return record->name ? record->name->family : "";
}

static bool is_equal_pair(const struct match *match)
{
    return match->tier == MATCH_SYMBOL && record_compare(match->before, match->after) == 0;
}

static bool is_unchanged(const struct change *change)
{
    const struct match *match = &change->match;
    return change->code != CODE_CHANGED && match->before && match->after &&
           match->tier <= MATCH_KEY && !usage_differs(match->before, match->after, NULL);
}

static bool may_spill(const struct record *record)
{
    return usage_is_spilling(record) ||
           (record_spills(record) == UNKNOWN && record_local_memory(record) > 0);
}

static GHashTable *collect_spilling_keys(const struct facts *facts)
{
    GHashTable *keys = hash_table_of_text(NULL, NULL);
    for (size_t i = 0; facts && i < facts_count(facts, RECORD_KERNEL); i++) {
        const struct record *record = facts_at(facts, RECORD_KERNEL, i);
        if (record->name && may_spill(record))
            g_hash_table_add(keys, (void *)record->name->key);
    }
    return keys;
}

/* A link that fails removes its program, and leaves objects whose figures look no worse. */
static void judge_lost_link(const struct kernel_check *check)
{
    const struct record *before = check->before, *after = check->after;
    bool was_final =
        before && (before->code ? code_is_whole(before->code) : before->tool == TOOL_LINKER);
    if (was_final && after->kind == RECORD_KERNEL && after->code && !code_is_whole(after->code))
        findings_add(check->findings, RULE_NOT_JUDGED, check->settings.severities[RULE_NOT_JUDGED],
                     "this build has no device link of it, so its figures lack what it calls");
}

/* Applies the rules to one match alone. False if there is nothing to list. */
static bool judge_match(struct match_context *context, struct change *change)
{
    const struct judge_request *request = context->request;
    struct assessor *assessor = context->comparison->assessor;
    const struct match *match = &change->match;
    bool is_kernel = change_subject(change)->kind == RECORD_KERNEL;
    bool is_equal =
        match->before && match->after && is_equal_pair(match) && !launches_differ(assessor, match);
    change->time = time_measure(request, match);
    change->code = code_change_of_match(request, match);
    context->comparison->measured_count += change->time.launches > 0;
    bool is_wished = is_kernel && request->wishes.unknown_code &&
                     (change->code == CODE_UNKNOWN || !request->before);
    if (is_equal && !is_wished && !time_is_notable(&change->time) &&
        !assessor_may_break_budget(assessor, match->after))
        return false;
    if (match->before && !is_equal && usage_is_spilling(match->before))
        g_hash_table_add(context->spilling_families, (void *)family_of(match->before));

    change->findings = findings_new();
    if (!match->after) {
        change->is_lost = kernel_is_unseen(request->before, request->after, match->before);
        change->runs = assessor_runs(assessor, match->before);
        return is_kernel;
    }
    struct kernel_check check = check_open(assessor, match->before, match->after, change->findings);
    change->runs = check.runs;
    if (!check.settings.ignore && !is_equal) {
        judge_occupancy(&check);
        if (request->before)
            judge_growth(&check);
    }
    if (match->tier >= MATCH_TEMPLATE && findings_sort(change->findings) != VERDICT_FAIL)
        g_hash_table_add(context->split_harmlessly, (void *)match->before);
    if (!check.settings.ignore) {
        judge_missing_figures(&check);
        judge_lost_link(&check);
        judge_time(&check, &change->time);
        check.before = NULL;
        judge_budgets(&check);
    }
    /* A device function comes and goes with inlining, which is not worth a line. */
    return change->findings->len || time_is_notable(&change->time) || is_wished ||
           (is_kernel && request->before && !is_unchanged(change));
}

static const char *doubt_of_new_spills(const struct match_context *context,
                                       const struct record *record)
{
    if (record->kind == RECORD_KERNEL && record->name &&
        archs_contain(context->comparison->added_archs, record->arch) &&
        g_hash_table_contains(context->spilling_keys, record->name->key))
        return "the architecture is new, and the kernel spilled on another, or may have";
    if (record->kind == RECORD_FUNCTION && context->input_kind_changed)
        return "the earlier input is of another kind, and may only not list it";
    return kernel_was_unseen(context->request->before, context->request->after, record)
               ? "it may only be missing from the earlier build"
               : NULL;
}

/* A log that only gains the linker's lines is not meant here: turning on -rdc does that too. */
static bool may_newly_show_link(const struct match *match)
{
    const struct record *before = match->before, *after = match->after;
    if (before->tool == TOOL_BINARY)
        return !before->from_linked_code && after->tool == TOOL_LINKER;
    return before->tool == TOOL_PTXAS && !before->object_read &&
           (after->from_linked_code || (after->tool == TOOL_LINKER && after->object_read));
}

/* Why a failure of this finding cannot be relied on, or NULL. */
static const char *find_doubt(const struct match_context *context, const struct match *match,
                              const struct finding *finding)
{
    if (match->after->ambiguous)
        return "the record is ambiguous";
    if (facts_is_outdated(context->request->after, match->after))
        return "its file has changed since these figures were seen";
    if (finding_is_of(finding, RULE_BUDGET) || finding_is_of(finding, RULE_TIME))
        return NULL;
    bool is_of_spills = finding_is_of(finding, RULE_SPILLS);
    if (!match->before)
        return is_of_spills ? doubt_of_new_spills(context, match->after) : NULL;
    if (match->before->ambiguous)
        return "the earlier record is ambiguous";
    if (!is_of_spills && may_newly_show_link(match))
        return "the earlier input is of another kind, and may lack what linking adds";
    /* Where nothing of its kind spilled, the spills are new whichever kernel it was. */
    if (is_of_spills &&
        !g_hash_table_contains(context->spilling_families, family_of(match->before)))
        return NULL;
    if (match->doubtful)
        return "the match is doubtful";
    return g_hash_table_contains(context->split_harmlessly, match->before)
               ? "the kernel became several, and another of them is no worse"
               : NULL;
}

/* The largest moves come first, whichever way they go, but after any waived finding. A move of a
 * minor metric alone comes even after the kernels that were added or removed. */
static double cost_of_drift(const struct match *match, bool gained)
{
    struct figures registers = usage_compare(match->before, match->after, METRIC_REGISTERS);
    if (!usage_differs_notably(match->before, match->after))
        return -1;
    return (1 + 256 * gained + fabs((double)registers.after - registers.before)) / 1000;
}

/* "new code: 120 -> 136 instructions". */
static void append_new_code(GString *text, const struct match *match)
{
    struct code_summary before, after;
    code_unpack(match->before->code, &before);
    code_unpack(match->after->code, &after);
    int32_t was = before.counts[COUNT_TOTAL], now = after.counts[COUNT_TOTAL];
    g_string_append(text, "new code, with the same figures");
    if (was != now && was != UNKNOWN && now != UNKNOWN)
        g_string_append_printf(text, ": %d -> %d instructions", was, now);
}

static void describe_drift(struct assessor *assessor, struct change *change)
{
    const struct match *match = &change->match;
    g_autoptr(GString) text = g_string_new(NULL);
    if (!match->before || !match->after)
        return;
    if (!usage_differs(match->before, match->after, text)) {
        bool time_moved = time_is_notable(&change->time);
        if (change->code == CODE_CHANGED)
            append_new_code(text, match);
        else if (time_moved)
            g_string_append(text, "same figures, but another GPU time");
        if (text->len)
            findings_add(change->findings, RULE_DRIFT, VERDICT_PASS, "%s", text->str)->cost =
                time_moved ? 1 : -1;
        return;
    }
    struct assessment was = assessor_assess_briefly(assessor, match->before);
    struct assessment now = assessor_assess_briefly(assessor, match->after);
    bool gained = was.gpu && was.gpu == now.gpu && was.block_size_source == now.block_size_source &&
                  was.input.barriers == now.input.barriers &&
                  was.input.max_threads == now.input.max_threads &&
                  now.occupancy.warps_per_sm > was.occupancy.warps_per_sm;
    if (gained)
        g_string_append_printf(text, ": occupancy rises, %.0f%% -> %.0f%%",
                               round(was.occupancy.fraction * 100),
                               round(now.occupancy.fraction * 100));
    findings_add(change->findings, RULE_DRIFT, VERDICT_PASS, "%s", text->str)->cost =
        cost_of_drift(match, gained);
}

void change_rank(struct change *change)
{
    change->severity = findings_sort(change->findings);
    change->cost = change->findings->len ? finding_at(change->findings, 0)->cost : 0;
}

static void conclude_change(const struct match_context *context, struct change *change)
{
    const struct judge_request *request = context->request;
    struct assessor *assessor = context->comparison->assessor;
    const struct match *match = &change->match;
    waivers_apply(request->policy, request->today, match, change->findings);
    for (size_t i = 0; i < change->findings->len; i++) {
        struct finding *finding = finding_at(change->findings, i);
        const char *doubt = find_doubt(context, match, finding);
        if (match->before &&
            gpu_arch_identity(match->before->arch) != gpu_arch_identity(match->after->arch) &&
            match->before->arch && match->after->arch)
            finding_remark(finding, "the target loaded the %s code before", match->before->arch);
        if (doubt)
            finding_soften(finding, doubt);
    }
    offer_alias(request, change);
    if (change->findings->len == 0)
        describe_drift(assessor, change);
    weigh_by_profile(assessor, change);
    change_rank(change);
}

void judge_matches(struct comparison *comparison, const struct judge_request *request,
                   const GArray *matches, bool input_kind_changed)
{
    struct match_context context = {request, comparison, input_kind_changed};
    g_autoptr(GHashTable) split_harmlessly = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) spilling_families = hash_table_of_text(NULL, NULL);
    g_autoptr(GHashTable) spilling_keys = collect_spilling_keys(context.request->before);
    context.split_harmlessly = split_harmlessly;
    context.spilling_families = spilling_families;
    context.spilling_keys = spilling_keys;
    GArray *changes = context.comparison->changes;
    size_t first = changes->len;
    for (size_t i = 0; i < matches->len; i++) {
        struct change change = {g_array_index(matches, struct match, i)};
        if (judge_match(&context, &change))
            g_array_append_val(changes, change);
        else if (change.findings)
            g_array_unref(change.findings);
    }
    for (size_t i = first; i < changes->len; i++)
        conclude_change(&context, &g_array_index(changes, struct change, i));
}

GArray *judge_pair(struct assessor *assessor, const char *today, const struct record *before,
                   const struct record *after)
{
    g_autoptr(facts_t) rest = facts_new();
    struct judge_request request = {
        .before = rest, .after = rest, .policy = assessor_policy(assessor), .today = today};
    struct match match = {before, after, before ? MATCH_SYMBOL : MATCH_NONE};
    g_autoptr(GArray) matches = g_array_new(false, false, sizeof match);
    g_autoptr(GArray) changes = g_array_new(false, false, sizeof(struct change));
    struct comparison comparison = {.changes = changes, .assessor = assessor};
    judge_matches(&comparison, &request, g_array_append_val(matches, match), false);
    return changes->len ? g_array_index(changes, struct change, 0).findings : findings_new();
}
