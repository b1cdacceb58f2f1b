#include "cli/client/client.h"
#include "cli/client/snapshot.h"

static int run(struct invocation *invocation, GError **error)
{
    static const struct snapshot_kind backup = {"/api/v1/backup", store_backup, "SQLite format 3"};
    return snapshot_run(invocation, &backup, error);
}

const struct command backup_command = {
    .name = "backup",
    .arguments = "FILE",
    .min_arguments = 1,
    .max_arguments = 1,
    .summary = "Copy the database, even while it is in use",
    .description = "FILE is written on this machine, and is a database itself: to restore it, "
                   "stop the daemon and put it in its database's place. From another machine this "
                   "needs an admin token.\n\n"
                   "  ptxtrack backup ptxtrack-$(date +%F).db\n"
                   "  ptxtrack backup --server https://ptxtrack.example.com --force latest.db",
    .options = {snapshot_options, connection_options},
    .formats = "text,json",
    .run = run,
};
