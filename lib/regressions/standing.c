#include "lib/regressions/standing.h"

#include "lib/history/profiles.h"
#include "lib/history/regression_rules.h"
#include "lib/store/lineup.h"
#include "lib/store/rows.h"
#include "lib/store/sets.h"

struct standings {
    struct session *session;
    const struct regression_index *index;
    /* Of the newest build; NULL until a regression needs them. */
    GArray *members;
    struct profile *profile;
    struct assessor *assessor;
};

struct standings *standings_open(struct session *session, const struct regression_index *index)
{
    return g_memdup2(&(struct standings){session, index}, sizeof(struct standings));
}

void standings_close(struct standings *standings)
{
    g_clear_pointer(&standings->assessor, assessor_free);
    g_clear_pointer(&standings->profile, profile_free);
    g_clear_pointer(&standings->members, g_array_unref);
    g_free(standings);
}

static void read_newest_build(struct standings *standings)
{
    if (standings->members)
        return;
    const struct regression_index *index = standings->index;
    const struct build *head = index->history->complete_head;
    standings->members = store_set_members(standings->session, head->set_id);
    standings->assessor = assessor_new(index->policy, NULL);
    profile_for_build(standings->session, head, index->policy, &standings->profile, NULL);
    assessor_use_profile(standings->assessor, standings->profile);
}

/* The index knows the kernel's latest name. A branch that forked earlier may have its first. */
static const struct record *find_now(struct standings *standings, const struct culprit *culprit,
                                     struct facts *memory)
{
    struct session *session = standings->session;
    g_autoptr(facts_t) facts = facts_new();
    const struct record *names[] = {
        store_load_record(session, culprit->regression->tracked_record_id, facts), culprit->after};
    const struct record *now = NULL;
    read_newest_build(standings);
    for (size_t i = 0; i < G_N_ELEMENTS(names) && names[i] && !now; i++)
        now = store_load_counterpart(session, standings->index->history->project_id,
                                     standings->members, names[i], memory);
    return now;
}

static bool stays_for_another_arch(struct standings *standings, const struct regression *regression)
{
    g_autoptr(facts_t) facts = facts_new();
    g_autoptr(facts_t) namesakes = facts_new();
    const struct record *last =
        store_load_record(standings->session, regression->tracked_record_id, facts);
    if (!last || last->kind == RECORD_DIAGNOSTIC)
        return false;
    read_newest_build(standings);
    store_load_namesakes(standings->session, standings->index->history->project_id,
                         standings->members, last, namesakes);
    for (size_t i = 0; i < facts_count(namesakes, last->kind); i++)
        if (g_strcmp0(facts_at(namesakes, last->kind, i)->arch, last->arch) != 0)
            return true;
    return false;
}

/* The index's message was made with all of the build at hand, so it holds while it can. */
static void set_now(struct standings *standings, struct culprit *culprit, const struct record *now,
                    struct facts *memory)
{
    if (now && now->id == culprit->after->id) {
        culprit->now = now;
        culprit->advice = culprit->message;
    } else {
        culprit_set_now(culprit, now, standings->assessor, memory);
    }
}

struct culprit standing_of(struct standings *standings, const struct regression *regression,
                           struct facts *memory)
{
    struct culprit culprit =
        culprit_of_regression(standings->session, standings->index->id, regression, memory);
    if (culprit.removed)
        culprit.arch_dropped = stays_for_another_arch(standings, regression);
    else if (!culprit.ended_id && culprit.after && culprit.after->kind != RECORD_DIAGNOSTIC)
        set_now(standings, &culprit, find_now(standings, &culprit, memory), memory);
    return culprit;
}

/* What the trunk has fixed since may last on the branch, and the other way round. */
static bool lasts_on_branch(struct standings *standings, struct culprit *culprit,
                            struct facts *memory)
{
    if (culprit->after->kind == RECORD_DIAGNOSTIC)
        return !culprit->ended_id;
    const struct record *now = find_now(standings, culprit, memory);
    struct worsening worsening = {culprit->before, culprit->after, culprit->severity};
    if (!now || (now->id != culprit->after->id && !regression_is_of_time(culprit->regression) &&
                 !worsening_persists(&worsening, now, standings->assessor, NULL)))
        return false;
    culprit->ended_id = culprit->removed = 0;
    set_now(standings, culprit, now, memory);
    return true;
}

GArray *standings_inherited(struct standings *standings, const struct regression_index *trunk,
                            const char *arch, struct facts *memory)
{
    struct session *session = standings->session;
    int64_t fork_id = store_step_build(session, standings->index->id, 1);
    GArray *regressions = store_regressions_open_at(
        session, trunk->id, store_step_position(session, trunk->id, fork_id), arch);
    facts_own(memory, regressions, (GDestroyNotify)g_array_unref);
    GArray *culprits = g_array_new(false, false, sizeof(struct culprit));
    for (size_t i = 0; i < regressions->len; i++) {
        struct culprit culprit =
            culprit_of_regression(session, trunk->id, regression_at(regressions, i), memory);
        culprit.inherited_from = trunk->history->branch;
        if (culprit.after && lasts_on_branch(standings, &culprit, memory))
            g_array_append_val(culprits, culprit);
    }
    return culprits;
}
