#include "lib/report/table.h"

#include "lib/kernel/metric.h"
#include "lib/report/name_column.h"

#include <string.h>

#define GAP_WIDTH 2
#define NAME_WIDTH_COMFORTABLE 32
#define NAME_WIDTH_LEAST 12

static size_t count_printable_ascii(const char *text)
{
    size_t count = 0;
    while (text[count] >= ' ' && text[count] <= '~')
        count++;
    return count;
}

void text_append_printable(GString *out, const char *text)
{
    size_t plain = count_printable_ascii(text);
    g_string_append_len(out, text, (gssize)plain);
    text += plain;
    if (!*text)
        return;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        g_string_append_unichar(out, g_unichar_iscntrl(character) ? '?' : character);
    }
}

static const json_t *value_at(const json_t *row, const char *path)
{
    const char *dot;
    while ((dot = strchr(path, '.'))) {
        g_autofree char *key = g_strndup(path, dot - path);
        row = json_object_get(row, key);
        path = dot + 1;
    }
    return json_object_get(row, path);
}

static void append_scalar(GString *out, const json_t *value)
{
    if (json_is_string(value))
        g_string_append(out, json_string_value(value));
    else if (json_is_integer(value))
        g_string_append_printf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_real(value))
        g_string_append_printf(out, "%g", json_real_value(value));
    else if (json_is_boolean(value))
        g_string_append(out, json_is_true(value) ? "true" : "false");
}

/* Empty for null. */
static char *value_text(const json_t *value)
{
    GString *text = g_string_new(NULL);
    append_scalar(text, value);
    for (size_t i = 0; i < json_array_size(value); i++) {
        g_string_append(text, i ? ", " : "");
        append_scalar(text, json_array_get(value, i));
    }
    return g_string_free(text, false);
}

static char *cell_text(const json_t *row, const struct column *column)
{
    const json_t *value = value_at(row, column->path);
    if (column->style == COLUMN_PERCENT && json_is_number(value))
        return g_strdup_printf("%d%%", (int)(json_number_value(value) * 100 + 0.5));
    if (json_is_integer(value))
        return g_strdup_printf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    if (!value || json_is_null(value))
        return g_strdup("-");
    g_autofree char *text = value_text(value);
    if (column->style == COLUMN_COMMIT)
        text[commit_shown_length(text)] = '\0';
    GString *cell = g_string_new(NULL);
    text_append_printable(cell, text);
    return g_string_free(cell, false);
}

static int character_width(const char *at)
{
    gunichar character = g_utf8_get_char(at);
    return g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
}

static int text_width(const char *text)
{
    int width = (int)count_printable_ascii(text);
    for (text += width; *text; text = g_utf8_next_char(text))
        width += character_width(text);
    return width;
}

/* Keeps both ends: instantiations of one template differ at the end. */
static void append_shortened(GString *out, const char *text, int width)
{
    const char *head_end = text;
    const char *tail = text + strlen(text);
    int room = width - 1;
    for (; room - character_width(head_end) >= width * 2 / 5; head_end = g_utf8_next_char(head_end))
        room -= character_width(head_end);
    for (; room >= character_width(g_utf8_prev_char(tail)); tail = g_utf8_prev_char(tail))
        room -= character_width(g_utf8_prev_char(tail));
    g_string_append_printf(out, "%.*s…%s%*s", (int)(head_end - text), text, tail, room, "");
}

struct layout {
    struct column column;
    GPtrArray *cells; /* the heading, then one per row */
    int width;
    bool says_something;
};

struct text_table {
    GArray *layouts;
    size_t row_count;
};

static void clear_layout(void *layout)
{
    g_ptr_array_unref(((struct layout *)layout)->cells);
}

static void add_layout(GArray *layouts, struct column column)
{
    struct layout layout = {column, g_ptr_array_new_with_free_func(g_free),
                            text_width(column.heading)};
    g_ptr_array_add(layout.cells, g_strdup(column.heading));
    g_array_append_val(layouts, layout);
}

static void add_metric_layouts(GArray *layouts)
{
    for (const enum metric *metric = metric_headlines(); *metric != METRIC_COUNT; metric++) {
        const struct metric_info *info = metric_info(*metric);
        if (*metric != METRIC_OCCUPANCY)
            add_layout(layouts,
                       (struct column){info->id, info->heading, COLUMN_NUMBER, info->drop_order});
    }
}

struct text_table *text_table_new(const struct column *columns)
{
    struct text_table *table = g_new0(struct text_table, 1);
    table->layouts = g_array_new(false, false, sizeof(struct layout));
    g_array_set_clear_func(table->layouts, clear_layout);
    for (const struct column *column = columns; column->path; column++) {
        if (column->style == COLUMN_HEADLINE_METRICS)
            add_metric_layouts(table->layouts);
        else if (column->heading)
            add_layout(table->layouts, *column);
    }
    return table;
}

void text_table_free(struct text_table *table)
{
    g_array_unref(table->layouts);
    g_free(table);
}

static struct layout *layout_at(GArray *layouts, size_t index)
{
    return &g_array_index(layouts, struct layout, index);
}

void text_table_add(struct text_table *table, const json_t *row)
{
    table->row_count++;
    for (size_t i = 0; i < table->layouts->len; i++) {
        struct layout *layout = layout_at(table->layouts, i);
        char *cell = cell_text(row, &layout->column);
        int width = text_width(cell);
        layout->width = MAX(layout->width, width);
        layout->says_something |= *cell && strcmp(cell, "-") != 0;
        g_ptr_array_add(layout->cells, cell);
    }
}

static void drop_empty_columns(GArray *layouts)
{
    for (size_t i = layouts->len; i-- > 0;)
        if (!layout_at(layouts, i)->says_something && layout_at(layouts, i)->column.drop_order)
            g_array_remove_index(layouts, i);
}

static int total_width(GArray *layouts, int name_width)
{
    int total = -GAP_WIDTH;
    for (size_t i = 0; i < layouts->len; i++) {
        const struct layout *layout = layout_at(layouts, i);
        bool is_name = layout->column.style == COLUMN_NAME;
        total += GAP_WIDTH + (is_name ? MIN(layout->width, name_width) : layout->width);
    }
    return total;
}

static bool drop_one_column(GArray *layouts)
{
    size_t worst = 0;
    for (size_t i = 1; i < layouts->len; i++)
        if (layout_at(layouts, i)->column.drop_order >=
            layout_at(layouts, worst)->column.drop_order)
            worst = i;
    if (!layouts->len || !layout_at(layouts, worst)->column.drop_order)
        return false;
    g_array_remove_index(layouts, worst);
    return true;
}

static void narrow(struct layout *layout, int width)
{
    if (layout->width <= width)
        return;
    layout->width = width;
    name_column_shorten(layout->cells, width);
}

static void fit(GArray *layouts, int width)
{
    while (total_width(layouts, NAME_WIDTH_COMFORTABLE) > width && drop_one_column(layouts))
        continue;
    int name_width = MAX(width, NAME_WIDTH_LEAST);
    while (name_width > NAME_WIDTH_LEAST && total_width(layouts, name_width) > width)
        name_width--;
    for (size_t i = 0; i < layouts->len; i++)
        if (layout_at(layouts, i)->column.style == COLUMN_NAME)
            narrow(layout_at(layouts, i), name_width);
}

static void append_blanks(GString *out, int count)
{
    g_string_set_size(out, out->len + count);
    memset(out->str + out->len - count, ' ', count);
}

void text_table_append(GString *out, struct text_table *table, int width)
{
    GArray *layouts = table->layouts;
    drop_empty_columns(layouts);
    if (width)
        fit(layouts, width);
    for (size_t line = 0; line <= table->row_count; line++) {
        for (size_t i = 0; i < layouts->len; i++) {
            const struct layout *layout = layout_at(layouts, i);
            const char *cell = layout->cells->pdata[line];
            int spare = layout->width - text_width(cell);
            enum column_style style = layout->column.style;
            bool is_right_aligned = style == COLUMN_NUMBER || style == COLUMN_PERCENT;
            append_blanks(out, i ? GAP_WIDTH : 0);
            if (spare < 0) {
                append_shortened(out, cell, layout->width);
                continue;
            }
            append_blanks(out, is_right_aligned ? spare : 0);
            g_string_append(out, cell);
            append_blanks(out, is_right_aligned ? 0 : spare);
        }
        while (out->len && out->str[out->len - 1] == ' ')
            g_string_truncate(out, out->len - 1);
        g_string_append_c(out, '\n');
    }
}

void table_append_text(GString *out, const json_t *rows, const struct column *columns, int width)
{
    struct text_table *table = text_table_new(columns);
    for (size_t row = 0; row < json_array_size(rows); row++)
        text_table_add(table, json_array_get(rows, row));
    text_table_append(out, table, width);
    text_table_free(table);
}

static void append_csv_cell(GString *out, const json_t *value)
{
    g_autofree char *text = value_text(value);
    char first = text[strspn(text, " ")];
    bool formula = !json_is_number(value) && first && strchr("=+-@\t\r\n", first);
    bool quoted = formula || strpbrk(text, ",;\"\t\r\n");
    g_string_append(out, formula ? "\"'" : quoted ? "\"" : "");
    for (const char *at = text; *at; at++)
        g_string_append_len(out, *at == '"' ? "\"\"" : at, *at == '"' ? 2 : 1);
    g_string_append(out, quoted ? "\"" : "");
}

static bool names_metric(const struct column *columns, const char *prefix, const char *id)
{
    size_t length = strlen(prefix);
    for (; columns->path; columns++)
        if (strncmp(columns->path, prefix, length) == 0 && strcmp(columns->path + length, id) == 0)
            return true;
    return false;
}

char **table_csv_paths(const struct column *columns)
{
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    for (const struct column *column = columns; column->path; column++) {
        if (column->style < COLUMN_HEADLINE_METRICS)
            g_strv_builder_add(paths, column->path);
        for (int metric = 0; column->style == COLUMN_OTHER_METRICS && metric < METRIC_COUNT;
             metric++) {
            const char *id = metric_info(metric)->id;
            g_autofree char *path = g_strconcat(column->path, id, NULL);
            if (metric != METRIC_OCCUPANCY && !names_metric(columns, column->path, id))
                g_strv_builder_add(paths, path);
        }
    }
    return g_strv_builder_end(paths);
}

void table_append_csv(GString *out, const json_t *rows, const struct column *columns)
{
    g_auto(GStrv) paths = table_csv_paths(columns);
    for (char **path = paths; *path; path++) {
        /* "occupancy.occupancy" is headed "occupancy". */
        g_auto(GStrv) parts = g_strsplit(*path, ".", -1);
        size_t last = g_strv_length(parts) - 1;
        if (last > 0 && strcmp(parts[last - 1], parts[last]) == 0)
            g_clear_pointer(&parts[last], g_free);
        g_autofree char *heading = g_strjoinv("_", parts);
        g_string_append_printf(out, "%s%s", path == paths ? "" : ",", heading);
    }
    g_string_append(out, "\r\n");
    for (size_t row = 0; row < json_array_size(rows); row++)
        table_append_csv_row(out, json_array_get(rows, row), paths);
}

void table_append_csv_row(GString *out, const json_t *row, char *const *paths)
{
    for (char *const *path = paths; *path; path++) {
        g_string_append(out, path == paths ? "" : ",");
        append_csv_cell(out, value_at(row, *path));
    }
    g_string_append(out, "\r\n");
}
