#include "lib/history/check.h"

#include "lib/base/commit.h"
#include "lib/base/error.h"
#include "lib/history/build_lookup.h"
#include "lib/history/carry.h"
#include "lib/history/stored_verdict.h"
#include "lib/input/input.h"
#include "lib/kernel/name.h"

static bool find_named(struct session *session, const struct build *build,
                       struct baseline_choice choice, struct baseline *baseline, GError **error)
{
    *baseline = (struct baseline){
        build_lookup(session, build->project_id, choice.commit ? choice.commit : build->commit,
                     choice.variant ? choice.variant : build->variant, error),
        g_strdup(choice.commit ? "it was asked for" : "another variant of the same commit"), -1};
    if (!baseline->build || !judge_require_shards(session, baseline->build, error))
        return false;
    return baseline->build->status == BUILD_COMPLETE ||
           fail(error, ERROR_UNUSABLE, "the build of %.*s failed, so it is no baseline",
                SHOWN_COMMIT(baseline->build->commit));
}

bool check_choose_baseline(struct session *session, struct ancestry *ancestry,
                           const struct build *build, struct baseline_choice choice,
                           struct baseline *baseline, GError **error)
{
    if (choice.commit || choice.variant)
        return find_named(session, build, choice, baseline, error);
    /* A fresh input takes the place of its commit's stored build, and is not judged against it. */
    g_autoptr(build_t) stored =
        store_find_build(session, build->project_id, build->commit, build->variant);
    struct build placed = *build;
    placed.id = stored ? stored->id : 0;
    placed.previous_id = stored ? stored->previous_id : 0;
    *baseline = baseline_find(session, ancestry, &placed);
    /* The flag stays in CI recipes for good, so it must not hide a history that is merely cut. */
    if (baseline->build || build->status == BUILD_FAILED ||
        (baseline->is_first && choice.allow_first))
        return true;
    return fail(error, ERROR_UNUSABLE, "%.*s has no baseline: %s%s", SHOWN_COMMIT(build->commit),
                baseline->reason,
                baseline->is_first ? ". For a first build, pass --allow-first (allow_first=true)"
                                   : "");
}

bool check_prepare_fresh(struct session *session, struct build *build, const struct build *baseline,
                         const struct policy *policy, bool partial, struct facts *facts,
                         GError **error)
{
    size_t fresh_count = facts_count(facts, RECORD_KERNEL);
    if (!(partial && baseline ? carry_forward(session, baseline, policy, facts, error)
                              : input_require_kernels(facts, "the input", error) &&
                                    kernel_names_assign(facts, error)))
        return false;
    build->toolkit = facts->toolkit = build->toolkit ? build->toolkit : facts->toolkit;
    build->kernel_count = (int64_t)facts_count(facts, RECORD_KERNEL);
    build->carried_count = build->kernel_count - (int64_t)fresh_count;
    build->ambiguous_count = (int64_t)facts_count_ambiguous(facts);
    return true;
}
