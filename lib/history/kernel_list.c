#include "lib/history/kernel_list.h"

#include "lib/base/hash.h"
#include "lib/kernel/name.h"
#include "lib/kernel/usage.h"

#include <string.h>

#define SHARE_PARTS 1000000000
/* Registers are allocated in eights, so a kernel within this many is one step from its cliff. */
#define CLOSE_REGISTERS 8

static const char *group_of(const struct record *record, enum kernel_grouping grouping)
{
    const char *text = grouping == GROUP_SOURCE ? record->source
                       : record->name           ? record->name->family
                                                : NULL;
    return text ? text : "";
}

static bool is_selected(const struct record *record, const struct kernel_query *query)
{
    return record->kind == (query->only == ONLY_FUNCTIONS ? RECORD_FUNCTION : RECORD_KERNEL) &&
           (query->only != ONLY_SPILLING || usage_is_spilling(record)) &&
           (query->only != ONLY_AMBIGUOUS || record->ambiguous) &&
           (query->only != ONLY_CARRIED || record->carried) &&
           (!query->arch || g_strcmp0(record->arch, query->arch) == 0) &&
           (!query->family || strcmp(group_of(record, GROUP_FAMILY), query->family) == 0) &&
           (!query->source || strcmp(group_of(record, GROUP_SOURCE), query->source) == 0) &&
           (!query->search || search_matches(query->search, record));
}

static double time_share_of(const struct assessor *assessor, const struct record *record)
{
    const struct kernel_runs *runs = assessor_runs(assessor, record);
    return runs ? runs->time_share : 0;
}

static int32_t sort_number(struct assessor *assessor, const struct record *record,
                           const struct kernel_query *query)
{
    if (query->sort == SORT_ARCH)
        return arch_number(record->arch);
    if (query->sort == SORT_TIME_SHARE)
        return (int32_t)(time_share_of(assessor, record) * SHARE_PARTS);
    if (query->sort == SORT_HEADROOM) {
        struct assessment assessment = assessor_assess(assessor, record);
        return assessment.gpu ? assessment.headroom.registers_to_lose : UNKNOWN;
    }
    if (query->sort != SORT_METRIC)
        return 0;
    if (query->metric != METRIC_OCCUPANCY)
        return metric_read(record, query->metric);
    struct assessment assessment = assessor_assess_briefly(assessor, record);
    return assessment.gpu ? (int32_t)(assessment.occupancy.fraction * OCCUPANCY_FULL) : UNKNOWN;
}

/* The sort is stable, and the table is in order of name. Unknown comes last either way. */
static int compare_entries(const void *left_entry, const void *right_entry, void *data)
{
    const struct kernel_query *query = data;
    const struct kernel_entry *left = left_entry, *right = right_entry;
    if (left->number == UNKNOWN || right->number == UNKNOWN)
        return (left->number == UNKNOWN) - (right->number == UNKNOWN);
    int order = (left->number > right->number) - (left->number < right->number);
    if (order || left->text == right->text)
        return query->descending ? -order : order;
    order = strverscmp(left->text, right->text);
    return query->descending && query->sort <= SORT_SOURCE ? -order : order;
}

static void count_in_group(struct kernel_group *group, struct assessor *assessor,
                           const struct record *record)
{
    group->kernel_count++;
    group->spilling_count += usage_is_spilling(record);
    group->max_registers = MAX(group->max_registers, record->metrics[METRIC_REGISTERS]);
    struct assessment assessment = assessor_assess_briefly(assessor, record);
    if (assessment.gpu &&
        (group->min_occupancy < 0 || assessment.occupancy.fraction < group->min_occupancy))
        group->min_occupancy = assessment.occupancy.fraction;
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        int32_t value = metric_info(metric)->has_total ? metric_read(record, metric) : UNKNOWN;
        group->sums[metric] += value == UNKNOWN ? 0 : value;
        group->counts[metric] += value != UNKNOWN;
    }
}

/* A group is sorted by what its row shows: a count, a sum, or its kernels' worst number. A kernel's
 * architectures share its runs, which `counted_runs` lets count once. */
static void add_to_group(struct kernel_entry *entry, struct kernel_entry kernel,
                         struct assessor *assessor, const struct kernel_query *query,
                         GHashTable *counted_runs)
{
    count_in_group(entry->group, assessor, kernel.record);
    const struct kernel_runs *runs = assessor_runs(assessor, kernel.record);
    if (runs && g_hash_table_add(counted_runs, (void *)runs))
        entry->group->time_share += runs->time_share;
    if (query->sort == SORT_TIME_SHARE)
        entry->number = (int32_t)(entry->group->time_share * SHARE_PARTS);
    else if (query->sort == SORT_KERNEL_COUNT)
        entry->number = entry->group->kernel_count;
    else if (query->sort == SORT_SPILLING_COUNT)
        entry->number = entry->group->spilling_count;
    else if (query->sort == SORT_METRIC && query->metric == METRIC_CODE_SIZE)
        entry->number = entry->group->counts[METRIC_CODE_SIZE] == entry->group->kernel_count
                            ? (int32_t)MIN(entry->group->sums[METRIC_CODE_SIZE], INT32_MAX)
                            : UNKNOWN;
    else if (kernel.number != UNKNOWN &&
             (entry->number == UNKNOWN || (kernel.number > entry->number) == query->descending))
        entry->number = kernel.number;
}

static void clear_entry(void *entry)
{
    g_free(((struct kernel_entry *)entry)->group);
}

GArray *kernel_list(const struct kernel_table *table, struct assessor *assessor,
                    const struct kernel_query *query)
{
    GArray *entries = g_array_new(false, false, sizeof(struct kernel_entry));
    g_array_set_clear_func(entries, clear_entry);
    g_autoptr(GHashTable) groups = hash_table_of_text(NULL, NULL);
    g_autoptr(GHashTable) counted_runs = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < table->records->len; i++) {
        const struct record *record = table->records->pdata[i];
        if (!is_selected(record, query))
            continue;
        struct kernel_entry entry = {record, .number = sort_number(assessor, record, query)};
        if (query->group == GROUP_NONE) {
            entry.text = query->sort == SORT_SOURCE ? group_of(record, GROUP_SOURCE) : NULL;
            entry.number = query->sort == SORT_NAME ? (int32_t)i : entry.number;
            g_array_append_val(entries, entry);
            continue;
        }
        entry.text = group_of(record, query->group);
        size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(groups, entry.text));
        if (!place) {
            struct kernel_group group = {entry.text, .max_registers = UNKNOWN, .min_occupancy = -1};
            entry.group = g_memdup2(&group, sizeof group);
            place = g_array_append_val(entries, entry)->len;
            g_hash_table_insert(groups, (char *)entry.text, GSIZE_TO_POINTER(place));
        }
        add_to_group(&g_array_index(entries, struct kernel_entry, place - 1), entry, assessor,
                     query, counted_runs);
    }
    if (query->group != GROUP_NONE || query->sort != SORT_NAME || query->descending)
        g_array_sort_with_data(entries, compare_entries, (void *)query);
    return entries;
}

struct nearness {
    const struct record *record;
    double time_share; /* 0 unless it is close */
    int32_t registers_to_lose;
    double occupancy;
};

/* With little occupancy left, the next block lost costs the most. */
static bool is_nearer(const struct nearness *left, const struct nearness *right)
{
    if (left->time_share != right->time_share)
        return left->time_share > right->time_share;
    return left->registers_to_lose != right->registers_to_lose
               ? left->registers_to_lose < right->registers_to_lose
               : left->occupancy < right->occupancy;
}

GArray *kernel_list_near_cliff(const struct kernel_table *table, struct assessor *assessor,
                               const char *arch, size_t limit)
{
    const struct kernel_query query = {.arch = arch};
    g_autofree struct nearness *nearest = g_new0(struct nearness, limit + 1);
    size_t count = 0;
    for (size_t i = 0; i < table->records->len; i++) {
        const struct record *record = table->records->pdata[i];
        if (!is_selected(record, &query))
            continue;
        struct assessment assessment = assessor_assess_briefly(assessor, record);
        struct nearness kernel = {record, time_share_of(assessor, record), 1,
                                  assessment.occupancy.fraction};
        /* Headroom is costly, and most kernels would not be listed even with the least of it. */
        if (!assessment.gpu || (count == limit && !is_nearer(&kernel, &nearest[count - 1])))
            continue;
        kernel.registers_to_lose = assessor_assess(assessor, record).headroom.registers_to_lose;
        if (kernel.registers_to_lose == UNKNOWN)
            continue;
        if (kernel.registers_to_lose > CLOSE_REGISTERS)
            kernel.time_share = 0;
        size_t place = count;
        for (; place > 0 && is_nearer(&kernel, &nearest[place - 1]); place--)
            nearest[place] = nearest[place - 1];
        nearest[place] = kernel;
        count = MIN(count + 1, limit);
    }
    GArray *entries = g_array_new(false, false, sizeof(struct kernel_entry));
    for (size_t i = 0; i < count; i++)
        g_array_append_vals(entries, &(struct kernel_entry){nearest[i].record}, 1);
    return entries;
}
