#include "lib/history/build_lookup.h"

#include "lib/base/choices.h"
#include "lib/base/error.h"
#include "lib/store/ids.h"
#include "lib/store/projects.h"

#include <string.h>

struct build *build_lookup(struct session *session, int64_t project_id, const char *commit,
                           const char *variant, GError **error)
{
    g_autoptr(GArray) ids = store_find_builds_by_prefix(session, project_id, commit);
    g_autoptr(GPtrArray) builds = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) variants = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < ids->len; i++) {
        struct build *build = store_load_build(session, ids_at(ids, i));
        if (!build)
            break;
        g_ptr_array_add(builds, build);
        g_ptr_array_add(variants, g_strdup(build->variant));
        if (strcmp(build->commit, ((struct build *)builds->pdata[0])->commit) != 0)
            return fail_null(error, ERROR_INVALID,
                             "several commits start with %s; give more digits", commit);
    }
    if (!builds->len)
        return fail_null(error, ERROR_NOT_FOUND, "commit %s has no build; ingest one first",
                         commit);
    guint index = 0;
    if ((!variant && builds->len == 1) ||
        g_ptr_array_find_with_equal_func(variants, variant ? variant : DEFAULT_VARIANT, g_str_equal,
                                         &index))
        return g_ptr_array_steal_index(builds, index);
    g_autofree char *choices = list_choices(g_steal_pointer(&variants));
    return fail_null(error, ERROR_NOT_FOUND, "commit %s has no build of variant '%s', only of: %s",
                     commit, variant ? variant : DEFAULT_VARIANT, choices);
}
