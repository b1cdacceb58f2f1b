#include "lib/history/acceptance.h"

#include "lib/history/regression_rules.h"
#include "lib/history/same_change.h"
#include "lib/kernel/name.h"
#include "lib/store/ids.h"
#include "lib/store/lineup.h"

#include <string.h>

#define ACCEPTED "accepted: "

struct acceptances {
    struct acceptance_request request;
    struct change_tracker *tracker;
    /* The ids of the builds up to the baseline and up to the build; NULL until needed. */
    GArray *baseline_line;
    GArray *own_line;
};

/* Where a triaged change stands to the two builds that are compared. */
enum place {
    PLACE_UNRELATED, /* in another line of builds */
    PLACE_MOVED,     /* there, and the build makes the same change */
    PLACE_BETWEEN,   /* after the baseline */
    PLACE_EARLIER,   /* the baseline has it too */
    PLACE_FIXED,
};

/* What was triaged of the kernel of one change. */
struct candidates {
    const struct change *change;
    struct assessor *assessor;
    struct facts *memory;
    GArray *triages;
    enum place *places; /* one for each triage */
};

static void candidates_clear(struct candidates *candidates)
{
    g_free(candidates->places);
    g_array_unref(candidates->triages);
    facts_free(candidates->memory);
}

typedef struct candidates candidates_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(candidates_t, candidates_clear)

static const struct triage *triage_at(const struct candidates *candidates, size_t index)
{
    return &g_array_index(candidates->triages, struct triage, index);
}

struct acceptances *acceptances_open(const struct acceptance_request *request)
{
    if (!store_has_triages(request->session, request->build))
        return NULL;
    struct acceptances *acceptances = g_new0(struct acceptances, 1);
    acceptances->request = *request;
    acceptances->tracker =
        change_tracker_new(request->session, request->build, request->fresh_versions,
                           request->baseline, request->assessor);
    return acceptances;
}

void acceptances_close(struct acceptances *acceptances)
{
    g_clear_pointer(&acceptances->baseline_line, g_array_unref);
    g_clear_pointer(&acceptances->own_line, g_array_unref);
    change_tracker_free(acceptances->tracker);
    g_free(acceptances);
}

static bool has_any(const GArray *line, const GArray *build_ids)
{
    for (size_t i = 0; i < build_ids->len; i++)
        if (ids_contain(line, ids_at(build_ids, i)))
            return true;
    return false;
}

static enum place place_of(struct acceptances *acceptances, const struct triage *triage,
                           const struct match *match)
{
    const struct acceptance_request *request = &acceptances->request;
    struct session *session = request->session;
    if (!acceptances->own_line) {
        acceptances->own_line = store_builds_up_to(session, request->line_end_id);
        acceptances->baseline_line =
            store_builds_up_to(session, request->baseline ? request->baseline->id : 0);
    }
    g_autoptr(GArray) build_ids = store_triage_landings(session, triage->id);
    ids_add(build_ids, triage->build_id);
    bool is_earlier = has_any(acceptances->baseline_line, build_ids);
    if (!is_earlier && !has_any(acceptances->own_line, build_ids))
        return is_same_change(acceptances->tracker, triage, match) ? PLACE_MOVED : PLACE_UNRELATED;
    g_autoptr(GArray) fix_ids = store_triage_fixes(session, triage->id);
    return has_any(acceptances->own_line, fix_ids) ? PLACE_FIXED
           : is_earlier                            ? PLACE_EARLIER
                                                   : PLACE_BETWEEN;
}

static struct candidates find_candidates(struct acceptances *acceptances,
                                         const struct change *change)
{
    const struct acceptance_request *request = &acceptances->request;
    const struct record *before = change->match.before;
    struct candidates found = {change, request->assessor, facts_new()};
    found.triages =
        store_triages_of(request->session, request->build, change->match.after,
                         before && before->name ? before->name->key : NULL, found.memory);
    found.places = g_new0(enum place, found.triages->len + 1);
    for (size_t i = 0; i < found.triages->len; i++)
        found.places[i] = place_of(acceptances, triage_at(&found, i), &change->match);
    return found;
}

static enum verdict severity_of(const struct triage *triage)
{
    return triage->failing ? VERDICT_FAIL : VERDICT_WARN;
}

/* Whether the step between two earlier records of the kernel has a part in the finding. */
static bool adds_to(const struct candidates *candidates, struct worsening step,
                    const struct finding *finding)
{
    return worsening_adds_to(&step, candidates->change->match.after, finding, candidates->assessor);
}

/* A finding may come from several steps since the baseline, and each must be accepted. */
static bool are_earlier_steps_accepted(const struct candidates *candidates,
                                       const struct triage *last, const struct finding *finding)
{
    const struct record *baseline = candidates->change->match.before;
    for (size_t steps = 0; last && steps < candidates->triages->len; steps++) {
        const struct record *start = last->before.record;
        if (!start ||
            !adds_to(candidates, (struct worsening){baseline, start, VERDICT_FAIL}, finding))
            return true;
        const struct triage *earlier = NULL;
        for (size_t i = 0; i < candidates->triages->len; i++) {
            const struct triage *other = triage_at(candidates, i);
            if (other != last && other->accepted && other->build_time <= last->build_time &&
                (candidates->places[i] == PLACE_BETWEEN ||
                 (candidates->places[i] < PLACE_BETWEEN &&
                  g_strcmp0(other->branch, last->branch) == 0)) &&
                !adds_to(candidates,
                         (struct worsening){other->after.record, start, severity_of(other)},
                         finding) &&
                (!earlier || other->build_time < earlier->build_time))
                earlier = other;
        }
        last = earlier;
    }
    return false;
}

static bool broke_budget(const struct candidates *candidates, const struct triage *triage,
                         enum metric metric)
{
    g_autofree char *today = judge_today();
    g_autoptr(GArray) findings =
        judge_pair(candidates->assessor, today, NULL, triage->after.record);
    for (size_t i = 0; i < findings->len; i++) {
        const struct finding *finding = finding_at(findings, i);
        if (finding_is_of(finding, RULE_BUDGET) && finding_is_regression(finding) &&
            finding->metric == metric)
            return true;
    }
    return false;
}

/* Whether whoever triaged that change saw all that this finding says. */
static bool covers(const struct candidates *candidates, size_t index, const struct finding *finding)
{
    const struct triage *triage = triage_at(candidates, index);
    enum place place = candidates->places[index];
    const struct change *change = candidates->change;
    if (place == PLACE_UNRELATED || place == PLACE_FIXED ||
        (finding->severity == VERDICT_FAIL && !triage->failing) ||
        record_is_worse(candidates->assessor, triage->after.record, change->match.after,
                        severity_of(triage)))
        return false;
    /* Only a budget goes on failing once the baseline has the change too. */
    if (finding_is_of(finding, RULE_BUDGET))
        return broke_budget(candidates, triage, finding->metric);
    if (finding_is_of(finding, RULE_TIME) &&
        (triage->time_ratio == UNKNOWN ||
         time_ratio_exceeds(change_time_ratio(change), triage->time_ratio)))
        return false;
    return place != PLACE_EARLIER && are_earlier_steps_accepted(candidates, triage, finding);
}

static void accept_finding(const struct candidates *candidates, struct finding *finding)
{
    const struct triage *decision = NULL, *outgrown = NULL;
    for (size_t i = 0; i < candidates->triages->len && !decision; i++) {
        const struct triage *triage = triage_at(candidates, i);
        if (covers(candidates, i, finding))
            decision = triage;
        else if (triage->accepted && candidates->places[i] == PLACE_BETWEEN)
            outgrown = triage;
    }
    const struct triage *quoted = decision ? decision : outgrown;
    if (!quoted || !quoted->accepted)
        return;
    g_autofree char *note = g_strdelimit(g_strdup(quoted->note ? quoted->note : ""), "\t\r\n", ' ');
    finding_remark(finding, decision ? ACCEPTED "%s" : "only part of this was " ACCEPTED "%s",
                   note);
    if (decision)
        finding->severity = VERDICT_WARN;
}

bool finding_is_accepted(const struct finding *finding)
{
    return finding->severity == VERDICT_WARN && strstr(finding->message, " [" ACCEPTED);
}

void acceptances_apply(struct acceptances *acceptances, struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->changes->len; i++) {
        const struct change *change = &g_array_index(comparison->changes, struct change, i);
        if (!change->match.after || !regression_cause(change->findings, 0))
            continue;
        g_auto(candidates_t) candidates = find_candidates(acceptances, change);
        for (size_t k = 0; k < change->findings->len; k++)
            if (finding_is_regression(finding_at(change->findings, k)))
                accept_finding(&candidates, finding_at(change->findings, k));
    }
    for (size_t i = 0; i < comparison->findings->len; i++) {
        struct finding *finding = finding_at(comparison->findings, i);
        if (!finding->diagnostic || !finding_is_regression(finding))
            continue;
        struct change change = {.match = {.after = finding->diagnostic}};
        g_auto(candidates_t) candidates = find_candidates(acceptances, &change);
        accept_finding(&candidates, finding);
    }
    comparison_conclude(comparison);
}

int64_t acceptances_find_moved(struct acceptances *acceptances, const struct change *change,
                               const struct finding *cause)
{
    g_auto(candidates_t) candidates = find_candidates(acceptances, change);
    for (size_t i = 0; i < candidates.triages->len; i++)
        if (candidates.places[i] == PLACE_MOVED && covers(&candidates, i, cause))
            return triage_at(&candidates, i)->id;
    return 0;
}
