/* What users said of regressions. A triage is the trail of one change to one kernel, in whichever
 * builds and indexes that change appears. */
#pragma once
#include "lib/store/builds.h"

#define TIME_NOISE 1.03

/* An array of these owns their texts. */
struct triage_entry {
    int64_t time;
    bool accepted;
    char *note; /* this and `author` may be NULL */
    char *author;
};

/* Oldest first. Empty for id 0. */
GArray *store_triage_trail(struct session *session, int64_t triage_id);

/* A kernel as one commit has it. */
struct kernel_state {
    const struct record *record; /* NULL if the commit lacks it, or that is not known */
    const char *source_version;  /* of its file, or NULL */
    const char *line_sum;        /* the commit's SOURCE_LINE_SUM, or NULL */
};

/* The change that a triage is about. Any text may be NULL. */
struct triage {
    int64_t id;
    int64_t build_id; /* this build may have been deleted */
    int64_t build_time;
    const char *commit;
    const char *branch;
    const char *target_branch; /* NULL for the default branch */
    const char *subject;
    const char *pull_request;
    struct kernel_state before;
    struct kernel_state after;
    int32_t time_ratio; /* in thousandths, or UNKNOWN */
    bool failing;
    int64_t last_build_of_format_2; /* 0 for a triage of a later format */
    bool accepted;                  /* this and the note are of the trail's last entry */
    const char *note;
};

/* Begins a trail for the regression that `change` brought, in every index. Of the build, only its
 * id is read. */
int64_t store_begin_triage(struct session *session, const struct triage *change);
void store_add_triage_entry(struct session *session, int64_t triage_id,
                            const struct triage_entry *entry);
/* Rewinds each index that has a later regression of the same kernel, which may be the same change.
 */
void store_offer_triage(struct session *session, int64_t triage_id);

/* Gives the trails that began or landed on a build to an index that has just reached it. */
void store_apply_triage(struct session *session, int64_t index_id, int64_t build_id);
/* Gives a trail to a regression that is the same change in another build, and remembers that. */
void store_land_triage(struct session *session, int64_t regression_id, int64_t triage_id);

/* Does what the migration from format 2 does for triages, after a call that format 2 logged has
 * been repeated: those that exist keep what they covered in the builds that exist. */
bool store_keep_format_2_triages(struct store *store, GError **error);

bool store_has_triages(struct session *session, const struct build *build);
/* An array of struct triage, newest first: those of the build's variant that are about the kernel
 * or diagnostic `record`, under its name or `former_key`. Their records are `record` with other
 * figures and code. The array borrows from `memory`. */
GArray *store_triages_of(struct session *session, const struct build *build,
                         const struct record *record, const char *former_key, struct facts *memory);
/* The ids of the builds that a triage landed on, and of those that fixed its regression. */
GArray *store_triage_landings(struct session *session, int64_t triage_id);
GArray *store_triage_fixes(struct session *session, int64_t triage_id);
