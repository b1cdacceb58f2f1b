#include "cli/client/client.h"
#include "cli/output.h"
#include "lib/report/culprit_json.h"

static int run(struct invocation *invocation, GError **error)
{
    bool undoes = json_get_bool(invocation->options, "undo");
    if (undoes || json_get_bool(invocation->options, "reopen"))
        json_put_text(invocation->options, "status", undoes ? "undo" : "open");
    g_autoptr(json_t) params = invocation_params(invocation, "triage", error);
    if (!params)
        return EXIT_ERROR;
    json_t *ids = json_array();
    for (char **id = invocation->arguments; *id; id++)
        json_array_append_new(ids, json_text(*id));
    json_put(params, "ids", ids);
    g_autoptr(json_t) result = client_call(invocation, "triage", params, NULL, error);
    if (!result || output_data(invocation, NULL, result))
        return EXIT_DONE;
    const json_t *regressions = json_object_get(result, "regressions");
    for (size_t i = 0; i < json_array_size(regressions); i++) {
        const json_t *regression = json_array_get(regressions, i);
        output_line("%s (%s) is %s.", json_get_text(regression, "id"),
                    json_get_text_or(regression, "name", UNNAMED), culprit_status(regression));
    }
    return EXIT_DONE;
}

const struct command accept_command = {
    .name = "accept",
    .arguments = "ID...",
    .min_arguments = 1,
    .max_arguments = -1,
    .summary = "Accept regressions with a note, or reopen them",
    .description =
        "An accepted regression warns, with its note, where it would have failed. That follows the "
        "change through a rebase, squash or merge. The ids are those of 'ptxtrack regressions'. "
        "All are changed or none, and earlier notes stay in a dated trail.\n\n"
        "  ptxtrack accept --note 'Spills, and is 8% faster' 41-9c1f03ab",
    .options = {whole_project_options,
                (const struct option_spec[]){
                    {"note", PARAMETER_TEXT, "TEXT", "Why it is accepted"},
                    {"reopen", PARAMETER_FLAG, NULL, "Make it open again"},
                    {"undo", PARAMETER_FLAG, NULL,
                     "Restore the status and note from before the last change, if that was yours"},
                    {0},
                },
                connection_options},
    .formats = "text,json",
    .run = run,
};
