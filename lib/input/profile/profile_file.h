/* Profiles as files: ptxtrack's own, Nsight Compute's CSV, PyTorch's trace, Nsight Systems' SQLite
 * export, or a plain table. docs/measuring.md describes them. */
#pragma once
#include "lib/profile/profile.h"

/* Adds the launches in a file of any of these kinds, plain or packed, in memory that grows only
 * with distinct shapes. `label` names the file in messages. */
bool profile_add_file(struct profile *profile, int fd, const char *label, GError **error);
/* The same for text. */
bool profile_add_text(struct profile *profile, const char *text, const char *label, GError **error);

/* A new profile, not yet matched. It is an error if there is no timed launch. */
struct profile *profile_read(int fd, const char *label, GError **error);
struct profile *profile_parse(const char *text, const char *label, GError **error);

/* The text of ptxtrack's own file. Free it. */
char *profile_format(const struct profile *profile);
