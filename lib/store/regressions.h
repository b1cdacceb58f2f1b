/* The regressions of a ledger, and what users said of them. */
#pragma once
#include "lib/store/index_steps.h"

struct regression {
    int64_t id;
    int64_t introduced;
    int64_t ended; /* 0 while it lasts */
    bool failing;
    int64_t before_record_id; /* 0 for a new kernel */
    int64_t after_record_id;
    int64_t triage_id;
};

void store_add_regression(struct session *session, int64_t ledger_id,
                          const struct regression *regression);
/* The unended ones of the kernel with this record's symbol, architecture and source. */
GArray *store_regressions_of(struct session *session, int64_t ledger_id, int64_t record_id);
void store_end_regression(struct session *session, int64_t id, int64_t position);
/* From `position` on, it belongs to the kernel of this record, if that is another. */
void store_move_regression(struct session *session, int64_t id, int64_t position,
                           int64_t record_id);

struct regression_filter {
    int64_t ledger_id;
    const char *status; /* "open", "accepted", "fixed" or NULL */
    const char *arch;
    bool warnings_too;
    int64_t first_position; /* of their introduction */
    int64_t last_position;
    int64_t since; /* times of that build */
    int64_t until;
};

/* A filter that lets every failing regression through. */
struct regression_filter regression_filter_for(int64_t ledger_id);
/* Newest first, and worst first within a build. A negative limit is none. */
GArray *store_list_regressions(struct session *session, const struct regression_filter *filter,
                               int64_t limit, int64_t offset);
int64_t store_count_regressions(struct session *session, const struct regression_filter *filter);
/* Takes no longer for all the history that is over. */
int64_t store_count_open_regressions(struct session *session, int64_t ledger_id, const char *arch);

/* Accepts the regression that this record brought in this build, in every ledger. */
void store_add_triage(struct session *session, int64_t build_id, int64_t record_id,
                      const char *note);
void store_delete_triage(struct session *session, int64_t triage_id);
char *store_triage_note(struct session *session, int64_t triage_id);
/* Applies what was said of a build to a ledger that has reached it. */
void store_apply_triage(struct session *session, int64_t ledger_id, const struct step *step);
