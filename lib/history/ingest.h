/* Makes an upload a build, or one shard of a build. */
#pragma once
#include "lib/history/ancestry.h"
#include "lib/kernel/source_versions.h"

/* A build of uncommitted changes is on this branch, and has a label that starts so for a commit. */
#define UNCOMMITTED_BRANCH "uncommitted"
#define UNCOMMITTED_PREFIX "dirty-"

struct ingest_request {
    /* What the uploader knows: the project, the texts, the time and the number of shards. A NULL
     * branch is the default one. */
    struct build build;
    bool time_is_given;
    struct facts *facts; /* gains the records of the other shards, and carried ones */
    struct ancestry *ancestry;
    const char *policy_text;          /* or NULL */
    bool inherit_policy;              /* without that text, take that of the build before */
    const char *default_branch;       /* sets the project's; or NULL */
    const char *default_branch_guess; /* fills it in if it is not known; or NULL */
    const char *branch_head;          /* where the branch pointed, or NULL */
    int64_t branch_head_time;         /* when that was seen */
    const char *shard;                /* NULL for a build that is not sharded */
    bool partial; /* what the facts lack is carried over from the build before */
    const struct source_versions *source_versions; /* or NULL */
    bool retry; /* may take the place of an upload that reported a failure, or add to a partial one
                 */
    bool replace; /* may take the place of any upload */
};

enum ingest_outcome {
    INGEST_REFUSED,
    INGEST_NEW,
    INGEST_SAME,
    INGEST_SHARD,
    INGEST_REPLACED,
};

/* Stores the upload and gives the build its place in the order. Sets `error` if it is refused. */
enum ingest_outcome ingest_store(struct session *session, const struct ingest_request *request,
                                 GError **error);
