#include "cli/client/client.h"
#include "cli/client/query.h"
#include "cli/output.h"

static int run(struct invocation *invocation, GError **error)
{
    g_autoptr(json_t) result = query_run(invocation, "prune", NULL, NULL, error);
    if (!result || output_data(invocation, NULL, result))
        return EXIT_DONE;
    json_int_t count = json_get_int(result, "build_count", 0);
    bool dry_run = json_get_bool(result, "dry_run");
    if (dry_run && count)
        output_table(json_object_get(result, "builds"), api_find("builds")->columns);
    output_line("%s %lld build%s.", dry_run ? "Would delete" : "Deleted", count,
                count == 1 ? "" : "s");
    return EXIT_DONE;
}

const struct command prune_command = {
    .name = "prune",
    .summary = "Delete old branch builds",
    .description =
        "Deletes the builds whose commits are older than a number of days, except tagged ones and "
        "those in the history of the default branch, main or master. A --keep that matches no "
        "branch is an error. On a server it needs an admin token.\n\n"
        "  ptxtrack prune --older-than 90 --keep 'release/*' --dry-run",
    .options = {whole_project_options,
                (const struct option_spec[]){
                    {"older-than", PARAMETER_NUMBER, "DAYS", "The age from which a build goes"},
                    {"keep", PARAMETER_LIST, "PATTERN",
                     "Keep the history of these branches too; may repeat"},
                    {"dry-run", PARAMETER_FLAG, NULL, "Only list them"},
                    {0},
                },
                connection_options},
    .formats = "text,json",
    .run = run,
};
