#include "lib/history/profiles.h"

#include "lib/base/error.h"
#include "lib/base/system.h"
#include "lib/history/measurements.h"
#include "lib/input/profile/profile_file.h"
#include "lib/match/match.h"
#include "lib/profile/measurement.h"
#include "lib/store/index_steps.h"
#include "lib/store/profiles.h"
#include "lib/store/sets.h"

bool profile_match_build(struct session *session, struct profile *profile,
                         const struct build *build, const GPtrArray *earlier, GError **error)
{
    g_autoptr(facts_t) facts = facts_new();
    store_load_set(session, build->set_id, facts);
    g_autoptr(GPtrArray) kernels = facts_list(facts, RECORD_KERNEL);
    return profile_match(profile, kernels, earlier, error);
}

bool profile_of_build(struct session *session, const struct build *build, struct profile **profile,
                      GError **error)
{
    *profile = NULL;
    if (!build || !store_has_profile(session, build->id))
        return true;
    g_autoptr(profile_t) loaded = profile_new();
    g_autoptr(GPtrArray) texts = store_load_profiles(session, build->id, &loaded->stored_at);
    for (guint i = 0; i < texts->len; i++)
        if (!profile_add_text(loaded, texts->pdata[i], "the stored profile", error))
            return false;
    if (!profile_match_build(session, loaded, build, NULL, error))
        return false;
    loaded->commit = profile_text(loaded, build->commit);
    *profile = g_steal_pointer(&loaded);
    return true;
}

static bool mentions_any(const struct profile *profile, const GPtrArray *kernels)
{
    for (guint i = 0; i < kernels->len; i++)
        if (profile_find(profile, kernels->pdata[i]) ||
            profile_is_unsure(profile, kernels->pdata[i]))
            return true;
    return false;
}

static void follow_to_set(struct profile_trail *trail, struct session *session, int64_t set_id,
                          const struct policy *policy)
{
    g_autoptr(facts_t) removed = facts_new();
    g_autoptr(facts_t) added = facts_new();
    store_load_difference(session, trail->set_id, set_id, removed, added);
    trail->set_id = set_id;
    g_autoptr(GPtrArray) before = facts_list(removed, RECORD_KERNEL);
    g_autoptr(GPtrArray) after = facts_list(added, RECORD_KERNEL);
    if (!mentions_any(trail->profile, before))
        return;
    g_autoptr(GArray) matches = match_records(before, after, policy);
    match_carry_profile(matches, trail->profile);
}

bool profile_trail_move(struct profile_trail *trail, struct session *session,
                        const struct build *build, const struct policy *policy, GError **error)
{
    if (!build || !store_variant_has_profile(session, build->project_id, build->variant)) {
        profile_trail_clear(trail);
        return true;
    }
    g_autoptr(GArray) ids = store_builds_since_profile(session, build->id, trail->build_id);
    int64_t first_id = ids->len ? g_array_index(ids, int64_t, 0) : 0;
    if (first_id != trail->build_id) {
        profile_trail_clear(trail);
        g_autoptr(build_t) first = store_load_build(session, first_id);
        if (!profile_of_build(session, first, &trail->profile, error))
            return false;
        trail->set_id = first ? first->set_id : 0;
    }
    trail->build_id = build->id;
    for (guint i = 1; trail->profile && i < ids->len; i++) {
        g_autoptr(build_t) next = store_load_build(session, g_array_index(ids, int64_t, i));
        trail->profile->builds_behind++;
        /* A kernel that an unfinished build lacks would lose its way there. */
        if (next && next->status == BUILD_COMPLETE)
            follow_to_set(trail, session, next->set_id, policy);
    }
    return true;
}

void profile_trail_clear(struct profile_trail *trail)
{
    profile_free(trail->profile);
    *trail = (struct profile_trail){0};
}

bool profile_for_build(struct session *session, const struct build *build,
                       const struct policy *policy, struct profile **profile, GError **error)
{
    g_auto(profile_trail_t) trail = {0};
    bool done = profile_trail_move(&trail, session, build, policy, error);
    *profile = g_steal_pointer(&trail.profile);
    return done;
}

bool profile_store(struct session *session, const struct build *build, const char *shard,
                   struct profile *profile, GError **error)
{
    if (!profile_match_build(session, profile, build, NULL, error) ||
        !measurements_require_code(profile, build, error))
        return false;
    if (build->status == BUILD_COMPLETE && !profile->matched_ns && !profile->unsure_ns)
        return fail(error, ERROR_UNUSABLE,
                    "none of the profile's kernels, such as %.100s, is in the build of %.12s. "
                    "Check that it was taken of this project's code",
                    ((const struct observation *)profile->observations->pdata[0])->name,
                    build->commit);
    g_autofree char *text = profile_format(profile);
    profile->commit = profile_text(profile, build->commit);
    profile->stored_at = time_now();
    g_autofree char *row =
        profile_measurement(profile) ? measurements_row_name(profile, shard) : g_strdup(shard);
    if (store_put_profile(session, build->id, row, text, profile->stored_at)) {
        measurements_publish(session, build, row, profile);
        /* Every later verdict may change, on branches that forked later too. */
        store_rewind_indexes(session, build->id);
        store_delete_short_indexes(session, build->project_id, build->variant);
    }
    return true;
}
