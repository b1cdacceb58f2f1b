#include "lib/api/alert.h"

#include "lib/base/commit.h"
#include "lib/history/acceptance.h"
#include "lib/history/branch_history.h"
#include "lib/history/regression_rules.h"
#include "lib/history/stored_verdict.h"
#include "lib/kernel/name.h"
#include "lib/report/build_json.h"
#include "lib/store/order.h"
#include "lib/store/projects.h"

#define REGRESSIONS_LISTED 20

/* `kernel` is NULL for a finding about the build as a whole. */
static void add_regression(json_t *regressions, const struct record *kernel,
                           const struct finding *finding)
{
    json_t *regression = json_object();
    json_put_text(regression, "name", kernel && kernel->name ? kernel->name->short_name : NULL);
    json_put_text(regression, "key", kernel && kernel->name ? kernel->name->key : NULL);
    json_put_text(regression, "arch", kernel ? kernel->arch : NULL);
    json_put_text(regression, "source", kernel ? kernel->source : NULL);
    json_put_text(regression, "rule", finding->rule);
    json_put_text(regression, "message", finding->message);
    json_array_append_new(regressions, regression);
}

static bool is_failure(const struct finding *finding)
{
    return finding->severity == VERDICT_FAIL;
}

/* Lists the first few new findings that are wanted, and returns how many there are. */
static size_t list_regressions(const struct comparison *comparison,
                               bool (*is_wanted)(const struct finding *), json_t *regressions)
{
    size_t count = 0;
    for (size_t i = 0; i < comparison->changes->len; i++) {
        const struct change *change = &g_array_index(comparison->changes, struct change, i);
        const struct finding *cause = change_cause(change, 0);
        if (cause && is_wanted(cause) && ++count <= REGRESSIONS_LISTED)
            add_regression(regressions, change->match.after, cause);
    }
    for (size_t i = 0; i < comparison->findings->len; i++) {
        const struct finding *finding = finding_at(comparison->findings, i);
        if (is_wanted(finding) && ++count <= REGRESSIONS_LISTED)
            add_regression(regressions, finding->diagnostic, finding);
    }
    return count;
}

void alert_queue(struct session *session, const char *project, const struct build *build)
{
    g_auto(baseline_t) previous = {store_nearest_complete(session, build->previous_id, NULL),
                                   g_strdup("the build before it"), -1};
    g_autoptr(policy_t) policy = policy_load(session, build->policy_id, NULL);
    if (!previous.build || !policy)
        return;
    g_autoptr(stored_verdict_t) verdict =
        stored_verdict_new(&(struct stored_request){session, build, previous.build, policy});
    g_autoptr(json_t) regressions = json_array();
    size_t count = list_regressions(verdict->comparison, is_failure, regressions);
    if (!count)
        return;

    /* Chat services read markup in this text, so it holds no kernel's name. */
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s: %zu new regression%s in %.*s on %s", project, count,
                    count == 1 ? "" : "s", SHOWN_COMMIT(build->commit), build->branch);
    g_strdelimit(text->str, "<>&@", '_');
    g_autoptr(json_t) event = json_pack("{ss}", "event", "regression");
    json_put_text(event, "project", project);
    json_put_text(event, "text", text->str);
    comparison_json_add_builds(event, build, &previous);
    json_put_int(event, "regression_count", (json_int_t)count);
    json_put(event, "regressions", json_incref(regressions));
    json_t *accepted = json_array();
    list_regressions(verdict->comparison, finding_is_accepted, accepted);
    json_put(event, "accepted", accepted);
    g_autofree char *payload = json_dumps(event, JSON_COMPACT | JSON_OUTPUT_FLAGS);
    store_queue_webhook(session, payload);
}
