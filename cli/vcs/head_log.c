#include "cli/vcs/head_log.h"

#include "cli/path.h"
#include "cli/vcs/git.h"

#include <string.h>

struct head_log {
    char **moves; /* "HASH", each followed by its "HEAD@{SECONDS}"; the latest first */
};

struct head_log *head_log_read(const char *folder)
{
    g_autofree char *listing =
        git_run(folder, NULL, GIT_PLAIN_LISTING, "log", "--walk-reflogs", "--max-count=1000",
                "--date=unix", "--format=%H%n%gd", "HEAD", "--", NULL);
    struct head_log log = {g_strsplit(listing ? listing : "", "\n", -1)};
    return g_memdup2(&log, sizeof log);
}

void head_log_free(struct head_log *log)
{
    g_strfreev(log->moves);
    g_free(log);
}

/* The log has whole seconds. A compile takes a while, so a move in its last second came after. */
const char *head_log_commit_at(const struct head_log *log, int64_t time)
{
    const char *commit = NULL;
    for (char **move = log->moves; move[0] && move[1]; move += 2) {
        const char *brace = strchr(move[1], '{');
        commit = move[0];
        if (brace && g_ascii_strtoll(brace + 1, NULL, 10) < time / PATH_SECOND)
            break;
    }
    return commit;
}
