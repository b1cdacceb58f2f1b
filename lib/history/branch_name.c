#include "lib/history/branch_name.h"

#include "lib/store/projects.h"
#include "lib/store/tags.h"

#include <string.h>

static const char *after_prefix(const char *text, const char *prefix)
{
    return g_str_has_prefix(text, prefix) && text[strlen(prefix)] ? text + strlen(prefix) : NULL;
}

const char *branch_name_plain(const char *ref)
{
    const char *rest;
    if ((rest = after_prefix(ref, "refs/heads/")) || (rest = after_prefix(ref, "origin/")))
        return rest;
    if ((rest = after_prefix(ref, "refs/remotes/")) || (rest = after_prefix(ref, "remotes/"))) {
        const char *slash = strchr(rest, '/');
        return slash && slash[1] ? slash + 1 : ref;
    }
    return ref;
}

const char *branch_name_resolve(struct session *session, int64_t project_id, const char *ref)
{
    const char *plain = ref ? branch_name_plain(ref) : NULL;
    return plain == ref || store_branch_has_builds(session, project_id, ref) ? ref : plain;
}

char *branch_name_of_upload(struct session *session, const struct build *build)
{
    g_autofree char *default_branch = store_default_branch(session, build->project_id);
    const char *branch = branch_name_resolve(session, build->project_id, build->branch);
    const char *target = branch_name_resolve(session, build->project_id, build->target_branch);
    if (build->pull_request &&
        (!branch || g_str_equal(branch, default_branch) || g_str_equal(branch, "main") ||
         g_str_equal(branch, "master") || g_strcmp0(branch, target) == 0))
        return g_strconcat(PULL_REQUEST_BRANCH, build->pull_request, NULL);
    return g_strdup(branch ? branch : default_branch);
}

bool branch_name_is_stand_in(struct session *session, int64_t project_id, const char *name)
{
    g_autofree char *tagged = store_find_tag(session, project_id, name);
    return tagged || g_str_equal(name, DETACHED_BRANCH) ||
           g_str_has_prefix(name, PULL_REQUEST_BRANCH) ||
           g_str_has_prefix(name, "gh-readonly-queue/");
}
