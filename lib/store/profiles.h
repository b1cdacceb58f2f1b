/* Stored profiles. */
#pragma once
#include "lib/store/builds.h"

/* Replaces what that shard, which may be NULL, stored before. False if it was the same. */
bool store_put_profile(struct session *session, int64_t build_id, const char *shard,
                       const char *text, int64_t now);

/* The texts of a build's profiles, and when the last of them came. */
GPtrArray *store_load_profiles(struct session *session, int64_t build_id, int64_t *received);
bool store_has_profile(struct session *session, int64_t build_id);
bool store_variant_has_profile(struct session *session, int64_t project_id, const char *variant);

/* The ids of a build and those before it, oldest first, back to the first that has a profile, is
 * `stop_id` or has no predecessor. */
GArray *store_builds_since_profile(struct session *session, int64_t build_id, int64_t stop_id);

/* Notes that a profile's measurement timed a change to this code. */
void store_add_timed_change(struct session *session, int64_t build_id, const char *shard,
                            uint64_t fingerprint);
bool store_has_timed_changes(struct session *session);
/* The newest few rows, of the build's variant, that timed a change to this code. */
GArray *store_profiles_timing(struct session *session, const struct build *build,
                              uint64_t fingerprint);
char *store_load_profile_row(struct session *session, int64_t row);
/* The ids of the first `limit` builds of its variant that came after it, on any branch. */
GArray *store_builds_stored_after(struct session *session, const struct build *build, int limit);
