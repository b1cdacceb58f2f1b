/* The regressions of an index. */
#pragma once
#include "lib/store/index_steps.h"

/* These numbers are stored. */
enum regression_state {
    REGRESSION_LASTING = 0,
    REGRESSION_UNSEEN = 1,  /* the last build could not show whether it lasts, so it is open */
    REGRESSION_REMOVED = 2, /* with its kernel */
    REGRESSION_FIXED = 3,
};

/* An array of these owns their texts. */
struct regression {
    int64_t id;
    int64_t introduced; /* a position in the index */
    bool failing;
    char *rule;
    char *message;
    int64_t before_record_id; /* 0 for a new kernel */
    int64_t after_record_id;
    int64_t tracked_record_id; /* of the kernel under its latest name */
    int64_t triage_id;
    bool accepted;
    enum regression_state state;
    int64_t since; /* the position at which its state or its kernel's name last changed */
};

static inline const struct regression *regression_at(const GArray *regressions, size_t index)
{
    return &g_array_index(regressions, struct regression, index);
}

/* Whether a measurement showed it, and not the kernel's record. */
bool regression_is_of_time(const struct regression *regression);

/* Returns its id. */
int64_t store_add_regression(struct session *session, int64_t index_id,
                             const struct regression *regression);
/* All but the fixed ones of the kernel with this record's symbol, architecture and source. A
 * diagnostic that states no architecture or source belongs to any. */
GArray *store_regressions_of(struct session *session, int64_t index_id, int64_t record_id);
/* Those that this record brought at this position. */
GArray *store_regressions_from(struct session *session, int64_t index_id, int64_t position,
                               int64_t record_id);
/* Those of time that were measured on this record, at any position. */
GArray *store_time_regressions(struct session *session, int64_t index_id, int64_t record_id);
/* Those that fail, are not accepted, and had come in and not ended at this position. */
GArray *store_regressions_open_at(struct session *session, int64_t index_id, int64_t position,
                                  const char *arch);
/* Ascending: the ids of the records that regressed, and of those that they have become. */
GArray *store_regressed_records(struct session *session, int64_t index_id);
/* Reads its triage again. False if the index no longer has it. */
bool store_reload_triage(struct session *session, struct regression *regression);
GArray *store_unseen_regressions(struct session *session, int64_t index_id);
/* From `position` on it has this state, and belongs to the kernel of this record, or with 0 to the
 * same kernel as before. Call it at most once for a regression and a position. */
void store_update_regression(struct session *session, int64_t id, int64_t position,
                             enum regression_state state, int64_t record_id);

/* How the regression's kernel was timed at a position against the build before, in thousandths. */
void store_add_time_ratio(struct session *session, int64_t index_id, int64_t regression_id,
                          int64_t position, int32_t ratio);
/* Those ratios as int64_t, oldest first. */
GArray *store_time_ratios(struct session *session, int64_t regression_id);

struct regression_filter {
    int64_t index_id;
    const char *status;       /* "open", "accepted", "fixed", "removed" or NULL */
    const GArray *record_ids; /* as store_regressed_records has them, or NULL for any */
    bool by_family; /* limits count groups: the regressions of one template in one build */
    const char *arch;
    bool warnings_too;
    int64_t first_position; /* of their introduction */
    int64_t last_position;
    int64_t since; /* times of that build */
    int64_t until;
};

/* A filter that lets every failing regression through. */
struct regression_filter regression_filter_for(int64_t index_id);
/* Newest first, and worst first within a build. A negative limit is none. */
GArray *store_list_regressions(struct session *session, const struct regression_filter *filter,
                               int64_t limit, int64_t offset);

struct regression_counts {
    int64_t listed; /* the rest are whatever the filter's status */
    int64_t open;
    int64_t accepted;
    int64_t fixed;
    int64_t removed;
};

struct regression_counts store_count_regressions(struct session *session,
                                                 const struct regression_filter *filter);
int64_t store_count_regression_groups(struct session *session,
                                      const struct regression_filter *filter);
/* Its time does not grow with the regressions that were fixed. */
int64_t store_count_open_regressions(struct session *session, int64_t index_id, const char *arch);
int64_t store_count_accepted_regressions(struct session *session, int64_t index_id,
                                         const char *arch);
