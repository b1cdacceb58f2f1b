/* Finds what users have accepted among the findings of a comparison. */
#pragma once
#include "lib/kernel/source_versions.h"
#include "lib/store/builds.h"
#include "lib/verdict/judge.h"

struct acceptance_request {
    struct session *session;
    const struct build *build;
    const struct build *baseline; /* or NULL */
    int64_t line_end_id; /* the build; if that is not stored, the nearest one that is, or 0 */
    struct assessor *assessor;
    const struct source_versions *fresh_versions; /* of a build that is not stored, or NULL */
};

/* NULL if nothing of the build's variant was ever triaged. It borrows what the request names. */
struct acceptances *acceptances_open(const struct acceptance_request *request);
void acceptances_close(struct acceptances *acceptances);
typedef struct acceptances acceptances_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(acceptances_t, acceptances_close)

/* Makes each accepted finding a warning that quotes the note, and concludes the verdict again. */
void acceptances_apply(struct acceptances *acceptances, struct comparison *comparison);
/* Whether acceptances_apply did so. */
bool finding_is_accepted(const struct finding *finding);

/* The id of the triage that the same change got in another line of builds, or 0. `cause` is the
 * finding that makes the change a regression. */
int64_t acceptances_find_moved(struct acceptances *acceptances, const struct change *change,
                               const struct finding *cause);
