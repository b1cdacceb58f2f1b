#include "cli/client/query.h"

#include "cli/client/client.h"
#include "cli/output.h"
#include "cli/vcs/git.h"

const struct option_spec branch_options[] = {
    {"branch", PARAMETER_LABEL, "NAME",
     "The branch (default: the one checked out if it has builds, else the main one)"},
    {"arch", PARAMETER_LABEL, "ARCH", "Only this architecture, such as sm_90"},
    {0},
};

void query_resolve_commit(json_t *params, const char *key)
{
    const char *given = json_get_text(params, key);
    g_autofree char *commit = given ? git_resolve_commit(".", given) : NULL;
    if (commit)
        json_put_text(params, key, commit);
}

static json_t *query_params(const struct invocation *invocation, const char *operation,
                            const char *key, const char *value, GError **error)
{
    json_t *params = invocation_params(invocation, operation, error);
    if (!params)
        return NULL;
    if (value)
        json_put_text(params, key, value);
    query_resolve_commit(params, "commit");
    return params;
}

json_t *query_run(const struct invocation *invocation, const char *operation, const char *key,
                  const char *value, GError **error)
{
    g_autoptr(json_t) params = query_params(invocation, operation, key, value, error);
    return params ? client_call(invocation, operation, params, NULL, error) : NULL;
}

json_t *query_run_on_own_branch(const struct invocation *invocation, const char *operation,
                                const char *key, const char *value, GError **error)
{
    g_autoptr(json_t) params = query_params(invocation, operation, key, value, error);
    if (!params)
        return NULL;
    g_autofree char *branch =
        json_object_get(params, "branch") || json_object_get(params, "commit")
            ? NULL
            : git_run(".", NULL, "symbolic-ref", "-q", "--short", "HEAD", NULL);
    if (branch)
        json_put_text(params, "checked_out", branch);
    return client_call(invocation, operation, params, NULL, error);
}

void query_print_origin(const json_t *culprit, const char *indent)
{
    const json_t *bad = json_object_get(culprit, "introduced");
    const json_t *good = json_object_get(culprit, "last_good");
    const char *bad_commit = json_get_text(bad, "commit");
    const char *good_commit = json_get_text(good, "commit");
    const char *subject = json_get_text(bad, "subject");
    json_int_t untested = json_get_int(culprit, "untested_commits", -1);
    if (untested == 0)
        output_line("%s%.*s  %.10s  %s", indent, SHOWN_COMMIT(bad_commit),
                    json_get_text(bad, "time"), subject ? subject : "");
    else if (untested > 0)
        output_line("%s%.*s..%.*s  %.10s  one of %lld commits; only the last was built", indent,
                    SHOWN_COMMIT(good_commit), SHOWN_COMMIT(bad_commit), json_get_text(bad, "time"),
                    untested + 1);
    else
        output_line("%s%.*s..%.*s  %.10s  between these builds; the commits between are not known",
                    indent, SHOWN_COMMIT(good_commit), SHOWN_COMMIT(bad_commit),
                    json_get_text(bad, "time"));
    if (json_get_bool(culprit, "toolkit_changed"))
        output_line("%sThe toolkit changed here too, from %s to %s: that may be the cause.", indent,
                    json_get_text(good, "toolkit"), json_get_text(bad, "toolkit"));
}
