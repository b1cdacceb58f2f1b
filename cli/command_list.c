/* The subcommands, in the order that --help lists them. */
#include "cli/command.h"

extern const struct command ingest_command;
extern const struct command check_command;
extern const struct command diff_command;
extern const struct command explain_command;
extern const struct command tune_command;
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

const struct command *const *commands_all(void)
{
    // clang-format off
    static const struct command *const all[] = {
        &ingest_command,
        &check_command,
        &diff_command,
        &explain_command,
        &tune_command,
        &history_command,
        &blame_command,
        &regressions_command,
        &accept_command,
        &show_command,
        &builds_command,
        &projects_command,
        &parse_command,
        &occupancy_command,
        &gpus_command,
        &policy_command,
        &profile_command,
        &cc_command,
        &run_command,
        &backfill_command,
        &bisect_command,
        &site_command,
        &settings_command,
        &tag_command,
        &spool_command,
        &token_command,
        &backup_command,
        &export_command,
        &import_command,
        &prune_command,
        &delete_command,
        &doctor_command,
        NULL,
    };
    // clang-format on
    return all;
}
