/* A culprit as the API shows it. */
#pragma once
#include "lib/regressions/culprit.h"

/* What `blame` and `regressions` both say of it. */
json_t *culprit_json(struct session *session, const struct culprit *culprit,
                     struct assessor *assessor);

/* The word for people, of such an object: its status, or "dropped" with its architecture. */
const char *culprit_status(const json_t *culprit);

/* Adds "lines" where the record has any, linked to the commit's page if that is known. */
void json_put_lines(json_t *object, const struct record *record, const char *commit_url);

// clang-format off
#define CULPRIT_CSV_COLUMNS \
    {"last_good.commit"}, {"untested_commits"}, {"introduced.time"}, {"introduced.subject"}, \
    {"fixed.commit"}, {"source"}, {"key"}, {"symbol"}, {"removed"}
// clang-format on
