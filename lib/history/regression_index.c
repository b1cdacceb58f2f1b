#include "lib/history/regression_index.h"

#include "lib/base/error.h"
#include "lib/history/regression_rules.h"
#include "lib/history/regression_step.h"
#include "lib/kernel/name.h"
#include "lib/store/index_steps.h"
#include "lib/store/order.h"
#include "lib/verdict/judge.h"

#define STEPS_AT_INGEST 4
/* Enough for the overview's trend. */
#define RECENT_STEPS 120
/* Between transactions, uploads get their turn. */
#define TRANSACTION_MICROSECONDS 250000
#define PAUSE_MICROSECONDS 1000

/* Names all that the index depends on besides its builds. */
static char *cache_key_of(const struct branch_history *history, const struct policy *policy)
{
    g_autofree char *today = judge_today();
    int expired = 0;
    for (size_t i = 0; i < policy->waivers->len; i++)
        expired += waiver_has_expired(&g_array_index(policy->waivers, struct section, i), today);
    return g_strdup_printf("policy %" G_GINT64_FORMAT ", expired %d, rules %d.%d, naming %d",
                           branch_history_policy_id(history), expired, RULES_VERSION,
                           REGRESSION_RULES_VERSION, NAMING_VERSION);
}

static struct index_name name_of(const struct regression_index *index, const char *cache_key)
{
    const struct branch_history *history = index->history;
    return (struct index_name){history->project_id,        history->branch,
                               history->variant,           index->deriving,
                               history->is_default_branch, cache_key};
}

/* Finds the whole index or the recent one, however far behind. Returns whether it is up to date. */
static bool find_index(struct session *session, struct regression_index *index, bool recent)
{
    const struct build *head = index->history->complete_head;
    g_autofree char *key = cache_key_of(index->history, index->policy);
    index->deriving = recent;
    struct index_name name = name_of(index, key);
    index->id = head ? store_find_index(session, &name) : 0;
    g_auto(step_t) last = store_load_step(session, index->id, INT64_MAX);
    return !head || last.build_id == head->id;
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

/* Adds the builds that the index lacks. If more than `lag_max` do, a recent index starts anew, and
 * a whole one stays as it is. With no such limit, it stops after a while. */
static void advance(struct session *session, struct regression_index *index, size_t lag_max)
{
    int64_t start_time = g_get_monotonic_time();
    g_autoptr(GPtrArray) pending = g_ptr_array_new_with_free_func(g_free);
    int64_t position = find_pending(session, index->history, index->id, lag_max, pending);
    if (pending->len > lag_max && !index->deriving)
        return;
    g_autofree char *key = cache_key_of(index->history, index->policy);
    struct index_name name = name_of(index, key);
    if (position)
        store_rewind_index(session, index->id, position + 1);
    else
        index->id = store_reset_index(session, &name);
    g_autoptr(timeline_t) timeline = pending->len > STEPS_AT_INGEST
                                         ? store_load_timeline(session, index->history->head, 0)
                                         : NULL;
    /* Every transaction repeats the work so far, which must stay a small part of it. */
    int64_t deadline =
        start_time + TRANSACTION_MICROSECONDS + 4 * (g_get_monotonic_time() - start_time);

    g_autoptr(assessor_t) assessor = assessor_new(index->policy, NULL);
    g_auto(profile_trail_t) trail = {0};
    struct index_writer writer = {session, index->id, assessor, timeline, &trail};
    g_autoptr(build_t) start =
        store_load_build(session, store_step_build(session, index->id, position));
    const struct build *previous = start;
    for (size_t i = pending->len; i-- > 0; previous = pending->pdata[i]) {
        regression_index_add_step(&writer, previous, pending->pdata[i]);
        if (lag_max == SIZE_MAX && g_get_monotonic_time() > deadline)
            return;
    }
}

bool regression_index_keep_up(struct session *session, const struct branch_history *history,
                              GError **error)
{
    g_autoptr(policy_t) policy = policy_load(session, branch_history_policy_id(history), error);
    struct regression_index index = {0, (struct branch_history *)history, policy};
    if (policy && !find_index(session, &index, false) && (history->is_default_branch || index.id))
        advance(session, &index, STEPS_AT_INGEST);
    return policy && session_check(session, error);
}

static struct regression_index *index_new(struct session *session, const struct index_name *name,
                                          GError **error)
{
    g_autoptr(regression_index_t) index = g_new0(struct regression_index, 1);
    index->history =
        branch_history_load(session, name->project_id, name->branch, name->variant, error);
    if (index->history)
        index->policy = policy_load(session, branch_history_policy_id(index->history), error);
    return index->policy ? g_steal_pointer(&index) : NULL;
}

/* One transaction's worth. With `may_be_recent` it leaves one of the two indexes up to date.
 * Returns whether there is now one to answer from. */
static bool derive_some(struct session *session, struct regression_index *index, bool may_be_recent)
{
    if (!find_index(session, index, false))
        advance(session, index, may_be_recent ? RECENT_STEPS : SIZE_MAX);
    if (find_index(session, index, false))
        return true;
    if (may_be_recent && !find_index(session, index, true))
        advance(session, index, RECENT_STEPS);
    return may_be_recent;
}

static bool catch_up(struct store *store, struct index_name name, GError **error)
{
    g_autoptr(session_t) session = store_write(store);
    g_autoptr(regression_index_t) index = index_new(session, &name, NULL);
    if (!index || (derive_some(session, index, name.is_recent) && !index->deriving)) {
        name.is_recent = true;
        store_delete_index(session, &name);
    }
    return session_commit(session, error);
}

/* On a full disk, the reading session derives an index of its own. */
static bool derive_in_memory(struct session *session, struct regression_index *index,
                             bool may_be_recent, GError **error)
{
    session_use_own_caches(session);
    while (session_check(session, NULL) && !derive_some(session, index, may_be_recent))
        continue;
    return session_check(session, error);
}

static struct regression_index *open_index(struct store *store, struct session *session,
                                           struct index_name name, GError **error)
{
    for (;;) {
        g_autoptr(regression_index_t) index = index_new(session, &name, error);
        if (!index || find_index(session, index, false) ||
            (name.is_recent && find_index(session, index, true)))
            return g_steal_pointer(&index);
        const struct branch_history *history = index->history;
        g_autoptr(GError) failure = NULL;
        struct index_name found = {name.project_id, history->branch, history->variant,
                                   name.is_recent};
        /* A session with its own caches would never see what a writer derives. */
        if (session_has_own_caches(session) || !catch_up(store, found, &failure)) {
            if (!failure || failure->code == ERROR_DISK_FULL)
                return derive_in_memory(session, index, name.is_recent, error)
                           ? g_steal_pointer(&index)
                           : NULL;
            g_propagate_error(error, g_steal_pointer(&failure));
            return NULL;
        }
        g_usleep(PAUSE_MICROSECONDS);
        session_refresh(session);
    }
}

struct regression_index *regression_index_open(struct store *store, struct session *session,
                                               int64_t project_id, const char *branch,
                                               const char *variant, GError **error)
{
    return open_index(store, session, (struct index_name){project_id, branch, variant}, error);
}

struct regression_index *regression_index_open_recent(struct store *store, struct session *session,
                                                      int64_t project_id, const char *branch,
                                                      const char *variant, GError **error)
{
    return open_index(store, session, (struct index_name){project_id, branch, variant, true},
                      error);
}

static bool find_deriving(struct store *store, struct index_name *name, GStringChunk *strings)
{
    g_autoptr(session_t) session = store_read(store);
    return store_find_recent_index(session, name, strings);
}

bool regression_index_derive_pending(struct store *store, const int *stop, GError **error)
{
    g_autoptr(GStringChunk) strings = g_string_chunk_new(0);
    for (struct index_name name; !g_atomic_int_get(stop) && find_deriving(store, &name, strings);) {
        name.is_recent = false;
        if (!catch_up(store, name, error))
            return false;
        g_usleep(PAUSE_MICROSECONDS);
    }
    return true;
}

void regression_index_close(struct regression_index *index)
{
    if (!index)
        return;
    g_clear_pointer(&index->policy, policy_free);
    branch_history_free(index->history);
    g_free(index);
}
