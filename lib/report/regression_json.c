#include "lib/report/regression_json.h"

#include "lib/api/scope.h"
#include "lib/base/hash.h"
#include "lib/report/culprit_json.h"
#include "lib/store/rows.h"
#include "lib/verdict/judge.h"

static char *public_id(int64_t build_id, const struct record *record)
{
    uint64_t digest =
        digest_text(record->symbol, digest_text(record->arch, digest_text(record->source, 0)));
    if (record->kind == RECORD_DIAGNOSTIC)
        digest = digest_text(record->detail->message, digest);
    return g_strdup_printf("%" G_GINT64_FORMAT "-%08x", build_id, (unsigned)digest);
}

char *regression_public_id(struct session *session, int64_t build_id,
                           const struct regression *regression)
{
    g_autoptr(facts_t) facts = facts_new();
    const struct record *after = store_load_record(session, regression->after_record_id, facts);
    return after ? public_id(build_id, after) : NULL;
}

/* The ledger keeps no text. Comparing the two records again says it, unless they alone do not
 * match, or a waiver has come to cover them. */
static void put_finding(json_t *object, const struct facts *before, const struct facts *after,
                        const struct culprit *culprit, struct assessor *assessor)
{
    bool is_diagnostic = culprit->after->kind == RECORD_DIAGNOSTIC;
    g_autoptr(GArray) of_pair =
        is_diagnostic ? findings_new() : compare_pair(assessor, culprit->before, culprit->after);
    const struct finding *finding =
        of_pair->len ? &g_array_index(of_pair, struct finding, 0) : NULL;
    g_autoptr(comparison_t) comparison = NULL;
    if (!finding || finding->severity < culprit->severity) {
        comparison = judge_builds(&(struct judge_request){
            before, after, 1, 1, assessor_policy(assessor), NULL, DAY_AFTER_ALL_WAIVERS});
        const GArray *changes = comparison->changes;
        if (is_diagnostic && comparison->findings->len)
            finding = finding_at(comparison->findings, 0);
        else if (changes->len && g_array_index(changes, struct change, 0).findings->len)
            finding = &g_array_index(g_array_index(changes, struct change, 0).findings,
                                     struct finding, 0);
    }
    json_put_text(object, "rule", finding ? finding->rule : "");
    json_put_text(object, "message", finding ? finding->message : "");
}

json_t *regression_json(struct session *session, int64_t ledger_id,
                        const struct regression *regression, struct assessor *assessor)
{
    g_autoptr(facts_t) before = facts_new();
    g_autoptr(facts_t) after = facts_new();
    struct culprit culprit = {
        .last_good_id = store_step_build(session, ledger_id, regression->introduced - 1),
        .introduced_id = store_step_build(session, ledger_id, regression->introduced),
        .fixed_id = store_step_build(session, ledger_id, regression->ended),
        .before = store_load_record(session, regression->before_record_id, before),
        .after = store_load_record(session, regression->after_record_id, after),
        .severity = regression->failing ? VERDICT_FAIL : VERDICT_WARN};
    if (!culprit.after)
        return json_null();
    g_autofree char *id = public_id(culprit.introduced_id, culprit.after);
    g_autofree char *note = store_triage_note(session, regression->triage_id);
    json_t *object = json_pack("{ssss}", "id", id, "status",
                               regression->ended       ? "fixed"
                               : regression->triage_id ? "accepted"
                                                       : "open");
    json_object_update_new(object, culprit_json(session, &culprit, assessor));
    put_finding(object, before, after, &culprit, assessor);
    json_put_text(object, "note", note);
    return object;
}

json_t *regressions_json(struct session *session, int64_t ledger_id, const GArray *regressions,
                         struct assessor *assessor)
{
    json_t *array = json_array();
    for (size_t i = 0; i < regressions->len; i++)
        json_array_append_new(
            array, regression_json(session, ledger_id,
                                   &g_array_index(regressions, struct regression, i), assessor));
    return array;
}
