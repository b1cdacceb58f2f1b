#include "lib/history/regression_step.h"

#include "lib/base/hash.h"
#include "lib/history/totals.h"
#include "lib/kernel/diagnostic.h"
#include "lib/kernel/name.h"
#include "lib/report/build_json.h"
#include "lib/store/ids.h"
#include "lib/store/regressions.h"
#include "lib/store/rows.h"
#include "lib/store/sets.h"
#include "lib/verdict/judge.h"

#include <string.h>

enum verdict ledger_judge_pair(struct assessor *assessor, const struct record *before,
                               const struct record *after, char **message)
{
    g_autoptr(GArray) findings = compare_pair(assessor, before, after);
    const struct finding *worst = NULL;
    for (size_t i = 0; i < findings->len; i++)
        if (!worst || g_array_index(findings, struct finding, i).severity > worst->severity)
            worst = &g_array_index(findings, struct finding, i);
    if (message)
        *message = worst ? g_strdup(worst->message) : NULL;
    return worst ? worst->severity : VERDICT_PASS;
}

struct stepper {
    struct session *session;
    int64_t ledger_id;
    int64_t position;
    struct assessor *assessor;
    GHashTable *over_budget; /* ids of the new records that are */
    GHashTable *outcomes;    /* id of a touched regression to the record that still has it, or 0 */
    GHashTable *continued;   /* ids of the new records that still have a budget's regression */
};

/* A regression lasts until the kernel is no longer worse than it was before it. */
static void follow_regression(struct stepper *stepper, const struct regression *regression,
                              const struct match *match)
{
    g_autoptr(facts_t) old = facts_new();
    g_autoptr(facts_t) regressed = facts_new();
    const struct record *before =
        store_load_record(stepper->session, regression->before_record_id, old);
    const struct record *after =
        store_load_record(stepper->session, regression->after_record_id, regressed);
    if (!after || after->kind != match->before->kind)
        return;
    enum verdict level = regression->failing ? VERDICT_FAIL : VERDICT_WARN;
    bool by_numbers = ledger_judge_pair(stepper->assessor, before, after, NULL) >= level;
    /* Another configuration under the same name may be the one that regressed. */
    if (by_numbers && ledger_judge_pair(stepper->assessor, before, match->before, NULL) < level &&
        !match->before->ambiguous)
        return;
    const struct record *now = match->after;
    bool lasts =
        now && (now->ambiguous ||
                (by_numbers ? ledger_judge_pair(stepper->assessor, before, now, NULL) >= level
                            : record_compare(match->before, now) == 0 ||
                                  g_hash_table_contains(stepper->over_budget, ID_KEY(now->id))));
    if (lasts && g_hash_table_contains(stepper->over_budget, ID_KEY(now->id)))
        g_hash_table_add(stepper->continued, ID_KEY(now->id));
    if (!g_hash_table_lookup(stepper->outcomes, ID_KEY(regression->id)))
        g_hash_table_insert(stepper->outcomes, ID_KEY(regression->id), ID_KEY(lasts ? now->id : 0));
}

static void follow_regressions(struct stepper *stepper, const struct facts *removed,
                               const struct facts *added, enum record_kind kind)
{
    g_autoptr(GPtrArray) before = facts_list(removed, kind);
    g_autoptr(GPtrArray) after = facts_list(added, kind);
    g_autoptr(GArray) matches = match_records(before, after, assessor_policy(stepper->assessor));
    for (size_t i = 0; i < matches->len; i++) {
        const struct match *match = &g_array_index(matches, struct match, i);
        if (!match->before || (match->after && record_compare(match->before, match->after) == 0))
            continue;
        g_autoptr(GArray) regressions =
            store_regressions_of(stepper->session, stepper->ledger_id, match->before->id);
        for (size_t k = 0; k < regressions->len; k++)
            follow_regression(stepper, &g_array_index(regressions, struct regression, k), match);
    }
}

/* The same complaint about the same kernel, whatever its parameters and line. */
static char *complaint_of(const struct record *diagnostic)
{
    const struct diagnostic_kind *kind = diagnostic_classify(diagnostic->detail->message);
    return g_strconcat(kind ? kind->id : "", " ",
                       diagnostic->name ? diagnostic->name->short_name : "", NULL);
}

static void follow_diagnostics(struct stepper *stepper, const struct facts *removed,
                               const struct facts *added)
{
    g_autoptr(GHashTable) repeated = hash_table_of_text(g_free, NULL);
    for (size_t i = 0; i < facts_count(added, RECORD_DIAGNOSTIC); i++) {
        const struct record *diagnostic = facts_at(added, RECORD_DIAGNOSTIC, i);
        g_hash_table_insert(repeated, complaint_of(diagnostic), ID_KEY(diagnostic->id));
    }
    for (size_t i = 0; i < facts_count(removed, RECORD_DIAGNOSTIC); i++) {
        const struct record *gone = facts_at(removed, RECORD_DIAGNOSTIC, i);
        g_autofree char *complaint = complaint_of(gone);
        g_autoptr(GArray) regressions =
            store_regressions_of(stepper->session, stepper->ledger_id, gone->id);
        for (size_t k = 0; k < regressions->len; k++) {
            const struct regression *regression = &g_array_index(regressions, struct regression, k);
            g_autoptr(facts_t) facts = facts_new();
            const struct record *first =
                store_load_record(stepper->session, regression->after_record_id, facts);
            if (first && first->kind == RECORD_DIAGNOSTIC &&
                diagnostic_classify(first->detail->message) ==
                    diagnostic_classify(gone->detail->message))
                g_hash_table_insert(stepper->outcomes, ID_KEY(regression->id),
                                    g_hash_table_lookup(repeated, complaint));
        }
    }
}

static void add_diagnostics(struct stepper *stepper, const GArray *findings)
{
    for (size_t i = 0; i < findings->len; i++) {
        const struct finding *finding = finding_at(findings, i);
        if (finding->diagnostic && finding->severity != VERDICT_PASS)
            store_add_regression(stepper->session, stepper->ledger_id,
                                 &(struct regression){.introduced = stepper->position,
                                                      .failing = finding->severity == VERDICT_FAIL,
                                                      .after_record_id = finding->diagnostic->id});
    }
}

static void store_outcome(void *regression_key, void *record_key, void *data)
{
    const struct stepper *stepper = data;
    int64_t id = (int64_t)GPOINTER_TO_SIZE(regression_key);
    if (record_key)
        store_move_regression(stepper->session, id, stepper->position,
                              (int64_t)GPOINTER_TO_SIZE(record_key));
    else
        store_end_regression(stepper->session, id, stepper->position);
}

/* The worst severity among the findings of the budget rule, or of the rules on numbers. */
static enum verdict severity_of(const struct change *change, bool of_budget)
{
    enum verdict worst = VERDICT_PASS;
    for (size_t i = 0; i < change->findings->len; i++) {
        const struct finding *finding = &g_array_index(change->findings, struct finding, i);
        bool is_budget = strcmp(finding->rule, rule_info(RULE_BUDGET)->name) == 0;
        bool is_doubt = strcmp(finding->rule, rule_info(RULE_UNKNOWN_GPU)->name) == 0 ||
                        strcmp(finding->rule, rule_info(RULE_AMBIGUOUS)->name) == 0;
        if (is_budget == of_budget && !is_doubt && !finding->waived)
            worst = MAX(worst, finding->severity);
    }
    return worst;
}

static void update_regressions(struct stepper *stepper, const struct comparison *comparison,
                               const struct facts *removed, const struct facts *added)
{
    const GArray *changes = comparison->changes;
    for (size_t i = 0; i < changes->len; i++) {
        const struct change *change = &g_array_index(changes, struct change, i);
        if (change->match.after && severity_of(change, true) != VERDICT_PASS)
            g_hash_table_add(stepper->over_budget, ID_KEY(change->match.after->id));
    }
    follow_regressions(stepper, removed, added, RECORD_KERNEL);
    follow_regressions(stepper, removed, added, RECORD_FUNCTION);
    follow_diagnostics(stepper, removed, added);
    g_hash_table_foreach(stepper->outcomes, store_outcome, stepper);
    add_diagnostics(stepper, comparison->findings);

    for (size_t i = 0; i < changes->len; i++) {
        const struct change *change = &g_array_index(changes, struct change, i);
        const struct match *match = &change->match;
        if (!match->after || (match->before && record_compare(match->before, match->after) == 0))
            continue;
        enum verdict severity = severity_of(change, false);
        if (!g_hash_table_contains(stepper->continued, ID_KEY(match->after->id)))
            severity = MAX(severity, severity_of(change, true));
        if (severity != VERDICT_PASS)
            store_add_regression(
                stepper->session, stepper->ledger_id,
                &(struct regression){.introduced = stepper->position,
                                     .failing = severity == VERDICT_FAIL,
                                     .before_record_id = match->before ? match->before->id : 0,
                                     .after_record_id = match->after->id});
    }
}

void regression_index_add_step(struct session *session, int64_t ledger_id,
                               struct assessor *assessor, const struct build *previous,
                               const struct build *build)
{
    g_autoptr(GArray) last = store_last_steps(session, ledger_id, 1);
    const struct step *last_step = last->len ? &g_array_index(last, struct step, 0) : NULL;
    struct step step = {last_step ? last_step->position + 1 : 1, build->id, STEP_NO_VERDICT};
    g_autoptr(facts_t) removed = facts_new();
    g_autoptr(facts_t) added = facts_new();
    store_load_difference(session, previous ? previous->set_id : 0, build->set_id, removed, added);

    g_autofree char *totals =
        totals_update(last_step ? last_step->totals : NULL, assessor, removed, added);
    step.totals = totals;

    if (previous) {
        if (judge_needs_equal_records(removed, added))
            store_load_shared(session, build->set_id, removed, added);
        removed->toolkit = previous->toolkit;
        added->toolkit = build->toolkit;
        facts_drop_repeats(removed);
        facts_drop_repeats(added);
        /* A waiver counts if it held on the day of the build. */
        struct date_text day = date_of(build->time);
        g_autoptr(comparison_t) comparison = judge_builds(
            &(struct judge_request){removed, added, previous->kernel_count, build->kernel_count,
                                    assessor_policy(assessor), NULL, day.text});
        step.verdict = (int)comparison->verdict;
        g_autoptr(GHashTable) over_budget = g_hash_table_new(NULL, NULL);
        g_autoptr(GHashTable) outcomes = g_hash_table_new(NULL, NULL);
        g_autoptr(GHashTable) continued = g_hash_table_new(NULL, NULL);
        struct stepper stepper = {session,     ledger_id, step.position, assessor,
                                  over_budget, outcomes,  continued};
        update_regressions(&stepper, comparison, removed, added);
    }
    store_add_step(session, ledger_id, &step);
    store_apply_triage(session, ledger_id, &step);
}
