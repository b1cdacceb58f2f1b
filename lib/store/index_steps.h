/* The steps of a regression index: a branch's complete builds in order, each with its totals.
 * lib/history/regression_index.h fills it. */
#pragma once
#include "lib/kernel/metric.h"
#include "lib/store/store.h"

struct index_name {
    int64_t project_id;
    const char *branch;
    const char *variant;
    bool is_recent; /* it has the last builds only, and stands in while the whole one is derived */
    bool is_default_branch;
    const char *cache_key;
};

/* 0 if there is none, or if it was derived as another kind of branch or under another key. */
int64_t store_find_index(struct session *session, const struct index_name *name);
/* An empty index, in place of any other for that branch and variant. */
int64_t store_reset_index(struct session *session, const struct index_name *name);
void store_delete_index(struct session *session, const struct index_name *name);
/* Finds any recent index. The texts are in `strings`. */
bool store_find_recent_index(struct session *session, struct index_name *name,
                             GStringChunk *strings);
/* Forgets all that was derived from this position on. */
void store_rewind_index(struct session *session, int64_t index_id, int64_t position);
/* Rewinds every index that runs through this build to just before it. */
void store_rewind_indexes(struct session *session, int64_t build_id);
/* Deletes those of a variant that start at some later build than its first. */
void store_delete_short_indexes(struct session *session, int64_t project_id, const char *variant);
/* Deletes those of branches that no longer have a build. */
void store_delete_unused_indexes(struct session *session, int64_t project_id);

/* Sums over the kernels of a build. */
struct totals {
    int64_t kernels;
    int64_t spilling;
    /* For occupancy and each metric that has a total: its sum, and how many kernels state it. */
    int64_t sums[METRIC_COUNT];
    int64_t counts[METRIC_COUNT];
};

bool totals_cover(enum metric metric);

/* Positions count from 1. */
struct step {
    int64_t position;
    int64_t build_id;
    GHashTable *totals; /* from architecture ("" if unknown) to struct totals; owns both */
};

void step_clear(struct step *step);
typedef struct step step_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(step_t, step_clear)

void store_add_step(struct session *session, int64_t index_id, const struct step *step);
/* 0 if the index does not have the build. */
int64_t store_step_position(struct session *session, int64_t index_id, int64_t build_id);
int64_t store_step_build(struct session *session, int64_t index_id, int64_t position);
/* The last step up to this position. Where there is none, one at position 0 with empty totals. */
struct step store_load_step(struct session *session, int64_t index_id, int64_t position);
