#include "cli/client/client.h"
#include "cli/client/query.h"
#include "cli/output.h"
#include "cli/vcs/git.h"
#include "lib/base/commit.h"
#include "lib/base/error.h"

static int list_tags(struct invocation *invocation, GError **error)
{
    if (json_object_get(invocation->options, "commit") ||
        json_get_bool(invocation->options, "delete"))
        return fail(error, ERROR_INVALID, "give the tag's name");
    g_autoptr(json_t) result = query_run(invocation, "tags", NULL, NULL, error);
    if (result && !output_data(invocation, "tags", result))
        output_table(json_object_get(result, "tags"), api_find("tags")->columns);
    return EXIT_DONE;
}

static int run(struct invocation *invocation, GError **error)
{
    const char *name = invocation->arguments[0];
    if (!name)
        return list_tags(invocation, error);
    bool deletes = json_get_bool(invocation->options, "delete");
    if (!deletes && !json_object_get(invocation->options, "commit")) {
        g_autofree char *ref = g_strconcat("refs/tags/", name, NULL);
        g_autofree char *tagged = git_resolve_commit(".", ref);
        json_put_text(invocation->options, "commit", tagged ? tagged : "HEAD");
    }
    g_autoptr(json_t) result =
        query_run(invocation, deletes ? "delete_tag" : "tag", "tag", name, error);
    if (!result || output_data(invocation, NULL, result))
        return EXIT_DONE;
    if (deletes)
        output_line("Deleted the tag %s.", name);
    else
        output_line("%s is %.*s.", name, SHOWN_COMMIT(json_get_text(result, "commit")));
    return EXIT_DONE;
}

const struct command tag_command = {
    .name = "tag",
    .arguments = "[NAME]",
    .max_arguments = 1,
    .summary = "List releases, or name a stored commit as one",
    .description = "Without NAME, lists the tags that have a build. A tag can be given wherever a "
                   "commit can. Uploads store git's tags by themselves; this is for the others.\n\n"
                   "  ptxtrack tag v1.3 --commit 63d8a6ba\n"
                   "  ptxtrack check --commit v1.3 --base v1.2",
    .options = {whole_project_options,
                (const struct option_spec[]){
                    {"commit", PARAMETER_LABEL, "SHA",
                     "Its commit (default: that of git's tag, else HEAD)"},
                    {"delete", PARAMETER_FLAG, NULL, "Delete the tag, and none of its builds"},
                    {0},
                },
                connection_options},
    .formats = "text,json",
    .run = run,
};
