/* A branch at a glance. It takes no longer for a long history. */
#include "lib/api/view.h"
#include "lib/history/regression_index.h"
#include "lib/history/stored_verdict.h"
#include "lib/history/totals.h"
#include "lib/report/build_json.h"
#include "lib/report/kernel_json.h"
#include "lib/report/regression_json.h"

#define TREND_BUILDS 120
#define RECENT_BUILDS 10
#define REGRESSIONS_SHOWN 10
#define NEAR_CLIFF_SHOWN 10

static void put_verdict(json_t *result, struct session *session, const struct build *build,
                        const struct kernel_table *table)
{
    g_autoptr(GError) reason = NULL;
    g_autoptr(json_t) comparison = judge_by_default(session, build, table, &reason);
    json_put_text(result, "verdict", json_get_text(comparison, "verdict"));
    json_put_text(result, "verdict_reason", reason ? reason->message : NULL);
    json_put(result, "summary", json_incref(json_object_get(comparison, "summary")));
}

static json_t *trend_json(struct session *session, const GArray *steps, const char *arch)
{
    json_t *trend = json_array();
    for (size_t i = steps->len; i-- > 0;) {
        const struct step *step = &g_array_index(steps, struct step, i);
        g_autoptr(build_t) build = store_load_build(session, step->build_id);
        if (!build)
            continue;
        struct totals totals = totals_read(step->totals, arch);
        json_t *point = json_object();
        json_put_int(point, "build", build->id);
        json_put_text(point, "commit", build->commit);
        json_put(point, "time", time_json(build->time));
        json_put_int(point, "kernel_count", totals.kernels);
        json_put_int(point, "spilling_count", totals.spilling);
        json_put(point, "mean_occupancy",
                 totals.assessed ? json_real((double)totals.occupancy_sum / OCCUPANCY_FULL /
                                             (double)totals.assessed)
                                 : NULL);
        json_array_append_new(trend, point);
    }
    return trend;
}

static const char *step_verdict(const GArray *steps, const struct build *build)
{
    for (size_t i = 0; i < steps->len; i++) {
        const struct step *step = &g_array_index(steps, struct step, i);
        if (step->build_id == build->id && step->verdict != STEP_NO_VERDICT)
            return verdict_name(step->verdict);
    }
    return build->status == BUILD_FAILED ? verdict_name(VERDICT_FAIL) : NULL;
}

static json_t *recent_builds_json(struct session *session, const struct branch_history *line,
                                  const GArray *steps, const char *head_verdict)
{
    json_t *builds = json_array();
    for (int64_t id = line->head->id; id && json_array_size(builds) < RECENT_BUILDS;) {
        g_autoptr(build_t) build = store_load_build(session, id);
        if (!build ||
            !(line->is_default_branch || store_build_is_on_branch(session, id, line->branch)))
            break;
        json_t *object = build_json(build);
        json_put_text(object, "verdict",
                      id == line->head->id ? head_verdict : step_verdict(steps, build));
        json_array_append_new(builds, object);
        id = build->previous_id;
    }
    return builds;
}

/* With little occupancy left, the next block lost costs the most. */
static bool is_nearer(const struct table_row *left, const struct table_row *right)
{
    return left->registers_to_lose != right->registers_to_lose
               ? left->registers_to_lose < right->registers_to_lose
               : left->occupancy < right->occupancy;
}

static json_t *near_cliff_json(const struct view *view, const char *arch)
{
    const struct table_row *nearest[NEAR_CLIFF_SHOWN + 1];
    int count = 0;
    for (size_t i = 0; i < view->table->rows->len; i++) {
        const struct table_row *row = kernel_table_at(view->table, i);
        if (row->registers_to_lose == UNKNOWN || (arch && g_strcmp0(row->record->arch, arch) != 0))
            continue;
        int place = count;
        for (; place > 0 && is_nearer(row, nearest[place - 1]); place--)
            nearest[place] = nearest[place - 1];
        nearest[place] = row;
        count = MIN(count + 1, NEAR_CLIFF_SHOWN);
    }
    json_t *kernels = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(kernels, kernel_json(nearest[i]->record, view->assessor));
    return kernels;
}

static json_t *run(const struct api_request *request, GError **error)
{
    struct session *session = request->session;
    const char *arch = json_get_text(request->params, "arch");
    int64_t ledger_id;
    g_autoptr(branch_history_t) line = regression_index_require(request, &ledger_id, error);
    if (!line || !scope_check_arch(request, line->project_id, error))
        return NULL;
    g_autoptr(view_t) view =
        view_open(request, line->complete_head ? line->complete_head : line->head, error);
    if (!view)
        return NULL;
    g_autoptr(GArray) steps = store_last_steps(session, ledger_id, TREND_BUILDS);
    struct regression_filter open = regression_filter_for(ledger_id);
    open.status = "open";
    open.arch = arch;
    int64_t open_count = store_count_open_regressions(session, ledger_id, arch);
    g_autoptr(GArray) regressions =
        store_list_regressions(session, &open, MIN(open_count, REGRESSIONS_SHOWN), 0);

    json_t *result = json_pack("{ssssso}", "branch", line->branch, "variant", line->variant,
                               "latest", build_json(line->head));
    put_verdict(result, session, line->head,
                line->head->status == BUILD_COMPLETE ? view->table : NULL);
    json_put_int(result, "open_count", open_count);
    json_put(result, "regressions",
             regressions_json(session, ledger_id, regressions, view->assessor));
    json_put(result, "trend", trend_json(session, steps, arch));
    json_put(result, "near_cliff", near_cliff_json(view, arch));
    json_put(result, "builds",
             recent_builds_json(session, line, steps, json_get_text(result, "verdict")));
    return result;
}

const struct operation overview_operation = {
    .name = "overview",
    .method = "GET",
    .path = "/api/v1/projects/{project}/overview",
    .summary = "A branch's latest verdict, open regressions, trends and kernels nearest a cliff",
    .transaction = TRANSACTION_READ,
    .parameters = (const struct parameter[]){BRANCH_PARAMETERS, ARCH_PARAMETER, {0}},
    .run = run,
};
