#include "lib/history/deletion.h"

#include "lib/base/choices.h"
#include "lib/base/error.h"
#include "lib/history/branch_name.h"
#include "lib/store/ids.h"
#include "lib/store/index_steps.h"
#include "lib/store/order.h"
#include "lib/store/projects.h"
#include "lib/store/source_lines.h"
#include "lib/store/source_versions.h"
#include "lib/store/symbols.h"

static bool add_matches(GPtrArray *kept, const GPtrArray *branches, const char *pattern)
{
    guint count = kept->len;
    for (size_t i = 0; i < branches->len; i++)
        if (g_pattern_match_simple(pattern, branches->pdata[i]) ||
            g_pattern_match_simple(branch_name_plain(pattern), branches->pdata[i]))
            g_ptr_array_add(kept, branches->pdata[i]);
    return kept->len > count;
}

GArray *deletion_find_old(struct session *session, int64_t project_id, int64_t time,
                          const char *const *kept_patterns, GError **error)
{
    g_autoptr(GPtrArray) branches = store_list_branches(session, project_id);
    g_autofree char *default_branch = store_default_branch(session, project_id);
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    g_ptr_array_add(kept, default_branch);
    /* A wrong default branch is easy to set right, but only while the real one has its builds. */
    add_matches(kept, branches, "main");
    add_matches(kept, branches, "master");
    for (const char *const *pattern = kept_patterns; *pattern; pattern++)
        if (!add_matches(kept, branches, *pattern)) {
            g_autofree char *choices = list_choices(g_steal_pointer(&branches));
            return fail_null(error, ERROR_INVALID,
                             "nothing was deleted: '%s', which is to be kept, matches no branch "
                             "(branches: %s)",
                             *pattern, choices);
        }
    if (branches->len && !store_branch_has_builds(session, project_id, default_branch) &&
        kept->len == 1)
        return fail_null(
            error, ERROR_INVALID,
            "nothing was deleted: the default branch '%s' has no build, so all history "
            "would go. Set it with `ptxtrack settings --default-branch`, or give --keep",
            default_branch);
    return store_list_prunable_builds(session, project_id, kept, time);
}

void deletion_apply(struct session *session, int64_t project_id, const GArray *build_ids)
{
    if (!build_ids->len)
        return;
    for (size_t i = 0; i < build_ids->len; i++) {
        g_autoptr(build_t) build = store_load_build(session, ids_at(build_ids, i));
        if (!build)
            continue;
        store_rewind_indexes(session, build->id);
        store_delete_build(session, build);
    }
    store_link_all(session, project_id, NULL);
    store_delete_unused_indexes(session, project_id);
    store_delete_unused_lines(session, project_id);
    store_delete_unused_paths(session, project_id);
    store_delete_unused_symbols(session, project_id);
}
