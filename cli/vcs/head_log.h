/* Which commit a work tree had checked out at an earlier time, from the reflog of HEAD. */
#pragma once
#include <glib.h>
#include <stdint.h>

struct head_log *head_log_read(const char *folder);
void head_log_free(struct head_log *log);

/* For a time as from path_time. If the log starts later, its first commit; NULL if it is empty. */
const char *head_log_commit_at(const struct head_log *log, int64_t time);
