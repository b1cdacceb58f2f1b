#include "cli/client/client.h"
#include "cli/client/query.h"
#include "cli/output.h"

static int run(struct invocation *invocation, GError **error)
{
    g_autoptr(json_t) result = query_run(invocation, "projects", NULL, NULL, error);
    if (result && !output_data(invocation, "projects", result))
        output_table(json_object_get(result, "projects"), api_find("projects")->columns);
    return EXIT_DONE;
}

const struct command projects_command = {
    .name = "projects",
    .summary = "List the projects",
    .description = "Lists the projects of a database or server, with their number of builds.",
    .options = {connection_options},
    .formats = "text,json,csv",
    .run = run,
};
