#include "cli/client/client.h"
#include "cli/client/query.h"
#include "cli/output.h"

static int run(struct invocation *invocation, GError **error)
{
    if (json_get_bool(invocation->options, "reopen"))
        json_put_text(invocation->options, "status", "open");
    g_autoptr(json_t) all = json_array();
    for (char **id = invocation->arguments; *id; id++) {
        json_t *result = query_run(invocation, "accept", "id", *id, error);
        if (!result)
            return EXIT_ERROR;
        json_array_append_new(all, result);
        if (g_str_equal(invocation->format, "text"))
            output_line("%s (%s) is %s.", *id, json_get_text(result, "name"),
                        json_get_text(result, "status"));
    }
    g_autoptr(json_t) result = json_pack("{sO}", "regressions", all);
    output_data(invocation, NULL, result);
    return EXIT_DONE;
}

const struct command accept_command = {
    .name = "accept",
    .arguments = "ID...",
    .min_arguments = 1,
    .max_arguments = -1,
    .summary = "Accept regressions with a note, or reopen them",
    .description =
        "Takes regressions off the list of open ones. The ids are those of 'ptxtrack regressions'. "
        "This changes no verdict: to let a build pass, add a waiver to the policy file.\n\n"
        "  ptxtrack accept --note 'Spills, and is 8% faster' 41-9c1f03ab",
    .options = {whole_project_options,
                (const struct option_spec[]){
                    {"note", PARAMETER_TEXT, "TEXT", "Why it is accepted"},
                    {"reopen", PARAMETER_FLAG, NULL, "Make it open again"},
                    {0},
                },
                connection_options},
    .formats = "text,json",
    .run = run,
};
