/* Compares a build with a stored one. */
#pragma once
#include "lib/history/baseline.h"
#include "lib/history/kernel_table.h"
#include "lib/verdict/judge.h"

struct judgement {
    struct session *session;
    const struct build *baseline; /* NULL for a first build */
    const struct policy *policy;
    const struct launch_overrides *overrides; /* or NULL */
    size_t changes_max;                       /* how many of the worst are listed */
    bool audits_policy;                       /* notes the patterns that match nothing */
    const struct kernel_table *table; /* of the stored build, if at hand: saves loading it */
};

/* Both give the API's comparison object, without the members that describe builds. */
json_t *judge_stored(const struct judgement *judgement, const struct build *build);
/* `facts` are named. */
json_t *judge_fresh(const struct judgement *judgement, struct facts *facts);

/* Fails with ERROR_UNUSABLE if shards are missing. */
bool judge_require_shards(struct session *session, const struct build *build, GError **error);

/* Judges a stored build by its own policy against its own baseline, listing no changes.
 * Fails with ERROR_UNUSABLE if there is nothing to judge. */
json_t *judge_by_default(struct session *session, const struct build *build,
                         const struct kernel_table *table, GError **error);

/* Adds "build" and "baseline" to a comparison object. */
void judge_describe(json_t *comparison, const struct build *build, const struct baseline *baseline);
