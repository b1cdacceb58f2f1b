#include "lib/history/regression_step.h"

#include "lib/base/hash.h"
#include "lib/history/acceptance.h"
#include "lib/history/regression_rules.h"
#include "lib/history/stored_verdict.h"
#include "lib/history/totals.h"
#include "lib/kernel/gap.h"
#include "lib/kernel/name.h"
#include "lib/kernel/packed_code.h"
#include "lib/store/ids.h"
#include "lib/store/regressions.h"
#include "lib/store/rows.h"
#include "lib/store/sets.h"
#include "lib/store/triage.h"
#include "lib/verdict/build_rules.h"
#include "lib/verdict/diagnostic_rules.h"
#include "lib/verdict/gap_rules.h"

/* What the new build says of an earlier regression. */
struct outcome {
    enum regression_state state;
    int64_t record_id; /* the record that still has it, or 0 */
};

struct stepper {
    struct session *session;
    int64_t index_id;
    int64_t position;
    int64_t previous_set_id;
    struct assessor *assessor;
    const struct stored_verdict *verdict;
    GHashTable *outcomes; /* from a regression's id to its struct outcome */
    /* What continues a regression does not begin a second one: the ids of such diagnostics, and
     * from the id of a new record to such budgets. */
    GHashTable *listed_diagnostics;
    GHashTable *listed_budgets;
    /* From the id of a diagnostic's regression to its state should the diagnostic be gone, where
     * that does not mean fixed. */
    GHashTable *state_if_diagnostic_absent;
    GHashTable *timed_changes;       /* by the id of the new record */
    struct acceptances *acceptances; /* or NULL */
};

/* A kernel can become several, and its regression lasts if it does in any of them. */
static void note_outcome(struct stepper *stepper, int64_t regression_id, struct outcome outcome)
{
    const struct outcome *noted = g_hash_table_lookup(stepper->outcomes, ID_KEY(regression_id));
    if (!noted || outcome.state < noted->state)
        g_hash_table_insert(stepper->outcomes, ID_KEY(regression_id),
                            g_memdup2(&outcome, sizeof outcome));
}

/* What a build lacks may only be missing from its log, or lie in code that was not read. */
static struct outcome outcome_of_absence(const struct stepper *stepper, const struct record *absent,
                                         enum regression_state state)
{
    const struct stored_verdict *verdict = stepper->verdict;
    return (struct outcome){
        kernel_is_unseen(verdict->before, verdict->after, absent) ? REGRESSION_UNSEEN : state};
}

/* Figures say nothing of time. It is fixed by the old code, or by measurements that undo it. */
static bool slowdown_persists(struct stepper *stepper, const struct regression *regression,
                              const struct worsening *worsening, const struct record *later)
{
    if (code_change_between(worsening->before, later) == CODE_SAME &&
        code_change_between(worsening->before, worsening->after) == CODE_CHANGED)
        return false;
    const struct change *timed = g_hash_table_lookup(stepper->timed_changes, ID_KEY(later->id));
    if (!timed)
        return true;
    store_add_time_ratio(stepper->session, stepper->index_id, regression->id, stepper->position,
                         change_time_ratio(timed));
    g_autoptr(GArray) ratios = store_time_ratios(stepper->session, regression->id);
    double product = 1;
    for (size_t i = 0; i < ratios->len; i++)
        product *= (double)ids_at(ratios, i) / TIME_RATIO_ONE;
    return time_ratio_exceeds(product, 1);
}

static uint32_t listed_budgets_of(const struct stepper *stepper, const struct record *record)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(stepper->listed_budgets, ID_KEY(record->id)));
}

static void follow_worsening(struct stepper *stepper, const struct regression *regression,
                             const struct record *regressed, const struct match *match)
{
    g_autoptr(facts_t) facts = facts_new();
    struct worsening worsening = {
        store_load_record(stepper->session, regression->before_record_id, facts), regressed,
        regression->failing ? VERDICT_FAIL : VERDICT_WARN};
    /* Another configuration under the same name may be the one that regressed. */
    if (match->before && !regression_is_of_time(regression) &&
        !worsening_persists(&worsening, match->before, stepper->assessor, NULL) &&
        store_set_has_twin(stepper->session, stepper->previous_set_id, match->before->id))
        return;
    if (!match->after) {
        note_outcome(stepper, regression->id,
                     outcome_of_absence(stepper, match->before, REGRESSION_REMOVED));
        return;
    }
    uint32_t budgets = listed_budgets_of(stepper, match->after);
    bool persists = regression_is_of_time(regression)
                        ? slowdown_persists(stepper, regression, &worsening, match->after)
                        : worsening_persists(&worsening, match->after, stepper->assessor, &budgets);
    g_hash_table_insert(stepper->listed_budgets, ID_KEY(match->after->id),
                        GUINT_TO_POINTER(budgets));
    note_outcome(stepper, regression->id,
                 persists ? (struct outcome){REGRESSION_LASTING, match->after->id}
                          : (struct outcome){REGRESSION_FIXED});
}

/* What a kernel says of the regression of one of its diagnostics. A binary does not show those. */
static void follow_subject(struct stepper *stepper, const struct regression *regression,
                           const struct match *match)
{
    const struct record *kernel = match->after;
    enum regression_state state = REGRESSION_FIXED;
    if (!kernel)
        state = REGRESSION_REMOVED;
    else if (kernel->tool == TOOL_BINARY || kernel->tool == TOOL_CUOBJDUMP)
        state = REGRESSION_UNSEEN;
    if (regression->state != REGRESSION_LASTING)
        note_outcome(stepper, regression->id,
                     outcome_of_absence(stepper, kernel ? kernel : match->before, state));
    else if (state != REGRESSION_FIXED)
        g_hash_table_insert(stepper->state_if_diagnostic_absent, ID_KEY(regression->id),
                            GINT_TO_POINTER(state));
}

static void follow_match(struct stepper *stepper, const struct match *match)
{
    const struct record *subject = match->before ? match->before : match->after;
    g_autoptr(GArray) regressions =
        store_regressions_of(stepper->session, stepper->index_id, subject->id);
    for (size_t i = 0; i < regressions->len; i++) {
        const struct regression *regression = regression_at(regressions, i);
        /* A kernel that appears can only take up a regression whose kernel was missing. */
        if (!match->before && regression->state == REGRESSION_LASTING)
            continue;
        g_autoptr(facts_t) facts = facts_new();
        const struct record *regressed =
            store_load_record(stepper->session, regression->after_record_id, facts);
        if (regressed && regressed->kind == subject->kind)
            follow_worsening(stepper, regression, regressed, match);
        else if (regressed && regressed->kind == RECORD_DIAGNOSTIC)
            follow_subject(stepper, regression, match);
    }
}

static void follow_records(struct stepper *stepper, enum record_kind kind)
{
    g_autoptr(GPtrArray) before = facts_list(stepper->verdict->before, kind);
    g_autoptr(GPtrArray) after = facts_list(stepper->verdict->after, kind);
    g_autoptr(GArray) matches = match_records(before, after, assessor_policy(stepper->assessor));
    for (size_t i = 0; i < matches->len; i++) {
        const struct match *match = &g_array_index(matches, struct match, i);
        if (!match->before || !match->after || record_compare(match->before, match->after) != 0 ||
            ids_contain(stepper->verdict->sighting_ids, match->before->id) ||
            g_hash_table_contains(stepper->timed_changes, ID_KEY(match->after->id)))
            follow_match(stepper, match);
    }
}

/* The same for one complaint about one kernel, whatever its parameters and line. */
static char *complaint_of(const struct record *diagnostic)
{
    return diagnostic_identity(diagnostic, diagnostic->name ? diagnostic->name->short_name : "");
}

/* `repeat` makes the same complaint in the new build, or is NULL. */
static void follow_diagnostic(struct stepper *stepper, const struct record *diagnostic,
                              const struct record *repeat)
{
    g_autofree char *kind = diagnostic_identity(diagnostic, "");
    g_autoptr(GArray) regressions =
        store_regressions_of(stepper->session, stepper->index_id, diagnostic->id);
    for (size_t i = 0; i < regressions->len; i++) {
        const struct regression *regression = regression_at(regressions, i);
        g_autoptr(facts_t) facts = facts_new();
        const struct record *first =
            store_load_record(stepper->session, regression->after_record_id, facts);
        g_autofree char *its_kind =
            first && first->kind == RECORD_DIAGNOSTIC ? diagnostic_identity(first, "") : NULL;
        if (g_strcmp0(kind, its_kind) != 0)
            continue;
        if (repeat)
            g_hash_table_add(stepper->listed_diagnostics, ID_KEY(repeat->id));
        int if_absent = GPOINTER_TO_INT(
            g_hash_table_lookup(stepper->state_if_diagnostic_absent, ID_KEY(regression->id)));
        note_outcome(stepper, regression->id,
                     repeat ? (struct outcome){REGRESSION_LASTING, repeat->id}
                            : outcome_of_absence(stepper, diagnostic,
                                                 if_absent ? if_absent : REGRESSION_FIXED));
    }
}

static void follow_diagnostics(struct stepper *stepper)
{
    const struct facts *before = stepper->verdict->before, *after = stepper->verdict->after;
    g_autoptr(GHashTable) repeats = hash_table_of_text(g_free, NULL);
    for (size_t i = 0; i < facts_count(after, RECORD_DIAGNOSTIC); i++) {
        struct record *diagnostic = facts_at(after, RECORD_DIAGNOSTIC, i);
        g_hash_table_insert(repeats, complaint_of(diagnostic), diagnostic);
        follow_diagnostic(stepper, diagnostic, diagnostic);
    }
    for (size_t i = 0; i < facts_count(before, RECORD_DIAGNOSTIC); i++) {
        const struct record *diagnostic = facts_at(before, RECORD_DIAGNOSTIC, i);
        g_autofree char *complaint = complaint_of(diagnostic);
        follow_diagnostic(stepper, diagnostic, g_hash_table_lookup(repeats, complaint));
    }
}

/* A build that shows all confirms that what the one before it could not show is gone. */
static void settle_unseen(struct stepper *stepper)
{
    const struct facts *before = stepper->verdict->before;
    if (!build_is_unfinished(before) && !facts_count_gaps(before, GAP_UNREAD))
        return;
    g_autoptr(GArray) unseen = store_unseen_regressions(stepper->session, stepper->index_id);
    for (size_t i = 0; i < unseen->len; i++) {
        const struct regression *regression = regression_at(unseen, i);
        g_autoptr(facts_t) facts = facts_new();
        const struct record *last =
            store_load_record(stepper->session, regression->tracked_record_id, facts);
        if (last && !g_hash_table_contains(stepper->outcomes, ID_KEY(regression->id)) &&
            !kernel_is_unseen(NULL, stepper->verdict->after, last))
            note_outcome(stepper, regression->id, (struct outcome){REGRESSION_REMOVED});
    }
}

static void store_outcome(void *regression_id, void *noted, void *data)
{
    const struct stepper *stepper = data;
    const struct outcome *outcome = noted;
    store_update_regression(stepper->session, (int64_t)GPOINTER_TO_SIZE(regression_id),
                            stepper->position, outcome->state, outcome->record_id);
}

static void add_regression(struct stepper *stepper, const struct finding *cause,
                           const struct change *change)
{
    const struct record *before = change->match.before, *after = change->match.after;
    int64_t id =
        store_add_regression(stepper->session, stepper->index_id,
                             &(struct regression){.introduced = stepper->position,
                                                  .failing = cause->severity == VERDICT_FAIL,
                                                  .rule = (char *)cause->rule,
                                                  .message = cause->message,
                                                  .before_record_id = before ? before->id : 0,
                                                  .after_record_id = after->id});
    if (change_time_ratio(change) != UNKNOWN)
        store_add_time_ratio(stepper->session, stepper->index_id, id, stepper->position,
                             change_time_ratio(change));
    int64_t triage_id =
        stepper->acceptances ? acceptances_find_moved(stepper->acceptances, change, cause) : 0;
    if (triage_id)
        store_land_triage(stepper->session, id, triage_id);
}

static void add_new_regressions(struct stepper *stepper)
{
    const struct comparison *comparison = stepper->verdict->comparison;
    for (size_t i = 0; i < comparison->findings->len; i++) {
        const struct finding *finding = finding_at(comparison->findings, i);
        if (finding->diagnostic && finding_is_regression(finding) &&
            !g_hash_table_contains(stepper->listed_diagnostics, ID_KEY(finding->diagnostic->id)))
            add_regression(stepper, finding,
                           &(struct change){.match = {.after = finding->diagnostic}});
    }
    for (size_t i = 0; i < comparison->changes->len; i++) {
        const struct change *change = &g_array_index(comparison->changes, struct change, i);
        if (!change->match.after)
            continue;
        const struct finding *cause =
            change_cause(change, listed_budgets_of(stepper, change->match.after));
        if (cause)
            add_regression(stepper, cause, change);
    }
}

/* `skipped_ids` may be NULL. */
static void count_kernels(struct step *step, struct assessor *assessor, const struct facts *facts,
                          const GArray *skipped_ids, int sign)
{
    for (size_t i = 0; i < facts_count(facts, RECORD_KERNEL); i++) {
        const struct record *kernel = facts_at(facts, RECORD_KERNEL, i);
        if (!skipped_ids || !ids_contain(skipped_ids, kernel->id))
            totals_count(step, assessor, kernel, sign);
    }
}

static GHashTable *collect_timed_changes(const struct comparison *comparison)
{
    GHashTable *timed = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < comparison->changes->len; i++) {
        struct change *change = &g_array_index(comparison->changes, struct change, i);
        if (change->match.after && change_time_ratio(change) != UNKNOWN)
            g_hash_table_insert(timed, ID_KEY(change->match.after->id), change);
    }
    return timed;
}

static void update_regressions(const struct index_writer *writer, int64_t position,
                               const struct build *previous, const struct build *build,
                               const struct stored_verdict *verdict)
{
    struct assessor *assessor = verdict->comparison->assessor;
    g_autoptr(GHashTable) outcomes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) listed_diagnostics = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) listed_budgets = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) state_if_diagnostic_absent = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) timed_changes = collect_timed_changes(verdict->comparison);
    g_autoptr(acceptances_t) acceptances =
        verdict->comparison->verdict == VERDICT_PASS
            ? NULL
            : acceptances_open(&(struct acceptance_request){writer->session, build, previous,
                                                            build->id, assessor});
    struct stepper stepper = {.session = writer->session,
                              .index_id = writer->index_id,
                              .position = position,
                              .previous_set_id = previous->set_id,
                              .assessor = assessor,
                              .verdict = verdict,
                              .outcomes = outcomes,
                              .listed_diagnostics = listed_diagnostics,
                              .listed_budgets = listed_budgets,
                              .state_if_diagnostic_absent = state_if_diagnostic_absent,
                              .timed_changes = timed_changes,
                              .acceptances = acceptances};
    follow_records(&stepper, RECORD_KERNEL);
    follow_records(&stepper, RECORD_FUNCTION);
    follow_diagnostics(&stepper);
    settle_unseen(&stepper);
    g_hash_table_foreach(outcomes, store_outcome, &stepper);
    add_new_regressions(&stepper);
}

void regression_index_add_step(struct index_writer *writer, const struct build *previous,
                               const struct build *build)
{
    struct session *session = writer->session;
    struct assessor *assessor = writer->assessor;
    g_auto(step_t) step = store_load_step(session, writer->index_id, INT64_MAX);
    step.position++;
    step.build_id = build->id;
    if (!previous) {
        g_autoptr(facts_t) facts = facts_new();
        store_load_set(session, build->set_id, facts);
        count_kernels(&step, assessor, facts, NULL, 1);
        store_add_step(session, writer->index_id, &step);
        return;
    }
    g_autoptr(stored_verdict_t) verdict = stored_verdict_new(&(struct stored_request){
        session, build, previous, assessor_policy(assessor), .extent = EXTENT_CHANGES,
        .trail = writer->trail, .timeline = writer->timeline});
    count_kernels(&step, assessor, verdict->before, verdict->sighting_ids, -1);
    count_kernels(&step, assessor, verdict->after, NULL, 1);
    store_add_step(session, writer->index_id, &step);
    update_regressions(writer, step.position, previous, build, verdict);
    store_apply_triage(session, writer->index_id, build->id);
}
