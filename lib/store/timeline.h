/* The builds of a branch, and in which of them each record of a symbol is. Costs a pass over the
 * builds, then only as much as each symbol changed. */
#pragma once
#include "lib/store/builds.h"

struct moment {
    int64_t build_id;
    int64_t set_id;
    int64_t time;
    const char *commit;
    const char *branch;
    const char *subject;
    const char *toolkit;
    const char *commit_url;
};

struct timeline {
    struct moment *moments; /* the complete builds, oldest first */
    int length;
    struct timeline_sets *sets;
    GStringChunk *strings;
};

/* Up to `limit` builds (0 for all) that end at `head`. */
struct timeline *store_load_timeline(struct session *session, const struct build *head, int limit);
void timeline_free(struct timeline *timeline);
typedef struct timeline timeline_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(timeline_t, timeline_free)

/* A record is in the moments from `first` to `last`, both included. */
struct presence {
    int64_t record_id;
    int first;
    int last;
};

/* An array of struct presence for the records of a symbol, in order of id. */
GArray *store_load_presences(struct session *session, const struct timeline *timeline,
                             int64_t symbol_id);
