/* Feeds the judge from the store. Every verdict on a stored build comes from stored_verdict_new, so
 * that all who ask about a build see the same records and circumstances. */
#pragma once
#include "lib/history/baseline.h"
#include "lib/history/profiles.h"
#include "lib/kernel/source_versions.h"
#include "lib/store/timeline.h"
#include "lib/verdict/judge.h"

/* How much the caller needs. Less means that fewer records are read. */
enum verdict_extent {
    EXTENT_VERDICT, /* all that bears on the verdict */
    EXTENT_AUDIT,   /* also source lines, and notes on what in the policy matches nothing */
    EXTENT_CHANGES, /* only what changed, whether or not it was accepted; so perhaps no kernel
                     * that stays over its budget */
};

struct stored_request {
    struct session *session;
    const struct build *build;
    const struct build *baseline; /* NULL for a first build */
    const struct policy *policy;
    const struct launch_overrides *overrides; /* or NULL */
    enum verdict_extent extent;
    struct facts *fresh;         /* the named records of a build that is not stored, or NULL */
    struct profile *given;       /* in place of the stored profile, and not yet matched; or NULL */
    struct profile_trail *trail; /* or NULL; it saves time where builds are judged oldest first */
    const struct timeline *timeline; /* a whole one that has the baseline, if at hand */
    struct judge_wishes wishes;
    int64_t nearest_id; /* for `fresh`: the nearest stored build along first parents, or 0 */
    const struct source_versions *fresh_versions; /* for `fresh`, or NULL */
};

/* It borrows the request's policy, fresh records and given profile. It is valid until the trail
 * moves again. */
struct stored_verdict {
    struct comparison *comparison;
    struct facts *before; /* the records that were read: at least those that differ */
    struct facts *after;
    /* Ascending: the ids of the records in `before` that are not the baseline's, but last sightings
     * of what it lacks. */
    GArray *sighting_ids;
};

struct stored_verdict *stored_verdict_new(const struct stored_request *request);
void stored_verdict_free(struct stored_verdict *verdict);
typedef struct stored_verdict stored_verdict_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(stored_verdict_t, stored_verdict_free)

/* What `check` says of a build when it is given no flags: by the build's own policy, against its
 * own baseline. Fails with ERROR_UNUSABLE if there is nothing to judge. `trail` may be NULL. */
struct stored_verdict *stored_verdict_as_checked(struct session *session, const struct build *build,
                                                 struct profile_trail *trail, GError **error);

/* Fails with ERROR_UNUSABLE if shards are missing. */
bool judge_require_shards(struct session *session, const struct build *build, GError **error);
