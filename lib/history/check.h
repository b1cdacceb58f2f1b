/* Takes one build to its verdict: chooses the baseline and the policy, and calls the judge. */
#pragma once
#include "lib/history/checked_build.h"
#include "lib/kernel/source_versions.h"

/* All but the first three may be left empty. */
struct check_request {
    struct session *session;
    struct ancestry *ancestry;
    const struct launch_overrides *overrides;
    const struct policy *policy; /* in place of the stored one */
    const char *branch;          /* a commit on several branches is judged as this one's */
    const char *target_branch;
    const char *base_commit;
    const char *base_variant;
    bool allow_first;
    struct judge_wishes wishes;
    const char *profile; /* the text of one, in place of the stored one */
    struct facts *fresh; /* the records of a build that is not stored */
    bool partial;        /* `fresh` gains what it lacks from the builds before it */
    const struct source_versions *source_versions; /* of its commit */
};

/* `build` is stored, or else describes the fresh records, which are then counted in it. */
struct check *check_run(const struct check_request *request, struct build *build, GError **error);
void check_free(struct check *check);
typedef struct check check_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(check_t, check_free)
