#include "lib/history/build_lookup.h"

#include "lib/base/choices.h"
#include "lib/base/error.h"
#include "lib/store/ids.h"
#include "lib/store/projects.h"
#include "lib/store/tags.h"

#include <string.h>

static char *complete_commit(struct session *session, int64_t project_id, const char *prefix,
                             GError **error)
{
    g_autoptr(GArray) ids = store_find_builds_by_prefix(session, project_id, prefix);
    g_autofree char *commit = NULL;
    for (size_t i = 0; i < ids->len; i++) {
        g_autoptr(build_t) build = store_load_build(session, ids_at(ids, i));
        if (build && !commit)
            commit = g_strdup(build->commit);
        else if (build && strcmp(build->commit, commit) != 0)
            return fail_null(error, ERROR_INVALID,
                             "several commits start with %s; give more digits", prefix);
    }
    return commit ? g_steal_pointer(&commit) : g_strdup(prefix);
}

GPtrArray *build_lookup_all(struct session *session, int64_t project_id, const char *commit,
                            GError **error)
{
    g_autoptr(GPtrArray) builds = store_commit_builds(session, project_id, commit);
    if (builds->len)
        return g_steal_pointer(&builds);
    g_autofree char *tagged = store_find_tag(session, project_id, commit);
    g_autofree char *whole = complete_commit(session, project_id, tagged ? tagged : commit, error);
    if (!whole)
        return NULL;
    g_autoptr(GPtrArray) named = store_commit_builds(session, project_id, whole);
    return named->len ? g_steal_pointer(&named)
                      : fail_null(error, ERROR_NOT_FOUND, "%s %s has no build; ingest one first",
                                  tagged ? "tag" : "commit", commit);
}

static gboolean is_of_variant(const void *build, const void *variant)
{
    return g_str_equal(((const struct build *)build)->variant, variant);
}

bool builds_have_variant(const GPtrArray *builds, const char *variant, guint *index)
{
    return g_ptr_array_find_with_equal_func((GPtrArray *)builds, variant, is_of_variant, index);
}

struct build *build_lookup(struct session *session, int64_t project_id, const char *commit,
                           const char *variant, GError **error)
{
    g_autoptr(GPtrArray) builds = build_lookup_all(session, project_id, commit, error);
    if (!builds)
        return NULL;
    guint index = 0;
    if (builds_have_variant(builds, variant ? variant : DEFAULT_VARIANT, &index) || !variant)
        return g_ptr_array_steal_index(builds, index);
    GPtrArray *variants = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < builds->len; i++)
        g_ptr_array_add(variants, g_strdup(((struct build *)builds->pdata[i])->variant));
    g_autofree char *choices = list_choices(variants);
    return fail_null(error, ERROR_NOT_FOUND, "commit %s has no build of variant '%s', only of: %s",
                     commit, variant, choices);
}
