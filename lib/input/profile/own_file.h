/* The parts of ptxtrack's own profile file, which json.c cuts out of it. */
#pragma once
#include "lib/base/json.h"
#include "lib/profile/profile.h"

#define OWN_FILE_MARKER "ptxtrack_profile"
#define EXACT_NUMBER_MAX 9e18

/* `otherwise` for anything but a number from 0 to `most`. */
int64_t json_count_of(const json_t *value, double most, int64_t otherwise);
/* UNKNOWN if absent. A figure that is there but out of range is -1, which profile_add refuses. */
int32_t json_figure_of(const json_t *value);

/* An object from any of the file's lists. One of another kind is passed over. */
bool own_file_read_entry(struct profile *profile, const json_t *entry, GError **error);
/* The members around the lists. */
bool own_file_read_outline(struct profile *profile, const json_t *outline, GError **error);
