/* What users said of regressions. A triage is the trail of one regression, in any index. */
#pragma once
#include "lib/kernel/record.h"
#include "lib/store/store.h"

/* An array of these owns their texts. */
struct triage_entry {
    int64_t time;
    bool accepted;
    char *note; /* this and `author` may be NULL */
    char *author;
};

/* Oldest first. Empty for id 0. */
GArray *store_triage_trail(struct session *session, int64_t triage_id);

/* Begins a trail for the regression that this record brought in this build, in every index. */
int64_t store_begin_triage(struct session *session, int64_t build_id, const struct record *record);
void store_add_triage_entry(struct session *session, int64_t triage_id,
                            const struct triage_entry *entry);
/* Rewinds the index of the branch that the trail's build is merged into, if that has a regression
 * which might now inherit it. */
void store_offer_triage(struct session *session, int64_t triage_id);

/* Gives the trails that were begun on a build to an index that has just reached it. */
void store_apply_triage(struct session *session, int64_t index_id, int64_t build_id);

struct inheritable_triage {
    int64_t id;
    struct record record; /* the regression's record, with the figures that the trail was about */
};

/* The trails of the same kernel, newest first, from earlier builds that the index's branch does not
 * have but was the target of. `record` is the regression's. */
GArray *store_inheritable_triages(struct session *session, int64_t regression_id,
                                  const struct record *record);
void store_attach_triage(struct session *session, int64_t regression_id, int64_t triage_id);
