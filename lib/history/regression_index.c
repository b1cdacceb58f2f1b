#include "lib/history/regression_index.h"

#include "lib/history/regression_step.h"
#include "lib/kernel/name.h"
#include "lib/store/index_steps.h"
#include "lib/store/order.h"
#include "lib/verdict/judge.h"

#include <string.h>

#define STEPS_AT_INGEST 4
/* Between transactions, uploads get their turn. */
#define STEPS_PER_TRANSACTION 250

static char *opinion_of(const struct branch_history *line)
{
    return g_strdup_printf("policy %" G_GINT64_FORMAT ", rules %d, naming %d%s",
                           branch_history_policy_id(line), RULES_VERSION, NAMING_VERSION,
                           line->is_default_branch ? ", whole" : "");
}

static int64_t find_ledger(struct session *session, const struct branch_history *line)
{
    g_autofree char *opinion = opinion_of(line);
    return store_find_ledger(session, line->project_id, line->branch, line->variant, opinion);
}

static bool is_up_to_date(struct session *session, const struct branch_history *line,
                          int64_t ledger_id)
{
    g_autoptr(GArray) last = store_last_steps(session, ledger_id, 1);
    return last->len && g_array_index(last, struct step, 0).build_id == line->complete_head->id;
}

/* Lists the builds that the ledger lacks, newest first, giving up past `limit`. Returns the
 * position of the step that they follow, or 0. */
static int64_t find_pending(struct session *session, const struct branch_history *line,
                            int64_t ledger_id, size_t limit, GPtrArray *pending)
{
    for (int64_t id = line->complete_head->id; id && pending->len <= limit;) {
        g_autoptr(build_t) build = store_nearest_complete(session, id, NULL);
        if (!build)
            break;
        int64_t position = store_step_position(session, ledger_id, build->id);
        bool is_fork = !line->is_default_branch && strcmp(build->branch, line->branch) != 0;
        if (position && (!is_fork || position == 1))
            return position;
        id = is_fork ? 0 : build->previous_id;
        g_ptr_array_add(pending, g_steal_pointer(&build));
    }
    return 0;
}

/* Does nothing if more than `lag_max` builds are pending. */
static bool advance(struct session *session, const struct branch_history *line, size_t lag_max,
                    size_t steps, GError **error)
{
    int64_t ledger_id = find_ledger(session, line);
    g_autoptr(GPtrArray) pending = g_ptr_array_new_with_free_func(g_free);
    int64_t position = find_pending(session, line, ledger_id, lag_max, pending);
    if (pending->len > lag_max)
        return true;
    g_autoptr(policy_t) policy = policy_load(session, branch_history_policy_id(line), error);
    if (!policy)
        return false;
    g_autofree char *opinion = opinion_of(line);
    if (position)
        store_rewind_ledger(session, ledger_id, position + 1);
    else
        ledger_id =
            store_reset_ledger(session, line->project_id, line->branch, line->variant, opinion);

    g_autoptr(assessor_t) assessor = assessor_new(policy, NULL);
    g_autoptr(build_t) start =
        store_load_build(session, store_step_build(session, ledger_id, position));
    const struct build *previous = start;
    for (size_t i = pending->len; i-- > 0 && steps-- > 0; previous = pending->pdata[i])
        regression_index_add_step(session, ledger_id, assessor, previous, pending->pdata[i]);
    return session_check(session, error);
}

bool regression_index_keep_up(struct session *session, const struct branch_history *line,
                              GError **error)
{
    if (!line->complete_head || !(line->is_default_branch || find_ledger(session, line)))
        return true;
    return advance(session, line, STEPS_AT_INGEST, STEPS_AT_INGEST, error);
}

static bool catch_up(const struct api_request *request, GError **error)
{
    g_autoptr(session_t) session = store_write(api_store(request->api));
    struct api_request writing = *request;
    writing.session = session;
    g_autoptr(branch_history_t) line = scope_branch_history(&writing, NULL);
    return (!line || !line->complete_head ||
            advance(session, line, G_MAXUINT, STEPS_PER_TRANSACTION, error)) &&
           session_commit(session, error);
}

struct branch_history *regression_index_require(const struct api_request *request,
                                                int64_t *ledger_id, GError **error)
{
    for (;;) {
        g_autoptr(branch_history_t) line = scope_branch_history(request, error);
        if (!line)
            return NULL;
        *ledger_id = line->complete_head ? find_ledger(request->session, line) : 0;
        if (!line->complete_head || is_up_to_date(request->session, line, *ledger_id))
            return g_steal_pointer(&line);
        if (!catch_up(request, error))
            return NULL;
        session_refresh(request->session);
    }
}
