#include "cli/client/client.h"
#include "cli/client/snapshot.h"

static int run(struct invocation *invocation, GError **error)
{
    static const struct snapshot_kind dump = {"/api/v1/export", store_export, "{\"" EXPORT_MARKER};
    return snapshot_run(invocation, &dump, error);
}

const struct command export_command = {
    .name = "export",
    .arguments = "[FILE]",
    .max_arguments = 1,
    .summary = "Write everything stored as JSON Lines",
    .description = "Writes to stdout unless FILE is given. Works while the database is in use; "
                   "from another machine it needs an admin token. 'ptxtrack import' reads it "
                   "back, in this or any later version.\n\n"
                   "  ptxtrack export everything.jsonl\n"
                   "  ptxtrack export | zstd > everything.jsonl.zst",
    .options = {snapshot_options, connection_options},
    .formats = "text,json",
    .run = run,
};
