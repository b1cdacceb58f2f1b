/* The subcommands, in the order that --help lists them. */
#include "cli/command.h"

extern const struct command ingest_command;
extern const struct command check_command;
extern const struct command diff_command;
extern const struct command explain_command;
extern const struct command tune_command;
extern const struct command measure_command;
extern const struct command history_command;
extern const struct command blame_command;
extern const struct command regressions_command;
extern const struct command accept_command;
extern const struct command show_command;
extern const struct command builds_command;
extern const struct command projects_command;
extern const struct command parse_command;
extern const struct command occupancy_command;
extern const struct command gpus_command;
extern const struct command policy_command;
extern const struct command profile_command;
extern const struct command cc_command;
extern const struct command run_command;
extern const struct command backfill_command;
extern const struct command bisect_command;
extern const struct command site_command;
extern const struct command settings_command;
extern const struct command tag_command;
extern const struct command spool_command;
extern const struct command token_command;
extern const struct command backup_command;
extern const struct command export_command;
extern const struct command import_command;
extern const struct command prune_command;
extern const struct command delete_command;
extern const struct command doctor_command;

// clang-format off
#define COMMANDS(...) (const struct command *const[]){__VA_ARGS__, NULL}

static const struct command_group groups[] = {
    {"Every day", COMMANDS(
        &ingest_command,
        &check_command,
        &diff_command,
        &explain_command,
        &tune_command,
        &measure_command
    )},
    {"History", COMMANDS(
        &history_command,
        &blame_command,
        &regressions_command,
        &accept_command,
        &show_command,
        &builds_command,
        &projects_command,
        &bisect_command,
        &backfill_command,
        &site_command
    )},
    {"Kernels and GPUs", COMMANDS(
        &parse_command,
        &occupancy_command,
        &gpus_command,
        &policy_command,
        &profile_command
    )},
    {"In a build", COMMANDS(
        &cc_command,
        &run_command,
        &spool_command,
        &tag_command
    )},
    {"Administration", COMMANDS(
        &settings_command,
        &token_command,
        &backup_command,
        &export_command,
        &import_command,
        &prune_command,
        &delete_command,
        &doctor_command
    )},
    {0},
};
// clang-format on

const struct command_group *command_groups(void)
{
    return groups;
}

const struct command *command_find(const char *name)
{
    for (const struct command_group *group = groups; group->title; group++)
        for (const struct command *const *each = group->commands; *each; each++)
            if (g_str_equal((*each)->name, name))
                return *each;
    return NULL;
}
