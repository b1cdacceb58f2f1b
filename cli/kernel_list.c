#include "cli/kernel_list.h"

#include "cli/output.h"

#include <stdio.h>
#include <string.h>

static const struct column kernel_columns[] = {
    {"name", "KERNEL", COLUMN_NAME},
    {"configuration", "CONFIGURATION", COLUMN_NAME, 1},
    {"time_share", "TIME", COLUMN_PERCENT, 1},
    {"arch", "ARCH", COLUMN_TEXT},
    HEADLINE_METRIC_COLUMNS,
    {"dynamic_smem", "DYN SMEM", COLUMN_NUMBER, 1},
    {"occupancy", "OCCUPANCY", COLUMN_PERCENT},
    {"block_size", "BLOCK", COLUMN_NUMBER, 2},
    {"limiters", "LIMITED BY", COLUMN_TEXT, 4},
    {"source", "SOURCE", COLUMN_NAME, 3},
    {0},
};

/* A library has tens of thousands of rows, so each goes straight into the table if it can. */
struct kernel_list {
    struct text_table *table;
    GPtrArray *rows; /* those that have to be sorted first */
    bool has_best_block_size;
    bool has_configurations;
};

static void release_row(void *row)
{
    json_decref(row);
}

struct kernel_list *kernel_list_new(void)
{
    struct kernel_list *list = g_new0(struct kernel_list, 1);
    list->table = text_table_new(kernel_columns);
    list->rows = g_ptr_array_new_with_free_func(release_row);
    return list;
}

void kernel_list_free(struct kernel_list *list)
{
    text_table_free(list->table);
    g_ptr_array_unref(list->rows);
    g_free(list);
}

static void copy_member(json_t *row, const json_t *from, const char *key)
{
    json_t *value = json_object_get(from, key);
    if (value && !json_is_null(value))
        json_object_set_nocheck(row, key, value);
}

static json_t *describe_arch(const json_t *kernel, const char *gpu)
{
    const char *arch = json_get_text(kernel, "arch");
    const char *ptx = json_get_text(kernel, "assembled_from");
    /* sm_90a runs on sm_90 alone. */
    bool names_gpu = gpu && (!arch || arch_number(gpu) != arch_number(arch));
    return json_sprintf("%s%s%s%s%s",
                        arch        ? arch
                        : names_gpu ? "unknown"
                                    : "-",
                        names_gpu ? " on " : "", names_gpu ? gpu : "", ptx ? " from " : "",
                        ptx ? ptx : "");
}

static void add_row(const json_t *kernel, void *data)
{
    struct kernel_list *list = data;
    const json_t *occupancy = json_object_get(kernel, "occupancy");
    g_autoptr(json_t) row = json_object();
    static const char *const own[] = {"name", "time_share", "source"};
    static const char *const derived[] = {"occupancy", "block_size", "limiters"};
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
        copy_member(row, kernel, own[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(derived); i++)
        copy_member(row, occupancy, derived[i]);
    for (const enum metric *metric = metric_headlines(); *metric != METRIC_COUNT; metric++)
        if (*metric != METRIC_OCCUPANCY)
            copy_member(row, kernel, metric_info(*metric)->id);
    if (json_get_int(occupancy, "dynamic_smem", 0) > 0)
        copy_member(row, occupancy, "dynamic_smem");
    json_put(row, "arch", describe_arch(kernel, json_get_text(occupancy, "gpu")));
    if (g_strcmp0(json_get_text(occupancy, "block_size_source"), "best") == 0) {
        json_put(row, "block_size", json_sprintf("%d*", (int)json_get_int(row, "block_size", 0)));
        list->has_best_block_size = true;
    }
    if (json_get_bool(kernel, "ambiguous"))
        json_put(row, "name", json_sprintf("(ambiguous) %s", json_get_text(kernel, "name")));
    if (json_get_text(kernel, "configuration")) {
        g_autoptr(GString) settings = g_string_new(json_get_text(kernel, "configuration"));
        g_string_replace(settings, "num_", "", 0);
        json_put_text(row, "configuration", settings->str);
        list->has_configurations = true;
    }
    if (json_get_text(kernel, "configuration") || json_object_get(kernel, "time_share"))
        g_ptr_array_add(list->rows, g_steal_pointer(&row));
    else
        text_table_add(list->table, row);
}

static void ignore_head(G_GNUC_UNUSED const json_t *head, G_GNUC_UNUSED void *data)
{
}

struct row_sink kernel_list_sink(struct kernel_list *list)
{
    return (struct row_sink){add_row, list, ignore_head};
}

static int compare_configurations(const void *left_row, const void *right_row)
{
    const json_t *left = *(json_t *const *)left_row, *right = *(json_t *const *)right_row;
    const char *first = json_get_text(left, "configuration");
    const char *second = json_get_text(right, "configuration");
    int order = strcmp(json_get_text(left, "name"), json_get_text(right, "name"));
    return order ? order : strverscmp(first ? first : "", second ? second : "");
}

static int compare_times(const void *left_row, const void *right_row)
{
    double left = json_number_value(json_object_get(*(json_t *const *)left_row, "time_share"));
    double right = json_number_value(json_object_get(*(json_t *const *)right_row, "time_share"));
    return (left < right) - (left > right);
}

static char **split_settings(const json_t *row)
{
    const char *settings = json_get_text(row, "configuration");
    return g_strsplit(settings ? settings : "", " ", -1);
}

/* Leaves the rows of one kernel only the settings that tell them apart. */
static void drop_shared_settings(json_t **rows, size_t count)
{
    g_auto(GStrv) first = split_settings(rows[0]);
    g_autoptr(GHashTable) shared = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **setting = first; *setting; setting++)
        g_hash_table_add(shared, *setting);
    for (size_t i = 1; i < count; i++) {
        g_auto(GStrv) settings = split_settings(rows[i]);
        for (char **setting = first; *setting; setting++)
            if (!g_strv_contains((const char *const *)settings, *setting))
                g_hash_table_remove(shared, *setting);
    }
    for (size_t i = 0; i < count && g_hash_table_size(shared) < g_strv_length(first); i++) {
        g_auto(GStrv) settings = split_settings(rows[i]);
        g_autoptr(GString) own = g_string_new(NULL);
        for (char **setting = settings; *setting; setting++)
            if (!g_hash_table_contains(shared, *setting))
                g_string_append_printf(own, "%s%s", own->len ? " " : "", *setting);
        json_put_text(rows[i], "configuration", own->str);
    }
}

/* A JIT cache has no order of its own, so the configurations of a kernel are put side by side. */
static void group_configurations(GPtrArray *list)
{
    g_ptr_array_sort(list, compare_configurations);
    json_t **rows = (json_t **)list->pdata;
    for (guint first = 0, end = 0; first < list->len; first = end) {
        while (end < list->len &&
               json_equal(json_object_get(rows[end], "name"), json_object_get(rows[first], "name")))
            end++;
        drop_shared_settings(rows + first, end - first);
    }
}

void kernel_list_print(struct kernel_list *list, bool by_time)
{
    if (list->has_configurations)
        group_configurations(list->rows);
    if (by_time)
        g_ptr_array_sort(list->rows, compare_times);
    for (guint i = 0; i < list->rows->len; i++)
        text_table_add(list->table, list->rows->pdata[i]);
    g_autoptr(GString) text = g_string_new(NULL);
    text_table_append(text, list->table, output_width());
    fputs(text->str, stdout);
    if (list->has_best_block_size)
        output_line("* No block size is known, so this is the best attainable; see --block-size.");
}
