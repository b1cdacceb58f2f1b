/* One build's kernels: filtered, sorted, grouped and paged. */
#include "lib/api/scope.h"
#include "lib/api/view.h"
#include "lib/base/error.h"
#include "lib/history/former_kernels.h"
#include "lib/history/kernel_list.h"
#include "lib/report/build_json.h"
#include "lib/report/kernel_json.h"
#include "lib/report/profile_json.h"
#include "lib/report/record_json.h"

#define FORMER_KERNELS_SHOWN 20

enum direction {
    ORDER_NATURAL,
    ORDER_ASCENDING,
    ORDER_DESCENDING,
};

/* With a profile, the kernels that take the time come first unless another order is asked for. */
static bool read_sort(const json_t *params, bool has_profile, struct kernel_query *query,
                      GError **error)
{
    g_autoptr(GString) keys =
        g_string_new("name source arch headroom time_share kernel_count spilling_count");
    for (const enum metric *metric = metric_headlines(); *metric != METRIC_COUNT; metric++)
        g_string_append_printf(keys, " %s", metric_info(*metric)->key);
    int choice, order;
    if (!parameters_get_choice(params, "sort", keys->str, &choice, error) ||
        !parameters_get_choice(params, "order", "auto asc desc", &order, error))
        return false;
    if (has_profile && !json_object_get(params, "sort"))
        choice = SORT_TIME_SHARE;
    if ((choice == SORT_KERNEL_COUNT || choice == SORT_SPILLING_COUNT) &&
        query->group == GROUP_NONE)
        return fail(error, ERROR_INVALID, "only groups can be sorted by %s",
                    json_get_text(params, "sort"));
    query->sort = MIN(choice, SORT_METRIC);
    query->metric = metric_headlines()[choice - query->sort];
    bool most_is_worst = query->sort == SORT_METRIC ? !metric_info(query->metric)->lower_is_worse
                                                    : query->sort >= SORT_TIME_SHARE;
    query->descending = order == ORDER_NATURAL ? most_is_worst : order == ORDER_DESCENDING;
    return true;
}

static bool read_selection(const json_t *params, struct kernel_query *query, GError **error)
{
    int only, group;
    if (!parameters_get_choice(params, "only", "all spilling ambiguous carried functions", &only,
                               error) ||
        !parameters_get_choice(params, "group", "none family source", &group, error))
        return false;
    query->only = only;
    query->group = group;
    query->arch = json_get_text(params, "arch");
    query->family = json_get_text(params, "family");
    query->source = json_get_text(params, "source");
    return true;
}

static json_t *group_json(const struct kernel_group *group, bool has_profile)
{
    json_t *object = json_object();
    json_put_text(object, "group", *group->name ? group->name : NULL);
    json_put_int(object, "kernel_count", group->kernel_count);
    json_put_int(object, "spilling_count", group->spilling_count);
    json_put(object, "max_registers", number_json(group->max_registers));
    json_put(object, "min_occupancy",
             group->min_occupancy < 0 ? NULL : json_real(group->min_occupancy));
    json_put(object, "time_share", has_profile ? json_real(group->time_share) : NULL);
    json_t *totals = json_object();
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        if (metric_info(metric)->has_total)
            json_put(totals, metric_info(metric)->id,
                     group->counts[metric] == group->kernel_count
                         ? json_integer(group->sums[metric])
                         : NULL);
    json_put(object, "totals", totals);
    return object;
}

static json_t *former_json(struct session *session, const struct build *build,
                           const struct kernel_table *table, const struct search *search)
{
    g_autoptr(facts_t) facts = facts_new();
    g_autoptr(GArray) found =
        former_kernels_find(session, build, table, search, FORMER_KERNELS_SHOWN, facts);
    json_t *array = json_array();
    for (size_t i = 0; i < found->len; i++) {
        const struct former_kernel *former = &g_array_index(found, struct former_kernel, i);
        json_t *object = identity_json(&former->record);
        json_put(object, "last_seen", build_json_by_id(session, former->last_build_id));
        json_array_append_new(array, object);
    }
    return array;
}

static json_t *run(const struct api_request *request, GError **error)
{
    g_autoptr(search_t) search = search_new(json_get_text(request->params, "search"));
    struct kernel_query query = {search};
    g_autoptr(build_t) build = scope_build(request, error);
    if (!build || !read_selection(request->params, &query, error) ||
        !scope_check_arch(request, build->project_id, error))
        return NULL;
    g_autoptr(view_t) view = view_open(request, build, error);
    if (!view || !read_sort(request->params, view->profile, &query, error))
        return NULL;
    g_autoptr(GArray) entries = kernel_list(view->table, view->assessor, &query);
    size_t offset = json_get_int(request->params, "offset", 0);
    size_t end = MIN(entries->len, offset + json_get_int(request->params, "limit", INT32_MAX));
    json_t *groups = json_array();
    for (size_t i = offset; i < end && query.group != GROUP_NONE; i++)
        json_array_append_new(
            groups,
            group_json(g_array_index(entries, struct kernel_entry, i).group, view->profile));
    json_t *result = json_pack("{sosiso}", "build", build_json(build), "total", (int)entries->len,
                               "groups", groups);
    json_put(result, "profile", profile_use_json(view->profile));
    if (json_get_bool(request->params, "former"))
        json_put(result, "former", former_json(request->session, build, view->table, search));
    struct row_sink kernels = api_begin_rows(request, result);
    for (size_t i = offset; i < end && query.group == GROUP_NONE; i++) {
        const struct kernel_entry *entry = &g_array_index(entries, struct kernel_entry, i);
        g_autoptr(json_t) kernel = kernel_json(entry->record, view->assessor);
        kernels.take(kernel, kernels.data);
    }
    return result;
}

static const struct column columns[] = {
    {"name", "KERNEL", COLUMN_NAME},
    {"configuration", "CONFIGURATION", COLUMN_NAME, 1},
    {"arch", "ARCH", COLUMN_TEXT},
    {"assembled_from", "FROM PTX", COLUMN_TEXT, 1},
    {"time_share", "GPU TIME", COLUMN_PERCENT, 1},
    HEADLINE_METRIC_COLUMNS,
    {"dynamic_smem", "DYNAMIC SMEM", COLUMN_NUMBER, 1},
    {"registers"},
    {"local_memory"},
    {"spill_stores"},
    {"static_smem"},
    {"cmem_total"},
    {"occupancy.occupancy", "OCC", COLUMN_PERCENT},
    {"occupancy.block_size", "BLOCK", COLUMN_NUMBER, 2},
    {"occupancy.block_size_source", "FROM", COLUMN_TEXT, 3},
    {"occupancy.gpu", "GPU", COLUMN_TEXT, 5},
    {"occupancy.limiters", "LIMITER", COLUMN_TEXT, 6},
    {"ambiguous", "AMBIGUOUS", COLUMN_TEXT, 1},
    {"carried", "CARRIED", COLUMN_TEXT, 1},
    {"source", "SOURCE", COLUMN_NAME, 7},
    {"spill_loads"},
    {"stack_frame"},
    {"cumulative_stack"},
    {"lmem"},
    {"smem"},
    {"barriers"},
    {"max_threads"},
    {"code_size"},
    {"occupancy.blocks_per_sm"},
    {"occupancy.warps_per_sm"},
    {"occupancy.headroom.registers_to_lose"},
    {"key"},
    {"symbol"},
    OTHER_METRIC_COLUMNS(""),
    {"fingerprint"},
    {0},
};

static const struct column group_columns[] = {
    {"group", "GROUP", COLUMN_NAME},
    {"kernel_count", "RECORDS", COLUMN_NUMBER},
    {"spilling_count", "SPILLING", COLUMN_NUMBER},
    {"max_registers", "MOST REGS", COLUMN_NUMBER},
    {"min_occupancy", "LEAST OCC", COLUMN_PERCENT},
    {"totals.code_size", "CODE", COLUMN_NUMBER, 1},
    {"time_share", "GPU TIME", COLUMN_PERCENT, 1},
    {0},
};

const struct operation kernels_operation = {
    .name = "kernels",
    .method = "GET",
    .path = "/api/v1/projects/{project}/kernels",
    .summary = "One build's kernels, with their occupancy",
    .transaction = TRANSACTION_READ,
    .parameters =
        (const struct parameter[]){
            BUILD_PARAMETERS,
            CHECKED_OUT_PARAMETER,
            {"search", PARAMETER_TEXT, "Words of a name or file, which may hold * and ?"},
            {"former", PARAMETER_FLAG, "Also list what the search finds only in earlier builds"},
            ARCH_PARAMETER,
            {"family", PARAMETER_TEXT, "Only the instantiations and overloads of this name"},
            {"source", PARAMETER_TEXT, "Only this file; empty for kernels of no known file"},
            {"only", PARAMETER_LABEL, "spilling, ambiguous, carried or functions"},
            {"group", PARAMETER_LABEL, "family or source: list groups in place of kernels"},
            {"sort", PARAMETER_LABEL,
             "name, source, arch, headroom, time_share, or the key of a metric, such as registers; "
             "for groups also kernel_count or spilling_count"},
            {"order", PARAMETER_LABEL, "asc or desc (default: the worst first)"},
            PAGE_PARAMETERS,
            POLICY_PARAMETER,
            LAUNCH_PARAMETERS,
            {0},
        },
    .run = run,
    .rows = "kernels",
    .columns = columns,
    .group_columns = group_columns,
};
