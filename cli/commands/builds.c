#include "cli/client/client.h"
#include "cli/client/query.h"
#include "cli/output.h"

#define TEXT_LIMIT 30

static int run(struct invocation *invocation, GError **error)
{
    if (g_str_equal(invocation->format, "text") && !json_object_get(invocation->options, "limit"))
        json_put_int(invocation->options, "limit", TEXT_LIMIT);
    g_autoptr(json_t) result = query_run(invocation, "builds", NULL, NULL, error);
    if (!result || output_data(invocation, "builds", result))
        return EXIT_DONE;
    const json_t *builds = json_object_get(result, "builds");
    output_table(builds, api_find("builds")->columns);
    output_truncation(json_array_size(builds), json_get_int(result, "total", 0), "builds");
    return EXIT_DONE;
}

const struct command builds_command = {
    .name = "builds",
    .summary = "List a project's builds",
    .description = "Lists the stored builds, newest first.\n\n"
                   "  ptxtrack builds --branch main --limit 5",
    .options = {project_options,
                (const struct option_spec[]){
                    {"branch", PARAMETER_LABEL, "NAME", "Only this branch"},
                    {"limit", PARAMETER_NUMBER, "N", "At most N (default: 30 as text, else all)"},
                    {"offset", PARAMETER_NUMBER, "N", "Skip the newest N"},
                    {0},
                },
                connection_options},
    .formats = "text,json,csv",
    .run = run,
};
