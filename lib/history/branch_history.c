#include "lib/history/branch_history.h"

#include "lib/base/choices.h"
#include "lib/base/error.h"
#include "lib/history/branch_name.h"
#include "lib/store/order.h"
#include "lib/store/projects.h"

#include <string.h>

struct branch_history *branch_history_load(struct session *session, int64_t project_id,
                                           const char *branch, const char *variant, GError **error)
{
    g_autofree char *default_branch = store_default_branch(session, project_id);
    g_autoptr(branch_history_t) history = g_new0(struct branch_history, 1);
    history->project_id = project_id;
    history->branch =
        g_strdup(branch ? branch_name_resolve(session, project_id, branch) : default_branch);
    history->is_default_branch = strcmp(history->branch, default_branch) == 0;
    history->variant =
        variant ? g_strdup(variant) : store_default_variant(session, project_id, history->branch);
    int64_t head_id = store_branch_head(session, project_id, history->branch, history->variant);
    history->head = store_load_build(session, head_id);
    history->complete_head = store_nearest_complete(session, head_id, NULL);
    if (history->head)
        return g_steal_pointer(&history);
    g_autofree char *branches = list_choices(store_list_branches(session, project_id));
    g_autofree char *variants = list_choices(store_list_variants(session, project_id));
    return fail_null(error, ERROR_NOT_FOUND,
                     "branch '%s' has no build of variant '%s' (branches: %s; variants: %s)",
                     history->branch, history->variant, branches, variants);
}

int64_t branch_history_policy_id(const struct branch_history *history)
{
    return (history->complete_head ? history->complete_head : history->head)->policy_id;
}

bool branch_history_is_fork(struct session *session, const struct branch_history *history,
                            const struct build *build)
{
    if (history->is_default_branch || strcmp(build->branch, history->branch) == 0)
        return false;
    g_autofree char *default_branch = store_default_branch(session, history->project_id);
    const char *parents[] = {default_branch, history->head->target_branch};
    /* A new branch's first push uploads its starting commit again, so that is on both. */
    bool is_own = store_build_is_on_branch(session, build->id, history->branch);
    for (size_t i = 0; i < G_N_ELEMENTS(parents) && parents[i]; i++)
        if (is_own ? strcmp(build->branch, parents[i]) == 0
                   : store_build_is_on_branch(session, build->id, parents[i]))
            return true;
    return false;
}

void branch_history_free(struct branch_history *history)
{
    if (!history)
        return;
    g_free(history->branch);
    g_free(history->variant);
    g_free(history->head);
    g_free(history->complete_head);
    g_free(history);
}

struct policy *policy_load(struct session *session, int64_t policy_id, GError **error)
{
    g_autofree char *text = store_policy_text(session, policy_id);
    return policy_parse(text, POLICY_FILE_NAME, error);
}
