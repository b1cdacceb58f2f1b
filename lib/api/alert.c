#include "lib/api/alert.h"

#include "lib/api/scope.h"
#include "lib/history/stored_verdict.h"
#include "lib/store/order.h"
#include "lib/store/projects.h"

#define REGRESSIONS_LISTED 20

static bool fails(const json_t *judged)
{
    return g_strcmp0(json_get_text(judged, "severity"), verdict_name(VERDICT_FAIL)) == 0;
}

/* `subject` is the change that the finding is about, or the finding itself. */
static void add_regression(json_t *regressions, const json_t *subject, const json_t *finding)
{
    static const char *const identity[] = {"name", "key", "arch", "source"};
    json_t *regression = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(identity); i++)
        json_put_text(regression, identity[i], json_get_text(subject, identity[i]));
    json_put_text(regression, "rule", json_get_text(finding, "rule"));
    json_put_text(regression, "message", json_get_text(finding, "message"));
    json_array_append_new(regressions, regression);
}

static json_t *list_regressions(const json_t *comparison)
{
    json_t *regressions = json_array();
    const json_t *changes = json_object_get(comparison, "changes");
    for (size_t i = 0; i < json_array_size(changes); i++) {
        const json_t *change = json_array_get(changes, i);
        /* A kernel that stays as it was, over its budget, is no news. */
        if (fails(change) &&
            !json_equal(json_object_get(change, "before"), json_object_get(change, "after")))
            add_regression(regressions, change,
                           json_array_get(json_object_get(change, "findings"), 0));
    }
    const json_t *findings = json_object_get(comparison, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++)
        if (fails(json_array_get(findings, i)))
            add_regression(regressions, json_array_get(findings, i), json_array_get(findings, i));
    return regressions;
}

void alert_queue(struct session *session, const char *project, const struct build *build)
{
    g_auto(baseline_t) previous = {store_nearest_complete(session, build->previous_id, NULL),
                                   g_strdup("the build before it"), -1};
    g_autoptr(policy_t) policy = policy_load(session, build->policy_id, NULL);
    if (!previous.build || !policy)
        return;
    g_autoptr(json_t) comparison =
        judge_stored(&(struct judgement){session, previous.build, policy, NULL, SIZE_MAX}, build);
    g_autoptr(json_t) regressions = list_regressions(comparison);
    size_t count = json_array_size(regressions);
    if (!count)
        return;
    while (json_array_size(regressions) > REGRESSIONS_LISTED)
        json_array_remove(regressions, json_array_size(regressions) - 1);

    /* Chat services read markup in this text, so it holds no kernel's name. */
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s: %zu new regression%s in %.*s on %s", project, count,
                    count == 1 ? "" : "s", SHOWN_COMMIT(build->commit), build->branch);
    g_strdelimit(text->str, "<>&@", '_');
    g_autoptr(json_t) event = json_pack("{ss}", "event", "regression");
    json_put_text(event, "project", project);
    json_put_text(event, "text", text->str);
    judge_describe(event, build, &previous);
    json_put_int(event, "regression_count", (json_int_t)count);
    json_put(event, "regressions", json_incref(regressions));
    g_autofree char *payload = json_dumps(event, JSON_COMPACT | JSON_OUTPUT_FLAGS);
    store_queue_webhook(session, payload);
}
