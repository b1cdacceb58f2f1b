/* Builds. */
#pragma once
#include "lib/kernel/facts.h"
#include "lib/store/store.h"

enum build_status {
    BUILD_COMPLETE,
    BUILD_INCOMPLETE, /* shards are missing */
    BUILD_FAILED,
};

const char *build_status_name(enum build_status status);

/* A loaded build is one allocation, with its strings. 0 and NULL mean none. */
struct build {
    int64_t id;
    int64_t project_id;
    int64_t time;
    int64_t set_id;
    int64_t policy_id;
    int64_t previous_id;
    int64_t kernel_count;
    int64_t ambiguous_count;
    int64_t carried_count;
    int64_t code_count; /* of the kernels that have a fingerprint */
    int64_t shards_received;
    int64_t shards_expected;
    enum build_status status;
    const char *commit;
    const char *variant;
    const char *branch;
    const char *known_ancestor;
    const char *target_branch;
    const char *toolkit;
    const char *subject;
    const char *pull_request;
    const char *job_url;
    const char *commit_url;
    const char *inputs; /* the paths that it was read from, one per line */
    const char *tags;   /* of the commit, one per line */
};

typedef struct build build_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(build_t, g_free)

/* NULL if there is none. */
struct build *store_load_build(struct session *session, int64_t build_id);
struct build *store_find_build(struct session *session, int64_t project_id, const char *commit,
                               const char *variant);
/* The ids of the builds, of every variant, of that commit or else of those that start so. */
GArray *store_find_builds_by_prefix(struct session *session, int64_t project_id,
                                    const char *commit);
/* The builds of exactly that commit, in order of variant. The array owns them. */
GPtrArray *store_commit_builds(struct session *session, int64_t project_id, const char *commit);
/* Ids, newest first. `branch` and `variant` may be NULL; a negative limit is none. */
GArray *store_list_builds(struct session *session, int64_t project_id, const char *branch,
                          const char *variant, int64_t limit, int64_t offset);
int64_t store_count_builds(struct session *session, int64_t project_id, const char *branch,
                           const char *variant);
/* Ids of the builds older than `time` that have no tag and are in the history of none of
 * `kept_branches`, the last received first. */
GArray *store_list_prunable_builds(struct session *session, int64_t project_id,
                                   const GPtrArray *kept_branches, int64_t time);

/* The set of the complete build of a variant that was received last, or 0. */
int64_t store_last_received_set(struct session *session, int64_t project_id, const char *variant);

/* Inserts the build if its id is 0, else updates it. Leaves its place in the order alone. */
int64_t store_save_build(struct session *session, const struct build *build);
/* Returns false if it was on that branch already. */
bool store_add_build_branch(struct session *session, int64_t build_id, const char *branch);
/* Makes this the branch that the build is listed under, with the default target. */
void store_rename_build_branch(struct session *session, int64_t build_id, const char *branch);
bool store_build_is_on_branch(struct session *session, int64_t build_id, const char *branch);
/* Frees its records too. The caller then links the variant again. */
void store_delete_build(struct session *session, const struct build *build);
