#include "lib/history/regression_index.h"

#include "lib/history/regression_step.h"
#include "lib/kernel/name.h"
#include "lib/store/index_steps.h"
#include "lib/store/order.h"
#include "lib/verdict/judge.h"

#define STEPS_AT_INGEST 4
/* Between transactions, uploads get their turn. */
#define STEPS_PER_TRANSACTION 250

/* Names all that the index depends on besides its builds. */
static char *cache_key_of(const struct branch_history *history, const struct policy *policy)
{
    g_autofree char *today = judge_today();
    int expired = 0;
    for (size_t i = 0; i < policy->waivers->len; i++)
        expired += waiver_has_expired(&g_array_index(policy->waivers, struct section, i), today);
    return g_strdup_printf("policy %" G_GINT64_FORMAT ", expired %d, rules %d, naming %d%s",
                           branch_history_policy_id(history), expired, RULES_VERSION,
                           NAMING_VERSION, history->is_default_branch ? ", whole" : "");
}

static int64_t find_index(struct session *session, const struct branch_history *history,
                          const struct policy *policy)
{
    g_autofree char *key = cache_key_of(history, policy);
    return store_find_index(session, history->project_id, history->branch, history->variant, key);
}

/* Lists the builds that the index lacks, newest first, giving up past `limit`. Returns the
 * position of the step that they follow, or 0. */
static int64_t find_pending(struct session *session, const struct branch_history *history,
                            int64_t index_id, size_t limit, GPtrArray *pending)
{
    for (int64_t id = history->complete_head->id; id && pending->len <= limit;) {
        g_autoptr(build_t) build = store_nearest_complete(session, id, NULL);
        if (!build)
            break;
        int64_t position = store_step_position(session, index_id, build->id);
        bool is_fork = branch_history_is_fork(session, history, build);
        if (position && (!is_fork || position == 1))
            return position;
        id = is_fork ? 0 : build->previous_id;
        g_ptr_array_add(pending, g_steal_pointer(&build));
    }
    return 0;
}

/* Adds up to `steps` builds. Does nothing if more than `lag_max` are pending. */
static void advance(struct session *session, const struct branch_history *history,
                    const struct policy *policy, size_t lag_max, size_t steps)
{
    int64_t index_id = find_index(session, history, policy);
    g_autoptr(GPtrArray) pending = g_ptr_array_new_with_free_func(g_free);
    int64_t position = find_pending(session, history, index_id, lag_max, pending);
    if (pending->len > lag_max)
        return;
    g_autofree char *key = cache_key_of(history, policy);
    if (position)
        store_rewind_index(session, index_id, position + 1);
    else
        index_id =
            store_reset_index(session, history->project_id, history->branch, history->variant, key);

    g_autoptr(assessor_t) assessor = assessor_new(policy, NULL);
    g_autoptr(build_t) start =
        store_load_build(session, store_step_build(session, index_id, position));
    const struct build *previous = start;
    for (size_t i = pending->len; i-- > 0 && steps-- > 0; previous = pending->pdata[i])
        regression_index_add_step(session, index_id, assessor, previous, pending->pdata[i]);
}

bool regression_index_keep_up(struct session *session, const struct branch_history *history,
                              GError **error)
{
    g_autoptr(policy_t) policy = policy_load(session, branch_history_policy_id(history), error);
    if (policy && history->complete_head &&
        (history->is_default_branch || find_index(session, history, policy)))
        advance(session, history, policy, STEPS_AT_INGEST, STEPS_AT_INGEST);
    return policy && session_check(session, error);
}

/* The index as it is stored, however far behind. */
static struct regression_index *load_index(struct session *session, int64_t project_id,
                                           const char *branch, const char *variant, GError **error)
{
    g_autoptr(regression_index_t) index = g_new0(struct regression_index, 1);
    index->history = branch_history_load(session, project_id, branch, variant, error);
    if (!index->history ||
        !(index->policy = policy_load(session, branch_history_policy_id(index->history), error)))
        return NULL;
    if (index->history->complete_head)
        index->id = find_index(session, index->history, index->policy);
    return g_steal_pointer(&index);
}

static bool is_up_to_date(struct session *session, const struct regression_index *index)
{
    g_auto(step_t) last = store_load_step(session, index->id, INT64_MAX);
    return !index->history->complete_head || last.build_id == index->history->complete_head->id;
}

static bool catch_up(struct store *store, const struct branch_history *history, GError **error)
{
    g_autoptr(session_t) session = store_write(store);
    g_autoptr(regression_index_t) index =
        load_index(session, history->project_id, history->branch, history->variant, NULL);
    if (index && !is_up_to_date(session, index))
        advance(session, index->history, index->policy, G_MAXUINT, STEPS_PER_TRANSACTION);
    return session_commit(session, error);
}

struct regression_index *regression_index_open(struct store *store, struct session *session,
                                               int64_t project_id, const char *branch,
                                               const char *variant, GError **error)
{
    for (;;) {
        g_autoptr(regression_index_t) index =
            load_index(session, project_id, branch, variant, error);
        if (!index || is_up_to_date(session, index))
            return g_steal_pointer(&index);
        if (!catch_up(store, index->history, error))
            return NULL;
        session_refresh(session);
    }
}

void regression_index_close(struct regression_index *index)
{
    if (!index)
        return;
    g_clear_pointer(&index->policy, policy_free);
    branch_history_free(index->history);
    g_free(index);
}
