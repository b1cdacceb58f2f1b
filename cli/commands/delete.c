#include "cli/client/client.h"
#include "cli/client/query.h"
#include "cli/output.h"
#include "lib/base/error.h"

static int run(struct invocation *invocation, GError **error)
{
    const json_t *options = invocation->options;
    bool all = json_get_bool(options, "all");
    if (all == (json_object_get(options, "commit") != NULL))
        return fail(error, ERROR_INVALID, "give either --commit or --all");
    if (all && (!json_object_get(options, "project") || json_object_get(options, "variant")))
        return fail(error, ERROR_INVALID,
                    "--all deletes a whole project: name it with --project, and give no --variant");
    g_autoptr(json_t) result =
        query_run(invocation, all ? "delete_project" : "delete_build", NULL, NULL, error);
    json_int_t count = json_get_int(result, "build_count", 0);
    if (!result)
        return EXIT_ERROR;
    g_autofree char *server = NULL;
    g_autofree char *database = NULL;
    client_target(invocation, &server, &database);
    bool in_branch = !server && !database;
    if (!output_data(invocation, NULL, result))
        output_line("%s %s%lld build%s%s.", in_branch ? "Withdrew" : "Deleted",
                    all ? "the project and its " : "", count, count == 1 ? "" : "s",
                    all && !in_branch ? ", and revoked its tokens" : "");
    if (in_branch)
        output_message(
            "no command shows or uses that data any more, but it stays in the store "
            "branch's files and git history, where whoever can fetch the branch can read "
            "it. Only deleting the branch erases it");
    return EXIT_DONE;
}

const struct command delete_command = {
    .name = "delete",
    .summary = "Delete a build or a project",
    .description =
        "Deletes one build, or a project with all its history and tokens. On a server it "
        "needs an admin token. A store branch is only ever added to, so there the data "
        "is withdrawn from every answer, and stays in the branch's git history.\n\n"
        "  ptxtrack delete --commit 63d8a6ba --variant debug\n"
        "  ptxtrack delete --project scratch --all",
    .options = {project_options,
                (const struct option_spec[]){
                    {"commit", PARAMETER_LABEL, "SHA", "The build to delete"},
                    {"all", PARAMETER_FLAG, NULL, "Delete the whole project"},
                    {0},
                },
                connection_options},
    .formats = "text,json",
    .run = run,
};
