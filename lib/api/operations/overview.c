/* A branch at a glance. It takes no longer for a long history. */
#include "lib/api/history_scope.h"
#include "lib/api/view.h"
#include "lib/history/kernel_list.h"
#include "lib/history/releases.h"
#include "lib/history/stored_verdict.h"
#include "lib/history/totals.h"
#include "lib/report/build_json.h"
#include "lib/report/comparison_json.h"
#include "lib/report/kernel_json.h"
#include "lib/report/profile_json.h"
#include "lib/report/regression_json.h"
#include "lib/store/ids.h"
#include "lib/store/projects.h"
#include "lib/store/tags.h"

#define TREND_BUILDS 120
#define RECENT_BUILDS 10
#define REGRESSIONS_SHOWN 10
#define KERNELS_SHOWN 10
#define RELEASES_SHOWN 5

/* A total that leaves some kernels out would mislead, so it is null. */
static json_t *metric_totals_json(const struct totals *totals)
{
    json_t *object = json_object();
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        if (metric_info(metric)->has_total)
            json_put(object, metric_info(metric)->id,
                     totals->kernels && totals->counts[metric] == totals->kernels
                         ? json_integer(totals->sums[metric])
                         : NULL);
    return object;
}

static json_t *trend_json(struct session *session, int64_t index_id, const char *arch)
{
    json_t *trend = json_array();
    for (int64_t position = INT64_MAX; json_array_size(trend) < TREND_BUILDS;) {
        g_auto(step_t) step = store_load_step(session, index_id, position);
        g_autoptr(build_t) build = store_load_build(session, step.build_id);
        if (!build)
            break;
        struct totals totals = totals_of(&step, arch);
        double occupancies = (double)totals.sums[METRIC_OCCUPANCY] / OCCUPANCY_FULL;
        int64_t assessed = totals.counts[METRIC_OCCUPANCY];
        json_t *point = json_object();
        json_put_int(point, "build", build->id);
        json_put_text(point, "commit", build->commit);
        json_put(point, "time", time_json(build->time));
        json_put_text(point, "subject", build->subject);
        json_put_text(point, "toolkit", build->toolkit);
        json_put(point, "tags", tags_json(build));
        json_put_int(point, "kernel_count", totals.kernels);
        json_put_int(point, "spilling_count", totals.spilling);
        json_put(point, "mean_occupancy",
                 assessed ? json_real(occupancies / (double)assessed) : NULL);
        json_put(point, "totals", metric_totals_json(&totals));
        json_array_insert_new(trend, 0, point);
        position = step.position - 1;
    }
    return trend;
}

/* Newest first. */
static GPtrArray *load_recent_builds(struct session *session, const struct branch_history *history)
{
    GPtrArray *builds = g_ptr_array_new_with_free_func(g_free);
    for (int64_t id = history->head->id; id && builds->len < RECENT_BUILDS;) {
        g_autoptr(build_t) build = store_load_build(session, id);
        if (!build || (builds->len && !history->is_default_branch &&
                       !store_build_is_on_branch(session, id, history->branch)))
            break;
        id = build->previous_id;
        g_ptr_array_add(builds, g_steal_pointer(&build));
    }
    return builds;
}

/* The recent builds with their verdicts, and the latest one's in full. They are judged oldest
 * first, so that the profile is followed from each to the next. */
static void put_verdicts(json_t *result, struct session *session,
                         const struct branch_history *history)
{
    g_autoptr(GPtrArray) builds = load_recent_builds(session, history);
    g_auto(profile_trail_t) trail = {0};
    json_t *listed = json_array();
    for (size_t i = builds->len; i-- > 0;) {
        g_autoptr(GError) reason = NULL;
        g_autoptr(stored_verdict_t) judged =
            stored_verdict_as_checked(session, builds->pdata[i], &trail, &reason);
        const char *verdict = judged ? verdict_name(judged->comparison->verdict) : NULL;
        json_t *build = build_json(builds->pdata[i]);
        json_put_text(build, "verdict", verdict);
        json_array_insert_new(listed, 0, build);
        if (i > 0)
            continue;
        g_autoptr(json_t) comparison =
            judged ? comparison_json_limited(judged->comparison, 0) : NULL;
        json_put_text(result, "verdict", verdict);
        json_put_text(result, "verdict_reason", reason ? reason->message : NULL);
        json_put(result, "summary", json_incref(json_object_get(comparison, "summary")));
    }
    json_put(result, "builds", listed);
}

static json_t *near_cliff_json(const struct view *view, const char *arch)
{
    g_autoptr(GArray) entries =
        kernel_list_near_cliff(view->table, view->assessor, arch, KERNELS_SHOWN);
    json_t *kernels = json_array();
    for (size_t i = 0; i < entries->len; i++)
        json_array_append_new(
            kernels,
            kernel_json(g_array_index(entries, struct kernel_entry, i).record, view->assessor));
    return kernels;
}

/* Each kernel once: in the architecture that was profiled, if the build has it. */
static json_t *costliest_json(const struct view *view, const char *arch)
{
    json_t *kernels = json_array();
    if (!view->profile)
        return kernels;
    struct kernel_query query = {.arch = arch, .sort = SORT_TIME_SHARE, .descending = true};
    g_autoptr(GArray) entries = kernel_list(view->table, view->assessor, &query);
    const struct kernel_runs *last = NULL;
    for (size_t i = 0; i < entries->len; i++) {
        const struct record *record = g_array_index(entries, struct kernel_entry, i).record;
        const struct kernel_runs *runs = assessor_runs(view->assessor, record);
        size_t count = json_array_size(kernels);
        if (!runs || (runs != last && count == KERNELS_SHOWN))
            break;
        if (runs != last)
            json_array_append_new(kernels, kernel_json(record, view->assessor));
        else if (arch_number(record->arch) <= view->profile->arch)
            json_array_set_new(kernels, count - 1, kernel_json(record, view->assessor));
        last = runs;
    }
    return kernels;
}

static void add_release(json_t *releases, struct session *session, struct ancestry *ancestry,
                        const struct build *build)
{
    g_autoptr(build_t) base =
        build && build->status == BUILD_COMPLETE ? release_before(session, ancestry, build) : NULL;
    if (base)
        json_array_append_new(
            releases, json_pack("{soso}", "build", build_json(build), "base", build_json(base)));
}

/* The newest releases, each with the one that it follows. What is not yet released comes first. */
static json_t *releases_json(struct session *session, const struct branch_history *history)
{
    json_t *releases = json_array();
    g_autoptr(ancestry_t) ancestry = ancestry_open(session, history->project_id);
    if (history->complete_head && !history->complete_head->tags)
        add_release(releases, session, ancestry, history->complete_head);
    g_autoptr(GArray) ids =
        store_list_tagged_builds(session, history->project_id, history->variant);
    for (size_t i = 0; i < ids->len && json_array_size(releases) < RELEASES_SHOWN; i++) {
        g_autoptr(build_t) build = store_load_build(session, ids_at(ids, i));
        add_release(releases, session, ancestry, build);
    }
    return releases;
}

/* The newest of the `count` that have this status. */
static json_t *listed_json(struct session *session, const struct regression_index *index,
                           const char *status, int64_t count, const char *arch,
                           struct assessor *assessor)
{
    struct regression_filter filter = regression_filter_for(index->id);
    filter.status = status;
    filter.arch = arch;
    g_autoptr(GArray) regressions =
        store_list_regressions(session, &filter, MIN(count, REGRESSIONS_SHOWN), 0);
    return regressions_json(session, index, regressions, assessor);
}

/* Where no variant is named, the worst stands for the branch, and `*open_elsewhere` counts the open
 * regressions of the others. */
static struct regression_index *open_index(const struct api_request *request,
                                           int64_t *open_elsewhere, GError **error)
{
    const char *branch = json_get_text(request->params, "branch");
    int64_t project_id = scope_project(request, NULL);
    g_autoptr(GPtrArray) variants = store_list_variants(request->session, project_id);
    if (variants->len < 2 || json_object_get(request->params, "variant"))
        return scope_regression_index(request, error);
    if (!scope_check_arch(request, project_id, error))
        return NULL;
    g_autoptr(GArray) statuses = view_statuses(request, project_id, branch, error);
    if (!statuses)
        return NULL;
    const char *worst = branch_worst_variant(statuses);
    for (size_t i = 0; i < statuses->len; i++) {
        const struct variant_status *status = &g_array_index(statuses, struct variant_status, i);
        if (!g_str_equal(status->head->variant, worst))
            *open_elsewhere += status->open_count;
    }
    return scope_index_of(request, project_id, branch, worst, error);
}

static json_t *run(const struct api_request *request, GError **error)
{
    struct session *session = request->session;
    const char *arch = json_get_text(request->params, "arch");
    int64_t open_elsewhere = 0;
    g_autoptr(regression_index_t) index = open_index(request, &open_elsewhere, error);
    if (!index)
        return NULL;
    const struct branch_history *history = index->history;
    g_autoptr(regression_index_t) trunk = scope_trunk_index(request, index);
    g_autoptr(view_t) view =
        view_open(request, history->complete_head ? history->complete_head : history->head, error);
    if (!view)
        return NULL;
    int64_t open_count = store_count_open_regressions(session, index->id, arch);
    int64_t accepted_count = store_count_accepted_regressions(session, index->id, arch);

    json_t *result = json_pack("{ssssso}", "branch", history->branch, "variant", history->variant,
                               "latest", build_json(history->head));
    put_verdicts(result, session, history);
    json_put_int(result, "open_count", open_count);
    json_put_int(result, "all_open_count", open_count + open_elsewhere);
    json_put_int(result, "accepted_count", accepted_count);
    json_put_bool(result, "deriving", index->deriving);
    json_put(result, "regressions",
             listed_json(session, index, "open", open_count, arch, view->assessor));
    json_put(result, "accepted",
             listed_json(session, index, "accepted", accepted_count, arch, view->assessor));
    json_put_inherited(result, session, (struct inheritance){index, trunk, arch, REGRESSIONS_SHOWN},
                       view->assessor);
    json_put(result, "releases", releases_json(session, history));
    json_put(result, "trend", trend_json(session, index->id, arch));
    json_put(result, "costliest", costliest_json(view, arch));
    json_put(result, "profile", profile_use_json(view->profile));
    json_put(result, "near_cliff", near_cliff_json(view, arch));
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
