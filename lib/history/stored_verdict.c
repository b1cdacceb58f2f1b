#include "lib/history/stored_verdict.h"

#include "lib/base/commit.h"
#include "lib/base/error.h"
#include "lib/history/audit.h"
#include "lib/history/branch_history.h"
#include "lib/history/sighting.h"
#include "lib/store/ids.h"
#include "lib/store/rows.h"
#include "lib/store/sets.h"
#include "lib/store/uploads.h"

static bool has_only_kernels(const struct facts *facts)
{
    return !facts_count(facts, RECORD_FUNCTION) && !facts_count(facts, RECORD_DIAGNOSTIC);
}

/* Shards and carried records may repeat a function or diagnostic, and a repeat is not new. */
static bool may_repeat(const struct build *build)
{
    return build->shards_expected > 1 || build->carried_count;
}

static bool needs_shared_records(const struct stored_request *request, const struct facts *removed,
                                 const struct facts *added)
{
    const struct build *build = request->build, *baseline = request->baseline;
    const struct policy *policy = request->policy;
    return judge_needs_equal_records(removed, added) ||
           ((may_repeat(build) || may_repeat(baseline)) &&
            !(has_only_kernels(removed) && has_only_kernels(added))) ||
           (request->extent != EXTENT_CHANGES &&
            (policy_has_budgets(policy) || build->ambiguous_count || baseline->ambiguous_count)) ||
           (request->extent == EXTENT_AUDIT && policy_needs_all_records(policy) &&
            !audit_passes_on_sample(request->session, build, policy));
}

static void add_shared_records(const struct stored_request *request, struct facts *before,
                               struct facts *after)
{
    if (!request->table) {
        store_load_shared(request->session, request->build->set_id, before, after);
        return;
    }
    g_autoptr(GArray) added = store_ids_of(after);
    for (size_t i = 0; i < request->table->rows->len; i++) {
        const struct record *record = kernel_table_at(request->table, i)->record;
        if (!ids_contain(added, record->id)) {
            facts_add(before, record);
            facts_add(after, record);
        }
    }
}

struct stored_verdict *stored_verdict_new(const struct stored_request *request)
{
    struct session *session = request->session;
    const struct build *baseline = request->baseline;
    struct facts *before = facts_new(), *after = request->fresh;
    if (request->fresh) {
        store_load_set(session, baseline ? baseline->set_id : 0, before);
    } else {
        facts_own(before, after = facts_new(), (GDestroyNotify)facts_free);
        store_load_difference(session, baseline ? baseline->set_id : 0, request->build->set_id,
                              before, after);
        store_load_circumstances(session, request->build, after);
    }
    bool needs_shared = baseline && !request->fresh && needs_shared_records(request, before, after);
    char *sighting_note = NULL;
    GArray *sighting_ids =
        baseline ? sightings_add(&(struct sighting_request){session, baseline, request->timeline,
                                                            request->policy, before, after},
                                 &sighting_note)
                 : ids_new();
    if (needs_shared)
        add_shared_records(request, before, after);
    if (baseline)
        store_load_circumstances(session, baseline, before);
    facts_drop_repeats(before);
    facts_drop_repeats(after);

    g_autofree char *today = judge_today();
    struct judge_request judged = {.before = baseline ? before : NULL,
                                   .after = after,
                                   .before_kernel_count = baseline ? baseline->kernel_count : 0,
                                   .after_kernel_count = request->fresh
                                                             ? facts_count(after, RECORD_KERNEL)
                                                             : (size_t)request->build->kernel_count,
                                   .policy = request->policy,
                                   .overrides = request->overrides,
                                   .today = today};
    struct stored_verdict *verdict = g_new(struct stored_verdict, 1);
    *verdict = (struct stored_verdict){judge_builds(&judged), before, after, sighting_ids};
    if (sighting_note)
        g_ptr_array_add(verdict->comparison->notes, sighting_note);
    return verdict;
}

void stored_verdict_free(struct stored_verdict *verdict)
{
    if (!verdict)
        return;
    comparison_free(verdict->comparison);
    g_array_unref(verdict->sighting_ids);
    facts_free(verdict->before);
    g_free(verdict);
}

struct stored_verdict *stored_verdict_by_default(struct session *session, const struct build *build,
                                                 const struct kernel_table *table, GError **error)
{
    if (!judge_require_shards(session, build, error))
        return NULL;
    g_auto(baseline_t) baseline = baseline_find(session, NULL, build);
    if (!baseline.build && build->status != BUILD_FAILED)
        return fail_null(error, ERROR_UNUSABLE, "there is no baseline: %s", baseline.reason);
    struct policy *policy = policy_load(session, build->policy_id, error);
    if (!policy)
        return NULL;
    struct stored_verdict *verdict = stored_verdict_new(
        &(struct stored_request){session, build, baseline.build, policy, .table = table});
    facts_own(verdict->before, policy, (GDestroyNotify)policy_free);
    return verdict;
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
