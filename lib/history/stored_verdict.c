#include "lib/history/stored_verdict.h"
#include "lib/history/acceptance.h"

#include "lib/base/commit.h"
#include "lib/base/error.h"
#include "lib/history/branch_history.h"
#include "lib/history/measurements.h"
#include "lib/history/sighting.h"
#include "lib/match/nearest.h"
#include "lib/store/ids.h"
#include "lib/store/namesakes.h"
#include "lib/store/sets.h"
#include "lib/store/source_lines.h"
#include "lib/store/uploads.h"

static bool has_only_kernels(const struct facts *facts)
{
    return !facts_count(facts, RECORD_FUNCTION) && !facts_count(facts, RECORD_DIAGNOSTIC);
}

/* Shards and carried records may repeat a function or diagnostic, and a repeat is not new. */
static bool may_repeat(const struct build *build)
{
    return build->shards_expected > 1 || build->carried_count;
}

/* An added kernel is held against its other copies, which may be unchanged. */
static bool adds_a_copy(const struct stored_request *request,
                        const struct judge_request *difference)
{
    g_autoptr(GPtrArray) surplus = match_list_surplus(difference->before, difference->after);
    return store_set_has_namesake(request->session, request->build->set_id, surplus,
                                  difference->after);
}

static bool needs_all_records(const struct stored_request *request,
                              const struct judge_request *difference)
{
    const struct policy *policy = request->policy;
    return judge_needs_all_records(difference) || adds_a_copy(request, difference) ||
           ((may_repeat(request->build) || may_repeat(request->baseline)) &&
            !(has_only_kernels(difference->before) && has_only_kernels(difference->after))) ||
           (request->extent == EXTENT_AUDIT && policy_needs_all_records(policy));
}

static bool matters_unchanged(const struct record *record, void *assessor)
{
    return record->ambiguous || assessor_may_break_budget(assessor, record);
}

/* Of the records that the two builds share, adds those that bear on the verdict. */
static void add_shared_records(const struct stored_request *request,
                               const struct judge_request *difference,
                               struct stored_verdict *verdict)
{
    const struct build *build = request->build;
    const struct policy *policy = request->policy;
    if (needs_all_records(request, difference)) {
        store_load_shared(request->session, build->set_id, verdict->before, verdict->after, NULL,
                          NULL);
    } else if (request->extent != EXTENT_CHANGES &&
               (policy_has_budgets(policy) || build->ambiguous_count)) {
        g_autoptr(assessor_t) assessor = assessor_new(policy, request->overrides);
        assessor_use_profile(assessor, difference->profile);
        store_load_shared(request->session, build->set_id, verdict->before, verdict->after,
                          matters_unchanged, assessor);
    }
}

static void load_records(const struct stored_request *request, struct stored_verdict *verdict)
{
    struct session *session = request->session;
    int64_t baseline_set_id = request->baseline ? request->baseline->set_id : 0;
    verdict->before = facts_new();
    verdict->after = request->fresh;
    if (request->baseline)
        store_load_circumstances(session, request->baseline, verdict->before);
    if (request->fresh) {
        store_load_set(session, baseline_set_id, verdict->before);
        return;
    }
    facts_own(verdict->before, verdict->after = facts_new(), (GDestroyNotify)facts_free);
    store_load_difference(session, baseline_set_id, request->build->set_id, verdict->before,
                          verdict->after);
    store_load_circumstances(session, request->build, verdict->after);
}

static bool match_given_profile(const struct stored_request *request, const struct facts *before,
                                GError **error)
{
    g_autoptr(GPtrArray) earlier = facts_list(before, RECORD_KERNEL);
    if (!request->fresh)
        return profile_match_build(request->session, request->given, request->build, earlier,
                                   error);
    g_autoptr(GPtrArray) kernels = facts_list(request->fresh, RECORD_KERNEL);
    return profile_match(request->given, kernels, earlier, error);
}

/* `memory` takes the profile that it loads. */
static bool load_own_profile(struct session *session, const struct build *build,
                             struct facts *memory, const struct profile **profile, GError **error)
{
    struct profile *loaded;
    if (!profile_of_build(session, build, &loaded, error))
        return false;
    facts_own(memory, loaded, (GDestroyNotify)profile_free);
    *profile = loaded;
    return true;
}

/* The given profile, or else the nearest stored one; and the builds' own, for measured time. */
static bool load_profiles(const struct stored_request *request, struct facts *before,
                          struct judge_request *judged, GError **error)
{
    if (request->given) {
        if (!match_given_profile(request, before, error))
            return false;
        judged->profile = judged->profile_after = request->given;
    } else {
        g_auto(profile_trail_t) own_trail = {0};
        struct profile_trail *trail = request->trail ? request->trail : &own_trail;
        if (!profile_trail_move(trail, request->session,
                                request->fresh ? request->baseline : request->build,
                                request->policy, error))
            return false;
        judged->profile = trail->profile;
        if (trail->profile && !trail->profile->builds_behind && !request->fresh)
            judged->profile_after = trail->profile;
        facts_own(before, g_steal_pointer(&own_trail.profile), (GDestroyNotify)profile_free);
    }
    return !judged->profile_after || load_own_profile(request->session, request->baseline, before,
                                                      &judged->profile_before, error);
}

static void apply_acceptances(const struct stored_request *request, struct comparison *comparison)
{
    if (request->extent == EXTENT_CHANGES || comparison->verdict == VERDICT_PASS)
        return;
    g_autoptr(acceptances_t) acceptances = acceptances_open(
        &(struct acceptance_request){request->session, request->build, request->baseline,
                                     request->fresh ? request->nearest_id : request->build->id,
                                     comparison->assessor, request->fresh_versions});
    if (acceptances)
        acceptances_apply(acceptances, comparison);
}

struct stored_verdict *stored_verdict_new(const struct stored_request *request)
{
    const struct build *baseline = request->baseline;
    struct stored_verdict *verdict = g_new0(struct stored_verdict, 1);
    load_records(request, verdict);
    struct facts *before = verdict->before, *after = verdict->after;
    char *sighting_note = NULL;
    verdict->sighting_ids =
        baseline ? sightings_add(&(struct sighting_request){request->session, baseline,
                                                            request->timeline, request->policy,
                                                            before, after},
                                 &sighting_note)
                 : ids_new();

    g_autofree char *today = judge_today();
    struct judge_request judged = {
        .before = baseline ? before : NULL,
        .after = after,
        .before_kernel_count = baseline ? baseline->kernel_count : 0,
        .after_kernel_count = request->fresh ? facts_count(after, RECORD_KERNEL)
                                             : (size_t)request->build->kernel_count,
        .after_code_count = request->fresh ? 0 : (size_t)request->build->code_count,
        .wishes = request->wishes,
        .policy = request->policy,
        .overrides = request->overrides,
        .today = today};
    g_autoptr(GError) profile_error = NULL;
    load_profiles(request, before, &judged, &profile_error);
    if (baseline)
        judged.measured = measurements_of_change(request->session, request->build, before, after);
    if (baseline && !request->fresh)
        add_shared_records(request, &judged, verdict);
    facts_drop_repeats(before);
    facts_drop_repeats(after);
    if (request->extent == EXTENT_AUDIT && !request->fresh)
        store_attach_lines(request->session, request->build, after);

    verdict->comparison = judge_builds(&judged);
    apply_acceptances(request, verdict->comparison);
    GPtrArray *notes = verdict->comparison->notes;
    if (sighting_note)
        g_ptr_array_add(notes, sighting_note);
    if (profile_error)
        g_ptr_array_add(notes,
                        g_strconcat("a profile was not used: ", profile_error->message, NULL));
    return verdict;
}

void stored_verdict_free(struct stored_verdict *verdict)
{
    if (!verdict)
        return;
    comparison_free(verdict->comparison);
    g_array_unref(verdict->sighting_ids);
    facts_free(verdict->before);
    g_free(verdict);
}

struct stored_verdict *stored_verdict_as_checked(struct session *session, const struct build *build,
                                                 struct profile_trail *trail, GError **error)
{
    if (!judge_require_shards(session, build, error))
        return NULL;
    g_auto(baseline_t) baseline = baseline_find(session, NULL, build);
    if (!baseline.build && build->status != BUILD_FAILED)
        return fail_null(error, ERROR_UNUSABLE, "there is no baseline: %s", baseline.reason);
    struct policy *policy = policy_load(session, build->policy_id, error);
    if (!policy)
        return NULL;
    struct stored_verdict *verdict = stored_verdict_new(
        &(struct stored_request){session, build, baseline.build, policy, .trail = trail});
    facts_own(verdict->before, policy, (GDestroyNotify)policy_free);
    return verdict;
}

bool judge_require_shards(struct session *session, const struct build *build, GError **error)
{
    if (build->status != BUILD_INCOMPLETE)
        return true;
    g_autoptr(GPtrArray) shards = store_list_shards(session, build->id);
    g_ptr_array_add(shards, NULL);
    g_autofree char *names = g_strjoinv(", ", (char **)shards->pdata);
    return fail(error, ERROR_UNUSABLE,
                "nothing to judge yet: the build of %.*s has %" G_GINT64_FORMAT
                " of %" G_GINT64_FORMAT " shards (%s); 'check --wait SECONDS' waits for the rest",
                SHOWN_COMMIT(build->commit), build->shards_received, build->shards_expected, names);
}
