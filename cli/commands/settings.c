#include "cli/client/client.h"
#include "cli/client/query.h"
#include "cli/output.h"

static int run(struct invocation *invocation, GError **error)
{
    bool changes = json_object_get(invocation->options, "default_branch");
    g_autoptr(json_t) result =
        query_run(invocation, changes ? "settings" : "project", NULL, NULL, error);
    if (!result)
        return EXIT_ERROR;
    g_autoptr(json_t) settings =
        json_pack("{sO}", "default_branch", json_object_get(result, "default_branch"));
    if (!output_data(invocation, NULL, settings))
        output_line("The default branch is %s.", json_get_text(settings, "default_branch"));
    return EXIT_DONE;
}

const struct command settings_command = {
    .name = "settings",
    .summary = "Show or set a project's default branch",
    .description = "Other branches are judged against the default branch, and `prune` keeps its "
                   "history. The first upload guesses it from the CI service or git, and no later "
                   "guess changes it. On a server, setting it needs an admin token.\n\n"
                   "  ptxtrack settings --default-branch develop",
    .options = {whole_project_options,
                (const struct option_spec[]){
                    {"default-branch", PARAMETER_LABEL, "NAME", "The project's main line"},
                    {0},
                },
                connection_options},
    .formats = "text,json",
    .run = run,
};
