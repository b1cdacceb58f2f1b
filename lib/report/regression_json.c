#include "lib/report/regression_json.h"

#include "lib/report/culprit_json.h"

json_t *regression_json(struct session *session, int64_t index_id,
                        const struct regression *regression, struct assessor *assessor)
{
    g_autoptr(facts_t) memory = facts_new();
    struct culprit culprit = culprit_of_regression(session, index_id, regression, memory);
    if (!culprit.after)
        return json_null();
    g_autofree char *id = culprit_id(&culprit);
    g_autofree char *note = store_triage_note(session, regression->triage_id);
    json_t *object = json_pack("{ssss}", "id", id, "status",
                               culprit.ended_id        ? "fixed"
                               : regression->triage_id ? "accepted"
                                                       : "open");
    json_object_update_new(object, culprit_json(session, &culprit, assessor));
    json_put_text(object, "rule", regression->rule);
    json_put_text(object, "note", note);
    return object;
}

json_t *regressions_json(struct session *session, int64_t index_id, const GArray *regressions,
                         struct assessor *assessor)
{
    json_t *array = json_array();
    for (size_t i = 0; i < regressions->len; i++)
        json_array_append_new(
            array, regression_json(session, index_id, regression_at(regressions, i), assessor));
    return array;
}
