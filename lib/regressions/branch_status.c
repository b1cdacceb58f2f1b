#include "lib/regressions/branch_status.h"

#include "lib/history/branch_name.h"
#include "lib/history/regression_index.h"
#include "lib/history/stored_verdict.h"
#include "lib/store/projects.h"
#include "lib/store/regressions.h"

static void clear_status(void *status)
{
    g_free(((struct variant_status *)status)->head);
}

GArray *branch_statuses(struct store *store, struct session *session, int64_t project_id,
                        const char *branch, const char *arch, bool recent_first, GError **error)
{
    g_autofree char *default_branch = store_default_branch(session, project_id);
    branch = branch ? branch_name_resolve(session, project_id, branch) : default_branch;
    g_autoptr(GArray) statuses = g_array_new(false, false, sizeof(struct variant_status));
    g_array_set_clear_func(statuses, clear_status);
    g_autoptr(GPtrArray) variants = store_list_branch_variants(session, project_id, branch);
    for (size_t i = 0; i < variants->len; i++) {
        g_autoptr(regression_index_t) index =
            (recent_first ? regression_index_open_recent : regression_index_open)(
                store, session, project_id, branch, variants->pdata[i], error);
        if (!index)
            return NULL;
        g_autoptr(stored_verdict_t) judged =
            stored_verdict_as_checked(session, index->history->head, NULL, NULL);
        struct variant_status status = {g_steal_pointer(&index->history->head), judged != NULL,
                                        judged ? judged->comparison->verdict : VERDICT_PASS,
                                        store_count_open_regressions(session, index->id, arch),
                                        index->deriving};
        g_array_append_val(statuses, status);
    }
    return g_steal_pointer(&statuses);
}

static int64_t badness(const struct variant_status *status)
{
    if (status->open_count > 0 || status->verdict == VERDICT_FAIL)
        return 3 + 2 * status->open_count + (status->verdict == VERDICT_FAIL);
    return !status->is_judged || status->deriving ? 2 : status->verdict == VERDICT_WARN;
}

const char *branch_worst_variant(const GArray *statuses)
{
    const struct variant_status *worst = NULL;
    for (size_t i = 0; i < statuses->len; i++) {
        const struct variant_status *status = &g_array_index(statuses, struct variant_status, i);
        bool is_default = g_str_equal(status->head->variant, DEFAULT_VARIANT);
        if (!worst || badness(status) + is_default > badness(worst))
            worst = status;
    }
    return worst ? worst->head->variant : NULL;
}
