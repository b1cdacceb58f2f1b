#include "lib/verdict/judge.h"

#include "lib/base/hash.h"
#include "lib/kernel/name.h"
#include "lib/kernel/usage.h"
#include "lib/verdict/build_rules.h"
#include "lib/verdict/kernel_rules.h"
#include "lib/verdict/waiver.h"

#include <math.h>

/* What the other matches of one kind of record say about how far a failure can be trusted. */
struct match_context {
    const struct judge_request *request;
    enum record_kind kind;
    struct assessor *assessor;
    GArray *changes;
    GHashTable *split_harmlessly;  /* earlier records of which some successor fails nothing */
    GHashTable *spilling_families; /* families in which a changed record already spilled */
    GHashTable *earlier_archs;
    GHashTable *spilling_keys; /* kernels that already spilled on some architecture */
};

static struct kernel_check check_open(struct assessor *assessor, const struct record *before,
                                      const struct record *after, GArray *findings)
{
    return (struct kernel_check){assessor, before, after,
                                 policy_settings(assessor_policy(assessor), after), findings};
}

static const char *family_of(const struct record *record)
{
    return record->name ? record->name->family : "";
}

static bool is_equal_pair(const struct match *match)
{
    return match->tier == MATCH_SYMBOL && record_compare(match->before, match->after) == 0;
}

static bool is_unchanged(const struct match *match)
{
    return match->before && match->after && match->tier <= MATCH_KEY &&
           !usage_differs(match->before, match->after, NULL);
}

static GArray *judge_match(struct match_context *context, const struct match *match)
{
    if (!match->after || (match->before && is_equal_pair(match)))
        return NULL;
    struct kernel_check check =
        check_open(context->assessor, match->before, match->after, findings_new());
    if (!check.settings.ignore)
        judge_occupancy(&check);
    if (!check.settings.ignore && context->request->before)
        judge_growth(&check);
    return check.findings;
}

static void *arch_key(const struct record *record)
{
    return GINT_TO_POINTER(arch_number(record->arch));
}

static GHashTable *collect_archs(const struct facts *facts)
{
    GHashTable *archs = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; facts && i < facts_count(facts, RECORD_KERNEL); i++)
        g_hash_table_add(archs, arch_key(facts_at(facts, RECORD_KERNEL, i)));
    return archs;
}

static GHashTable *collect_spilling_keys(const struct facts *facts)
{
    GHashTable *keys = hash_table_of_text(NULL, NULL);
    for (size_t i = 0; facts && i < facts_count(facts, RECORD_KERNEL); i++) {
        const struct record *record = facts_at(facts, RECORD_KERNEL, i);
        if (record->name && usage_is_spilling(record))
            g_hash_table_add(keys, (void *)record->name->key);
    }
    return keys;
}

bool judge_needs_equal_records(const struct facts *before, const struct facts *after)
{
    g_autoptr(GHashTable) earlier_archs = collect_archs(before);
    for (size_t i = 0; i < facts_count(after, RECORD_KERNEL); i++) {
        const struct record *record = facts_at(after, RECORD_KERNEL, i);
        if (usage_is_spilling(record) && !g_hash_table_contains(earlier_archs, arch_key(record)))
            return true;
    }
    return false;
}

/* Judges each match alone, and fills in the context for find_doubt. */
static void judge_matches(struct match_context *context, const GArray *matches)
{
    bool has_budgets = policy_has_budgets(context->request->policy);
    for (size_t i = 0; i < matches->len; i++) {
        const struct match *match = &g_array_index(matches, struct match, i);
        struct change change = {*match, .findings = judge_match(context, match)};
        bool is_equal = !change.findings && match->after;
        if (is_equal && !has_budgets)
            continue;
        if (!change.findings)
            change.findings = findings_new();
        if (match->before && !is_equal && usage_is_spilling(match->before))
            g_hash_table_add(context->spilling_families, (void *)family_of(match->before));
        if (match->tier >= MATCH_TEMPLATE && findings_sort(change.findings) != VERDICT_FAIL)
            g_hash_table_add(context->split_harmlessly, (void *)match->before);

        if (has_budgets && match->after) {
            struct kernel_check check =
                check_open(context->assessor, NULL, match->after, change.findings);
            if (!check.settings.ignore)
                judge_budgets(&check);
        }
        /* A device function comes and goes with inlining, which is not worth a line. */
        bool is_kernel = context->kind == RECORD_KERNEL;
        if (change.findings->len || (is_kernel && context->request->before && !is_unchanged(match)))
            g_array_append_val(context->changes, change);
        else
            g_array_unref(change.findings);
    }
}

/* Why a failure of this finding cannot be relied on, or NULL. */
static const char *find_doubt(const struct match_context *context, const struct match *match,
                              const struct finding *finding)
{
    if (match->after->ambiguous)
        return "the record is ambiguous";
    if (finding_is_of(finding, RULE_BUDGET))
        return NULL;
    bool is_of_spills = finding_is_of(finding, RULE_SPILLS);
    if (!match->before && is_of_spills && context->kind == RECORD_KERNEL && match->after->name &&
        !g_hash_table_contains(context->earlier_archs, arch_key(match->after)) &&
        g_hash_table_contains(context->spilling_keys, match->after->name->key))
        return "the architecture is new, and the kernel spilled on another";
    if (!match->before)
        return is_of_spills && build_is_unfinished(context->request->before)
                   ? "it may only be missing from the earlier build"
                   : NULL;
    if (match->before->ambiguous)
        return "the earlier record is ambiguous";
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

static void describe_drift(struct assessor *assessor, struct change *change)
{
    const struct match *match = &change->match;
    g_autoptr(GString) text = g_string_new(NULL);
    if (!match->before || !match->after || !usage_differs(match->before, match->after, text))
        return;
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
    /* The largest moves come first, whichever way they go, but after any waived finding. */
    struct figures registers = usage_compare(match->before, match->after, METRIC_REGISTERS);
    findings_add(change->findings, RULE_DRIFT, VERDICT_PASS, "%s", text->str)->cost =
        (1 + 256 * gained + fabs((double)registers.after - registers.before)) / 1000;
}

static void conclude_change(const struct match_context *context, struct change *change)
{
    const struct judge_request *request = context->request;
    waivers_apply(request->policy, request->today, &change->match, change->findings);
    for (size_t i = 0; i < change->findings->len; i++) {
        struct finding *finding = finding_at(change->findings, i);
        const char *doubt = find_doubt(context, &change->match, finding);
        if (doubt)
            finding_soften(finding, doubt);
    }
    if (change->findings->len == 0)
        describe_drift(context->assessor, change);
    change->severity = findings_sort(change->findings);
    change->cost = change->findings->len ? finding_at(change->findings, 0)->cost : 0;
}

/* Appends to `changes` those of `matches` that are worth listing. */
static void add_changes(GArray *changes, const struct judge_request *request,
                        struct assessor *assessor, enum record_kind kind, const GArray *matches)
{
    g_autoptr(GHashTable) split_harmlessly = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) spilling_families = hash_table_of_text(NULL, NULL);
    g_autoptr(GHashTable) earlier_archs = collect_archs(request->before);
    g_autoptr(GHashTable) spilling_keys = collect_spilling_keys(request->before);
    struct match_context context = {
        request,           kind,          assessor,     changes, split_harmlessly,
        spilling_families, earlier_archs, spilling_keys};
    size_t first = changes->len;
    judge_matches(&context, matches);
    for (size_t i = first; i < changes->len; i++)
        conclude_change(&context, &g_array_index(changes, struct change, i));
}

GArray *judge_pair(struct assessor *assessor, const char *today, const struct record *before,
                   const struct record *after)
{
    g_autoptr(facts_t) earlier = facts_new();
    if (before)
        facts_add(earlier, before);
    struct judge_request request = {
        .before = earlier, .policy = assessor_policy(assessor), .today = today};
    struct match match = {before, after, before ? MATCH_SYMBOL : MATCH_NONE};
    g_autoptr(GArray) matches = g_array_new(false, false, sizeof match);
    g_autoptr(GArray) changes = g_array_new(false, false, sizeof(struct change));
    add_changes(changes, &request, assessor, after->kind, g_array_append_val(matches, match));
    return changes->len ? g_array_index(changes, struct change, 0).findings : findings_new();
}

/* Returns the matches. */
static GArray *compare_kind(struct comparison *comparison, const struct judge_request *request,
                            enum record_kind kind)
{
    g_autoptr(GPtrArray) before =
        request->before ? facts_list(request->before, kind) : g_ptr_array_new();
    g_autoptr(GPtrArray) after = facts_list(request->after, kind);
    GArray *matches = match_records(before, after, request->policy);
    add_changes(comparison->changes, request, comparison->assessor, kind, matches);
    return matches;
}

const struct record *change_subject(const struct change *change)
{
    return change->match.after ? change->match.after : change->match.before;
}

static int compare_badness(const struct change *left, const struct change *right)
{
    if (left->severity != right->severity)
        return (int)right->severity - (int)left->severity;
    return (left->cost < right->cost) - (left->cost > right->cost);
}

static int compare_groups(const struct change *left, const struct change *right)
{
    const struct record *first = change_subject(left), *second = change_subject(right);
    int order = g_strcmp0(family_of(first), family_of(second));
    return order ? order : g_strcmp0(first->arch, second->arch);
}

static int compare_or_null(const struct record *left, const struct record *right)
{
    return left && right ? record_compare(left, right) : !left - !right;
}

static int compare_within_groups(const void *left_change, const void *right_change)
{
    const struct change *left = left_change, *right = right_change;
    int order = compare_groups(left, right);
    order = order ? order : compare_badness(left, right);
    order = order ? order : compare_or_null(left->match.after, right->match.after);
    return order ? order : compare_or_null(left->match.before, right->match.before);
}

struct placed_change {
    struct change change;
    const struct change *leader; /* the worst of its template and architecture */
};

static int compare_leaders(const void *left_placed, const void *right_placed)
{
    const struct placed_change *left = left_placed, *right = right_placed;
    return compare_badness(left->leader, right->leader);
}

static void sort_changes(GArray *changes)
{
    g_array_sort(changes, compare_within_groups);
    g_autoptr(GArray) placed =
        g_array_sized_new(false, false, sizeof(struct placed_change), changes->len);
    const struct change *leader = NULL;
    for (size_t i = 0; i < changes->len; i++) {
        const struct change *change = &g_array_index(changes, struct change, i);
        if (!leader || compare_groups(leader, change) != 0)
            leader = change;
        struct placed_change entry = {*change, leader};
        g_array_append_val(placed, entry);
    }
    g_array_sort(placed, compare_leaders); /* stable, so groups stay together */
    for (size_t i = 0; i < changes->len; i++)
        g_array_index(changes, struct change, i) =
            g_array_index(placed, struct placed_change, i).change;
}

static void change_clear(void *change)
{
    g_array_unref(((struct change *)change)->findings);
}

struct comparison *judge_builds(const struct judge_request *request)
{
    struct comparison *comparison = g_new(struct comparison, 1);
    *comparison = (struct comparison){
        .changes = g_array_new(false, false, sizeof(struct change)),
        .findings = findings_new(),
        .notes = g_ptr_array_new_with_free_func(g_free),
        .assessor = assessor_new(request->policy, request->overrides),
    };
    g_array_set_clear_func(comparison->changes, change_clear);

    g_autoptr(GArray) kernel_matches = compare_kind(comparison, request, RECORD_KERNEL);
    size_t listed = 0;
    for (size_t i = 0; i < comparison->changes->len; i++)
        listed += g_array_index(comparison->changes, struct change, i).match.after != NULL;
    if (request->before)
        comparison->unchanged_count = MAX(request->after_kernel_count, listed) - listed;
    g_array_unref(compare_kind(comparison, request, RECORD_FUNCTION));
    sort_changes(comparison->changes);
    judge_build(comparison, request, kernel_matches);

    comparison->verdict = findings_sort(comparison->findings);
    if (comparison->changes->len)
        comparison->verdict =
            MAX(comparison->verdict, g_array_index(comparison->changes, struct change, 0).severity);
    return comparison;
}

void comparison_free(struct comparison *comparison)
{
    if (!comparison)
        return;
    g_array_unref(comparison->changes);
    g_array_unref(comparison->findings);
    g_ptr_array_unref(comparison->notes);
    assessor_free(comparison->assessor);
    g_free(comparison);
}

char *judge_today(void)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    return g_date_time_format(now, "%Y-%m-%d");
}
