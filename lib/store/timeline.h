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
    const char *tags; /* one per line */
    bool has_profile;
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

/* -1 if it lacks the build. */
int timeline_position(const struct timeline *timeline, int64_t build_id);

/* A record is in the moments from `first` to `last`, both included. */
struct presence {
    int64_t record_id;
    int first;
    int last;
};

/* An array of struct presence for the records of a symbol, in order of id. */
GArray *store_load_presences(struct session *session, const struct timeline *timeline,
                             int64_t symbol_id);

/* From each short name in a family to a GArray of the ids of its symbols. */
GHashTable *store_family_symbols(struct session *session, int64_t project_id, const char *family);
/* Over all builds. */
int64_t store_count_kernel_rows(struct session *session, int64_t symbol_id, const char *arch);
