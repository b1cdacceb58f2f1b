/* Commits in messages. */
#pragma once

/* How much of a commit to show, for "%.*s": the start of a hash, or all of any other label. */
int commit_shown_length(const char *commit);
#define SHOWN_COMMIT(commit) commit_shown_length(commit), (commit)
