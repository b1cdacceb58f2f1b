#include "lib/history/stored_verdict.h"

#include "lib/api/scope.h"
#include "lib/base/error.h"
#include "lib/history/audit.h"
#include "lib/report/build_json.h"

#include "lib/report/comparison_json.h"
#include "lib/store/ids.h"
#include "lib/store/rows.h"
#include "lib/store/sets.h"
#include "lib/store/uploads.h"

static json_t *compare(const struct judgement *judgement, struct facts *before, struct facts *after,
                       size_t after_kernel_count)
{
    const struct build *baseline = judgement->baseline;
    if (baseline)
        store_load_circumstances(judgement->session, baseline, before);
    facts_drop_repeats(before);
    facts_drop_repeats(after);
    g_autofree char *today = judge_today();
    struct judge_request request = {.before = baseline ? before : NULL,
                                    .after = after,
                                    .before_kernel_count = baseline ? baseline->kernel_count : 0,
                                    .after_kernel_count = after_kernel_count,
                                    .policy = judgement->policy,
                                    .overrides = judgement->overrides,
                                    .today = today};
    g_autoptr(comparison_t) comparison = judge_builds(&request);
    return comparison_json_limited(comparison, judgement->changes_max);
}

static bool has_only_kernels(const struct facts *facts)
{
    return !facts_count(facts, RECORD_FUNCTION) && !facts_count(facts, RECORD_DIAGNOSTIC);
}

/* Shards and carried records may repeat a function or diagnostic, and a repeat is not new. */
static bool may_repeat(const struct build *build)
{
    return build->shards_expected > 1 || build->carried_count;
}

static bool needs_equal_records(const struct judgement *judgement, const struct build *build,
                                const struct facts *removed, const struct facts *added)
{
    const struct build *baseline = judgement->baseline;
    const struct policy *policy = judgement->policy;
    return policy_has_budgets(policy) || build->ambiguous_count || baseline->ambiguous_count ||
           judge_needs_equal_records(removed, added) ||
           ((may_repeat(build) || may_repeat(baseline)) &&
            !(has_only_kernels(removed) && has_only_kernels(added))) ||
           (judgement->audits_policy && policy_needs_all_records(policy) &&
            !audit_passes_on_sample(judgement->session, build, policy));
}

static void add_shared(const struct judgement *judgement, const struct build *build,
                       struct facts *before, struct facts *after)
{
    if (!judgement->table) {
        store_load_shared(judgement->session, build->set_id, before, after);
        return;
    }
    g_autoptr(GArray) added = store_ids_of(after);
    for (size_t i = 0; i < judgement->table->rows->len; i++) {
        const struct record *record = kernel_table_at(judgement->table, i)->record;
        if (!ids_contain(added, record->id)) {
            facts_add(before, record);
            facts_add(after, record);
        }
    }
}

json_t *judge_stored(const struct judgement *judgement, const struct build *build)
{
    struct session *session = judgement->session;
    const struct build *baseline = judgement->baseline;
    g_autoptr(facts_t) before = facts_new();
    g_autoptr(facts_t) after = facts_new();
    store_load_difference(session, baseline ? baseline->set_id : 0, build->set_id, before, after);
    if (baseline && needs_equal_records(judgement, build, before, after))
        add_shared(judgement, build, before, after);
    store_load_circumstances(session, build, after);
    return compare(judgement, before, after, build->kernel_count);
}

json_t *judge_fresh(const struct judgement *judgement, struct facts *facts)
{
    g_autoptr(facts_t) before = facts_new();
    if (judgement->baseline)
        store_load_set(judgement->session, judgement->baseline->set_id, before);
    return compare(judgement, before, facts, facts_count(facts, RECORD_KERNEL));
}

bool judge_require_shards(struct session *session, const struct build *build, GError **error)
{
    if (build->status != BUILD_INCOMPLETE)
        return true;
    g_autoptr(GPtrArray) shards = store_list_shards(session, build->id);
    g_ptr_array_add(shards, NULL);
    g_autofree char *names = g_strjoinv(", ", (char **)shards->pdata);
    return fail(error, ERROR_UNUSABLE,
                "nothing to judge yet: the build of %.*s has %" G_GINT64_FORMAT
                " of %" G_GINT64_FORMAT " shards (%s); 'check --wait SECONDS' waits for the rest",
                SHOWN_COMMIT(build->commit), build->shards_received, build->shards_expected, names);
}

void judge_describe(json_t *comparison, const struct build *build, const struct baseline *baseline)
{
    json_put(comparison, "build", build_json(build));
    json_t *described = build_json(baseline->build);
    if (baseline->build) {
        json_put_text(described, "reason", baseline->reason);
        json_put(described, "skipped_commits",
                 baseline->skipped_commits < 0 ? NULL : json_integer(baseline->skipped_commits));
    }
    json_put(comparison, "baseline", described);
}

json_t *judge_by_default(struct session *session, const struct build *build,
                         const struct kernel_table *table, GError **error)
{
    if (!judge_require_shards(session, build, error))
        return NULL;
    g_autoptr(ancestry_t) ancestry =
        ancestry_new(session, build->project_id, build->commit, NULL, NULL);
    g_auto(baseline_t) baseline = baseline_find(session, ancestry, build);
    if (!baseline.build && build->status != BUILD_FAILED)
        return fail_null(error, ERROR_UNUSABLE, "there is no baseline: %s", baseline.reason);
    g_autoptr(policy_t) policy = policy_load(session, build->policy_id, error);
    if (!policy)
        return NULL;
    return judge_stored(&(struct judgement){session, baseline.build, policy, .table = table},
                        build);
}
