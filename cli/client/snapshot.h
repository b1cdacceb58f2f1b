/* What `backup` and `export` share: the whole database into a file, from wherever it is. */
#pragma once
#include "cli/command.h"
#include "lib/store/snapshot.h"

struct snapshot_kind {
    const char *route;
    snapshot_writer *write;
    const char *magic; /* how such a file starts */
};

/* --force. */
extern const struct option_spec snapshot_options[];

/* Runs the command, whose argument is the file; without one, or for "-", it writes to stdout. The
 * file appears only once it is whole and on the disk. */
int snapshot_run(const struct invocation *invocation, const struct snapshot_kind *kind,
                 GError **error);
