#include "lib/history/check.h"

#include "lib/base/commit.h"
#include "lib/base/error.h"
#include "lib/base/limits.h"
#include "lib/history/branch_history.h"
#include "lib/history/branch_name.h"
#include "lib/history/build_lookup.h"
#include "lib/history/carry.h"
#include "lib/history/coverage.h"
#include "lib/history/uncompiled.h"
#include "lib/input/input.h"
#include "lib/input/profile/profile_file.h"
#include "lib/kernel/name.h"
#include "lib/store/order.h"
#include "lib/store/uploads.h"

#include <string.h>

static bool find_named(const struct check_request *request, const struct build *build,
                       struct baseline *baseline, GError **error)
{
    const char *commit = request->base_commit, *variant = request->base_variant;
    *baseline = (struct baseline){
        build_lookup(request->session, build->project_id, commit ? commit : build->commit,
                     variant ? variant : build->variant, error),
        g_strdup(commit ? "it was asked for" : "another variant of the same commit"), -1};
    if (!baseline->build || !judge_require_shards(request->session, baseline->build, error))
        return false;
    return baseline->build->status == BUILD_COMPLETE ||
           fail(error, ERROR_UNUSABLE, "the build of %.*s failed, so it is no baseline",
                SHOWN_COMMIT(baseline->build->commit));
}

static bool choose_baseline(const struct check_request *request, const struct build *build,
                            struct baseline *baseline, GError **error)
{
    struct session *session = request->session;
    if (request->base_commit || request->base_variant)
        return find_named(request, build, baseline, error);
    /* A fresh input takes the place of its commit's stored build, and is not judged against it. */
    g_autoptr(build_t) stored =
        store_find_build(session, build->project_id, build->commit, build->variant);
    struct build placed = *build;
    placed.id = stored ? stored->id : 0;
    placed.previous_id = stored ? stored->previous_id : 0;
    *baseline = baseline_find(session, request->ancestry, &placed);
    /* The flag stays in CI recipes for good, so it must not hide a history that is merely cut. */
    if (baseline->is_first && request->allow_first) {
        baseline_clear(baseline);
        *baseline = baseline_find_first_of_branch(session, request->ancestry, &placed);
        return true;
    }
    return baseline->build || build->status == BUILD_FAILED ||
           fail(error, baseline->lacks_history ? ERROR_SHORT_HISTORY : ERROR_UNUSABLE,
                "%.*s has no baseline: %s%s", SHOWN_COMMIT(build->commit), baseline->reason,
                baseline->is_first ? ". For a first build, pass --allow-first (allow_first=true)"
                                   : "");
}

/* The stored build of the commit itself, or else the nearest along first parents. */
static struct build *find_nearest_stored(struct session *session, struct ancestry *ancestry,
                                         const struct build *build)
{
    const char *commit = build->commit;
    for (int step = 0; commit && step < LIMIT_ANCESTRY_COMMITS; step++) {
        struct build *found = store_find_build(session, build->project_id, commit, build->variant);
        if (found)
            return found;
        commit = ancestry_parents(ancestry, commit)[0];
    }
    return store_load_build(session, store_find_previous(session, build));
}

static bool prepare_fresh(const struct check_request *request, struct build *build,
                          const struct build *baseline, const struct policy *policy, GError **error)
{
    struct session *session = request->session;
    struct facts *facts = request->fresh;
    g_autoptr(build_t) source =
        request->partial ? find_nearest_stored(session, request->ancestry, build) : NULL;
    g_autoptr(build_t) complete = store_nearest_complete(session, source ? source->id : 0, NULL);
    const struct build *from = complete ? source : baseline;
    if (!(request->partial && from
              ? carry_forward(session, build, from, request->source_versions, policy, facts, error)
              : input_require_kernels(facts, "the input", error) &&
                    kernel_names_assign(facts, error)) ||
        !carry_count_records(build, facts, error))
        return false;
    build->toolkit = facts->toolkit = build->toolkit ? build->toolkit : facts->toolkit;
    if (!request->partial)
        uncompiled_add_gaps(session, baseline, request->source_versions, facts);
    store_note_carried(build, facts);
    return true;
}

static void take_branches(const struct check_request *request, struct build *build)
{
    const char *branch = branch_name_resolve(request->session, build->project_id, request->branch);
    if (branch && strcmp(branch, build->branch) != 0 &&
        store_build_is_on_branch(request->session, build->id, branch)) {
        build->branch = branch;
        build->target_branch = NULL;
    }
    if (request->target_branch)
        build->target_branch = request->target_branch;
}

struct check *check_run(const struct check_request *request, struct build *build, GError **error)
{
    struct session *session = request->session;
    g_autoptr(check_t) check = g_new0(struct check, 1);
    check->build = build;
    take_branches(request, build);
    if (!judge_require_shards(session, build, error) ||
        !choose_baseline(request, build, &check->baseline, error))
        return NULL;
    const struct build *baseline = check->baseline.build;
    const struct policy *policy = request->policy;
    if (!policy)
        policy = check->stored_policy =
            policy_load(session, (request->fresh && baseline ? baseline : build)->policy_id, error);
    if (!policy || (request->fresh && !prepare_fresh(request, build, baseline, policy, error)))
        return NULL;
    /* Matching ties a profile to one build, so each variant reads its own. */
    if (request->profile &&
        !(check->given_profile = profile_parse(request->profile, "the profile", error)))
        return NULL;
    g_autoptr(build_t) nearest =
        request->fresh ? find_nearest_stored(session, request->ancestry, build) : NULL;
    check->verdict = stored_verdict_new(
        &(struct stored_request){.session = session,
                                 .build = build,
                                 .baseline = baseline,
                                 .policy = policy,
                                 .overrides = request->overrides,
                                 .extent = EXTENT_AUDIT,
                                 .wishes = request->wishes,
                                 .given = check->given_profile,
                                 .fresh = request->fresh,
                                 .fresh_versions = request->fresh ? request->source_versions : NULL,
                                 .nearest_id = nearest ? nearest->id : 0});
    coverage_add_notes(session, request->ancestry, check);
    return g_steal_pointer(&check);
}

void check_free(struct check *check)
{
    g_clear_pointer(&check->verdict, stored_verdict_free);
    g_clear_pointer(&check->stored_policy, policy_free);
    g_clear_pointer(&check->given_profile, profile_free);
    baseline_clear(&check->baseline);
    g_free(check);
}
