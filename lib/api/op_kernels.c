/* One build's kernels: filtered, sorted, grouped and paged. */
#include "lib/api/scope.h"
#include "lib/api/view.h"
#include "lib/base/error.h"
#include "lib/base/hash.h"
#include "lib/history/former_kernels.h"
#include "lib/kernel/name.h"
#include "lib/kernel/search.h"
#include "lib/kernel/usage.h"
#include "lib/report/build_json.h"
#include "lib/report/kernel_json.h"
#include "lib/report/record_json.h"

#include <string.h>

#define FORMER_KERNELS_SHOWN 20

enum subset {
    ONLY_ALL,
    ONLY_SPILLING,
    ONLY_AMBIGUOUS,
    ONLY_CARRIED,
    ONLY_FUNCTIONS
};
enum grouping {
    GROUP_NONE,
    GROUP_FAMILY,
    GROUP_SOURCE
};
enum direction {
    ORDER_NATURAL,
    ORDER_ASCENDING,
    ORDER_DESCENDING
};
enum sort {
    SORT_NAME,
    SORT_SOURCE,
    SORT_ARCH,
    SORT_HEADROOM,
    SORT_METRIC,
};

struct query {
    const struct search *search;
    const char *arch;
    const char *family;
    const char *source;
    int only;
    int group;
    int sort;
    enum metric metric; /* for SORT_METRIC */
    bool descending;
};

static bool read_sort(const json_t *params, struct query *query, GError **error)
{
    g_autoptr(GString) keys = g_string_new("name source arch headroom");
    for (const enum metric *metric = metric_headlines(); *metric != METRIC_COUNT; metric++)
        g_string_append_printf(keys, " %s", metric_info(*metric)->key);
    int choice, order;
    if (!parameters_get_choice(params, "sort", keys->str, &choice, error) ||
        !parameters_get_choice(params, "order", "auto asc desc", &order, error))
        return false;
    query->sort = MIN(choice, SORT_METRIC);
    query->metric = metric_headlines()[choice - query->sort];
    bool most_is_worst = query->sort == SORT_METRIC && !metric_info(query->metric)->lower_is_worse;
    query->descending = order == ORDER_NATURAL ? most_is_worst : order == ORDER_DESCENDING;
    return true;
}

static bool read_query(const json_t *params, const struct search *search, struct query *query,
                       GError **error)
{
    *query = (struct query){search, json_get_text(params, "arch"), json_get_text(params, "family"),
                            json_get_text(params, "source")};
    return parameters_get_choice(params, "only", "all spilling ambiguous carried functions",
                                 &query->only, error) &&
           parameters_get_choice(params, "group", "none family source", &query->group, error) &&
           read_sort(params, query, error);
}

static const char *group_of(const struct record *record, enum grouping grouping)
{
    const char *text = grouping == GROUP_SOURCE ? record->source
                       : record->name           ? record->name->family
                                                : NULL;
    return text ? text : "";
}

static bool is_selected(const struct record *record, const struct query *query)
{
    return record->kind == (query->only == ONLY_FUNCTIONS ? RECORD_FUNCTION : RECORD_KERNEL) &&
           (query->only != ONLY_SPILLING || usage_is_spilling(record)) &&
           (query->only != ONLY_AMBIGUOUS || record->ambiguous) &&
           (query->only != ONLY_CARRIED || record->carried) &&
           (!query->arch || g_strcmp0(record->arch, query->arch) == 0) &&
           (!query->family || strcmp(group_of(record, GROUP_FAMILY), query->family) == 0) &&
           (!query->source || strcmp(group_of(record, GROUP_SOURCE), query->source) == 0) &&
           search_matches(query->search, record);
}

static int32_t sort_number(const struct table_row *row, const struct query *query)
{
    switch (query->sort) {
    case SORT_ARCH:
        return arch_number(row->record->arch);
    case SORT_HEADROOM:
        return row->registers_to_lose;
    case SORT_METRIC:
        return table_row_metric(row, query->metric);
    default:
        return 0;
    }
}

struct group_sums {
    int64_t sums[METRIC_COUNT];
    int32_t counts[METRIC_COUNT]; /* of the kernels that state each */
};

/* A kernel, or a group with the worst of its kernels' numbers. */
struct entry {
    const struct table_row *row;
    const char *text; /* what it is sorted by, if not by `number` */
    int32_t number;
    int32_t kernel_count;
    int32_t spilling_count;
    int32_t max_registers;
    float min_occupancy;
    struct group_sums *sums; /* of a group */
};

static void clear_entry(void *entry)
{
    g_free(((struct entry *)entry)->sums);
}

/* The sort is stable, and the table is in order of name. Unknown comes last either way. */
static int compare_entries(const void *left_entry, const void *right_entry, void *data)
{
    const struct query *query = data;
    const struct entry *left = left_entry, *right = right_entry;
    if (left->number == UNKNOWN || right->number == UNKNOWN)
        return (left->number == UNKNOWN) - (right->number == UNKNOWN);
    int order = (left->number > right->number) - (left->number < right->number);
    if (order || left->text == right->text)
        return query->descending ? -order : order;
    order = strverscmp(left->text, right->text);
    return query->descending && query->sort <= SORT_SOURCE ? -order : order;
}

static void add_to_group(struct entry *group, const struct entry *kernel, bool descending)
{
    const struct table_row *row = kernel->row;
    group->kernel_count++;
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        int32_t value = metric_info(metric)->has_total ? table_row_metric(row, metric) : UNKNOWN;
        group->sums->sums[metric] += value == UNKNOWN ? 0 : value;
        group->sums->counts[metric] += value != UNKNOWN;
    }
    group->spilling_count += usage_is_spilling(row->record);
    group->max_registers = MAX(group->max_registers, row->record->metrics[METRIC_REGISTERS]);
    if (row->occupancy >= 0 && (group->min_occupancy < 0 || row->occupancy < group->min_occupancy))
        group->min_occupancy = row->occupancy;
    if (kernel->number != UNKNOWN &&
        (group->number == UNKNOWN || (kernel->number > group->number) == descending))
        group->number = kernel->number;
}

static GArray *select_entries(const struct kernel_table *table, const struct query *query)
{
    GArray *entries = g_array_new(false, false, sizeof(struct entry));
    g_array_set_clear_func(entries, clear_entry);
    g_autoptr(GHashTable) groups = hash_table_of_text(NULL, NULL);
    for (size_t i = 0; i < table->rows->len; i++) {
        const struct table_row *row = kernel_table_at(table, i);
        if (!is_selected(row->record, query))
            continue;
        struct entry entry = {row, NULL, sort_number(row, query), 0, 0, UNKNOWN, -1};
        if (query->group == GROUP_NONE) {
            entry.text = query->sort == SORT_SOURCE ? group_of(row->record, GROUP_SOURCE) : NULL;
            entry.number = query->sort == SORT_NAME ? (int32_t)i : entry.number;
            g_array_append_val(entries, entry);
            continue;
        }
        entry.text = group_of(row->record, query->group);
        size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(groups, entry.text));
        if (!place) {
            entry.sums = g_new0(struct group_sums, 1);
            place = g_array_append_val(entries, entry)->len;
            g_hash_table_insert(groups, (char *)entry.text, GSIZE_TO_POINTER(place));
        }
        add_to_group(&g_array_index(entries, struct entry, place - 1), &entry, query->descending);
    }
    if (query->group != GROUP_NONE || query->sort != SORT_NAME || query->descending)
        g_array_sort_with_data(entries, compare_entries, (void *)query);
    return entries;
}

static json_t *group_json(const struct entry *group)
{
    json_t *object = json_object();
    json_put_text(object, "group", *group->text ? group->text : NULL);
    json_put_int(object, "kernel_count", group->kernel_count);
    json_put_int(object, "spilling_count", group->spilling_count);
    json_put(object, "max_registers", number_json(group->max_registers));
    json_put(object, "min_occupancy",
             group->min_occupancy < 0 ? NULL : json_real(group->min_occupancy));
    json_t *totals = json_object();
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        if (metric_info(metric)->has_total)
            json_put(totals, metric_info(metric)->id,
                     group->sums->counts[metric] == group->kernel_count
                         ? json_integer(group->sums->sums[metric])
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
    struct query query;
    g_autoptr(search_t) search = search_new(json_get_text(request->params, "search"));
    g_autoptr(build_t) build = scope_build(request, error);
    if (!build || !read_query(request->params, search, &query, error) ||
        !scope_check_arch(request, build->project_id, error))
        return NULL;
    g_autoptr(view_t) view = view_open(request, build, error);
    if (!view)
        return NULL;
    g_autoptr(GArray) entries = select_entries(view->table, &query);
    size_t offset = json_get_int(request->params, "offset", 0);
    size_t end = MIN(entries->len, offset + json_get_int(request->params, "limit", INT32_MAX));
    json_t *groups = json_array();
    for (size_t i = offset; i < end && query.group != GROUP_NONE; i++)
        json_array_append_new(groups, group_json(&g_array_index(entries, struct entry, i)));
    json_t *result = json_pack("{sosiso}", "build", build_json(build), "total", (int)entries->len,
                               "groups", groups);
    if (json_get_bool(request->params, "former"))
        json_put(result, "former", former_json(request->session, build, view->table, search));
    struct row_sink kernels = api_begin_rows(request, result);
    for (size_t i = offset; i < end && query.group == GROUP_NONE; i++) {
        const struct entry *entry = &g_array_index(entries, struct entry, i);
        g_autoptr(json_t) kernel = kernel_json(entry->row->record, view->assessor);
        kernels.take(kernel, kernels.data);
    }
    return result;
}

static const struct column columns[] = {
    {"name", "KERNEL", COLUMN_NAME},
    {"configuration", "CONFIGURATION", COLUMN_NAME, 1, .text_only = true},
    {"arch", "ARCH", COLUMN_TEXT},
    {"assembled_from", "FROM PTX", COLUMN_TEXT, 1, .text_only = true},
    HEADLINE_METRIC_COLUMNS,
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
    {"configuration"},
    {"assembled_from"},
    OTHER_METRIC_COLUMNS(""),
    {0},
};

static const struct column group_columns[] = {
    {"group", "GROUP", COLUMN_NAME},
    {"kernel_count", "RECORDS", COLUMN_NUMBER},
    {"spilling_count", "SPILLING", COLUMN_NUMBER},
    {"max_registers", "MOST REGS", COLUMN_NUMBER},
    {"min_occupancy", "LEAST OCC", COLUMN_PERCENT},
    {"totals.code_size", "CODE", COLUMN_NUMBER, 1},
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
            {"search", PARAMETER_TEXT, "Words of a name or file, which may hold * and ?"},
            {"former", PARAMETER_FLAG, "Also list what the search finds only in earlier builds"},
            ARCH_PARAMETER,
            {"family", PARAMETER_TEXT, "Only the instantiations and overloads of this name"},
            {"source", PARAMETER_TEXT, "Only this file; empty for kernels of no known file"},
            {"only", PARAMETER_LABEL, "spilling, ambiguous, carried or functions"},
            {"group", PARAMETER_LABEL, "family or source: list groups in place of kernels"},
            {"sort", PARAMETER_LABEL,
             "name, source, arch, headroom, or the key of a metric, such as registers"},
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
