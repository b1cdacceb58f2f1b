#include "lib/history/deletion.h"

#include "lib/store/ids.h"
#include "lib/store/index_steps.h"
#include "lib/store/order.h"
#include "lib/store/projects.h"
#include "lib/store/symbols.h"

GArray *deletion_find_old(struct session *session, int64_t project_id, int64_t time,
                          const char *const *kept_branches)
{
    g_autoptr(GPtrArray) kept = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(kept, store_default_branch(session, project_id));
    for (; *kept_branches; kept_branches++)
        g_ptr_array_add(kept, g_strdup(*kept_branches));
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
    store_link_all(session, project_id);
    store_delete_unused_indexes(session, project_id);
    store_delete_unused_symbols(session, project_id);
}
