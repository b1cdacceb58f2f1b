/* Which profile a stored build is judged with. */
#pragma once
#include "lib/policy/policy.h"
#include "lib/profile/profile.h"
#include "lib/store/builds.h"

/* The build's own profile, tied to its kernels. Sets `*profile` to NULL if it has none. */
bool profile_of_build(struct session *session, const struct build *build, struct profile **profile,
                      GError **error);

/* The profile of the nearest build of its variant, at or before it, with renamed kernels followed
 * from there; or NULL. `policy`, which may be NULL, gives the aliases. */
bool profile_for_build(struct session *session, const struct build *build,
                       const struct policy *policy, struct profile **profile, GError **error);

/* The same for one build after another, at the cost of the step between them. Starts zeroed. */
struct profile_trail {
    struct profile *profile; /* for the last build moved to, or NULL */
    int64_t build_id;
    int64_t set_id; /* of the records that the profile is tied to */
};

bool profile_trail_move(struct profile_trail *trail, struct session *session,
                        const struct build *build, const struct policy *policy, GError **error);
void profile_trail_clear(struct profile_trail *trail);
typedef struct profile_trail profile_trail_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(profile_trail_t, profile_trail_clear)

/* profile_match for a stored build. */
bool profile_match_build(struct session *session, struct profile *profile,
                         const struct build *build, const GPtrArray *earlier, GError **error);

/* Matches a profile to the build and stores it, in place of any that `shard` (which may be NULL)
 * gave before; a measurement, only of one of the same workload. Refuses one that fits no kernel of
 * a complete build: it would hide an earlier one.
 */
bool profile_store(struct session *session, const struct build *build, const char *shard,
                   struct profile *profile, GError **error);
