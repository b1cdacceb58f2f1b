/* Nsight Compute's CSV, with a row for each metric or for each launch, and the plain table that
 * has a row for each shape. */
#include "lib/base/error.h"
#include "lib/input/profile/local_number.h"
#include "lib/input/profile/readers.h"
#include "lib/input/text/lines.h"

#include <math.h>

#define ROW_BYTES_MAX (8 * 1024 * 1024)
#define NUMBER_MAX 9e18

enum field {
    /* Numbers. */
    FIELD_BLOCK_SIZE,
    FIELD_GRID_BLOCKS,
    FIELD_DYNAMIC_SMEM,
    FIELD_STATIC_SMEM,
    FIELD_REGISTERS,
    FIELD_DURATION,
    FIELD_LAUNCHES,
    FIELD_SM_COUNT,
    FIELD_CAPABILITY,
    FIELD_ID,
    /* Texts. */
    FIELD_NAME,
    FIELD_GPU,
    FIELD_METRIC_NAME,
    FIELD_METRIC_UNIT,
    FIELD_METRIC_VALUE,
    FIELD_COUNT,
};

/* The plain table's heading, then Nsight Compute's label and its metric's name. */
static const char *const headings[FIELD_COUNT][3] = {
    [FIELD_BLOCK_SIZE] = {"block_size", "Block Size", "launch__block_size"},
    [FIELD_GRID_BLOCKS] = {"grid_blocks", "Grid Size", "launch__grid_size"},
    [FIELD_DYNAMIC_SMEM] = {"dynamic_smem", "Dynamic Shared Memory Per Block",
                            "launch__shared_mem_per_block_dynamic"},
    [FIELD_STATIC_SMEM] = {"static_smem", "Static Shared Memory Per Block",
                           "launch__shared_mem_per_block_static"},
    [FIELD_REGISTERS] = {"registers", "Registers Per Thread", "launch__registers_per_thread"},
    [FIELD_DURATION] = {"total_ns", "Duration", "gpu__time_duration.sum"},
    [FIELD_LAUNCHES] = {"launches"},
    [FIELD_SM_COUNT] = {"sm_count", "# SMs", "device__attribute_multiprocessor_count"},
    [FIELD_CAPABILITY] = {"compute_capability", "CC"},
    [FIELD_ID] = {"ID"},
    [FIELD_NAME] = {"symbol", "Kernel Name"},
    [FIELD_GPU] = {"gpu", "device__attribute_display_name"},
    [FIELD_METRIC_NAME] = {"Metric Name"},
    [FIELD_METRIC_UNIT] = {"Metric Unit"},
    [FIELD_METRIC_VALUE] = {"Metric Value"},
};

struct table {
    struct profile *profile;
    struct line_splitter lines;
    GString *row;             /* a quoted cell may span lines */
    bool row_is_open;         /* within such a cell */
    char separator;           /* 0 until the header is found */
    int columns[FIELD_COUNT]; /* -1 if absent */
    GPtrArray *units;         /* the row under a wide header, or NULL */
    char decimal_mark;
    bool in_other_table; /* one that Nsight Compute put between its rows */

    /* The launch being collected. A number that is not stated is negative. */
    char *name, *gpu;
    double numbers[FIELD_NAME];
};

static GPtrArray *split_cells(struct span row, char separator)
{
    GPtrArray *cells = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) cell = g_string_new(NULL);
    for (bool quoted = false;; row.at++) {
        if (span_empty(row) || (*row.at == separator && !quoted)) {
            g_ptr_array_add(cells, g_strstrip(g_strdup(cell->str)));
            g_string_truncate(cell, 0);
            if (span_empty(row))
                return cells;
        } else if (*row.at != '"' || (quoted && span_starts(row, "\"\"") && row.at++)) {
            g_string_append_c(cell, *row.at);
        } else {
            quoted = !quoted;
        }
    }
}

static const char *cell_of(const struct table *table, const GPtrArray *cells, enum field field)
{
    int column = table->columns[field];
    return cells && column >= 0 && column < (int)cells->len ? cells->pdata[column] : "";
}

static enum field find_field(const char *heading)
{
    for (int field = 0; field < FIELD_COUNT; field++)
        for (size_t i = 0; i < G_N_ELEMENTS(*headings) && headings[field][i]; i++)
            if (g_ascii_strcasecmp(heading, headings[field][i]) == 0)
                return field;
    return FIELD_COUNT;
}

/* A number, or the product of "(16, 16, 1)". */
static bool read_number(struct table *table, struct span text, enum number_kind kind,
                        double *number)
{
    if (!span_take(&text, "("))
        return local_number_read(text, kind, &table->decimal_mark, number);
    *number = span_take_end(&text, ")");
    g_autofree char *list = g_strndup(text.at, span_length(text));
    g_auto(GStrv) factors = g_strsplit(list, strstr(list, ", ") ? ", " : ",", -1);
    double factor;
    for (char **each = factors; *each; each++, *number *= factor)
        if (!local_number_read(span_of(*each), kind, &table->decimal_mark, &factor))
            return false;
    return true;
}

/* In nanoseconds or bytes; 0 for a unit that is not known. */
static double scale_of(const char *unit)
{
    static const struct {
        const char *name;
        double scale;
    } units[] = {{"", 1},          {"ns", 1},   {"nsecond", 1},   {"us", 1e3},
                 {"usecond", 1e3}, {"ms", 1e6}, {"msecond", 1e6}, {"s", 1e9},
                 {"second", 1e9},  {"byte", 1}, {"Kbyte", 1e3},   {"Mbyte", 1e6}};
    struct span rest = span_of(unit), name = span_take_field(&rest, '/');
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (span_is(name, units[i].name))
            return units[i].scale;
    return 0;
}

/* "32.77 Kbyte" is 32,768 bytes; two more would cost another unit of allocation. A figure has at
 * least two decimals, which are left out where they are zero. */
static double undo_rounding(double bytes, const char *point, double scale)
{
    double doubt = scale / pow(10, (double)MAX(point ? strlen(point + 1) : 0, 2)) / 2;
    for (int unit = 1024; unit > 1 && scale > 1; unit /= 2)
        if (fabs(round(bytes / unit) * unit - bytes) <= doubt)
            return round(bytes / unit) * unit;
    return bytes;
}

static bool is_size(enum field field)
{
    return field == FIELD_DYNAMIC_SMEM || field == FIELD_STATIC_SMEM;
}

static bool has_unit(enum field field)
{
    return is_size(field) || field == FIELD_DURATION;
}

/* A script that writes the plain table may give its nanoseconds a fraction. */
static enum number_kind kind_of(const struct table *table, enum field field, double scale)
{
    bool is_of_script = table->columns[FIELD_ID] < 0 && field == FIELD_DURATION;
    return scale > 1 || field == FIELD_CAPABILITY || is_of_script ? NUMBER_SCALED : NUMBER_WHOLE;
}

static bool set_field(struct table *table, enum field field, const char *text, const char *unit,
                      GError **error)
{
    if (field >= FIELD_METRIC_NAME || !*text || g_str_equal(text, "n/a") ||
        g_str_equal(text, "nan"))
        return true;
    if (field >= FIELD_NAME) {
        char **kept = field == FIELD_NAME ? &table->name : &table->gpu;
        g_free(*kept);
        *kept = g_utf8_make_valid(text, -1);
        return true;
    }
    double number, scale = has_unit(field) ? scale_of(unit) : 1;
    enum number_kind kind = kind_of(table, field, scale);
    bool is_count = kind == NUMBER_WHOLE && field != FIELD_DURATION;
    if (!scale || !read_number(table, span_of(text), kind, &number) ||
        number * scale > NUMBER_MAX || (is_count && number != floor(number))) {
        g_autofree char *shown = g_strdup_printf("%.40s %.20s", text, unit);
        g_autofree char *valid = g_utf8_make_valid(g_strchomp(shown), -1);
        return fail(error, ERROR_INVALID, "cannot read \"%s\" as %s, which is a %snumber%s", valid,
                    headings[field][0], is_count ? "whole " : "", scale ? "" : " in a known unit");
    }
    number *= scale;
    table->numbers[field] =
        is_size(field) ? undo_rounding(number, strrchr(text, table->decimal_mark), scale) : number;
    return true;
}

static int32_t figure_of(const struct table *table, enum field field)
{
    double number = table->numbers[field];
    return number < 0 ? UNKNOWN : number > INT32_MAX ? -1 : (int32_t)lround(number);
}

static void forget_launch(struct table *table)
{
    g_clear_pointer(&table->name, g_free);
    g_clear_pointer(&table->gpu, g_free);
    for (int field = 0; field < FIELD_NAME; field++)
        table->numbers[field] = -1;
}

/* A spreadsheet's row of sums would halve every share. A kernel may have that name too. */
static bool is_row_of_sums(const struct table *table)
{
    return table->name && g_ascii_strcasecmp(table->name, "total") == 0 &&
           llround(table->numbers[FIELD_DURATION]) == table->profile->total_ns;
}

static bool end_launch(struct table *table, GError **error)
{
    const double *numbers = table->numbers;
    if ((!table->name && numbers[FIELD_BLOCK_SIZE] < 0) || is_row_of_sums(table)) {
        forget_launch(table);
        return true;
    }
    if (table->columns[FIELD_ID] >= 0 && numbers[FIELD_BLOCK_SIZE] < 1 && table->name &&
        (g_str_equal(table->name, "graph") || g_str_equal(table->name, "range"))) {
        profile_add_missing(table->profile,
                            "it timed graphs or ranges whole, and not their kernels");
        forget_launch(table);
        return true;
    }
    struct observation seen = {
        .name = table->name,
        .launch = {.block_size = figure_of(table, FIELD_BLOCK_SIZE),
                   .dynamic_smem = figure_of(table, FIELD_DYNAMIC_SMEM),
                   .grid_blocks = llround(numbers[FIELD_GRID_BLOCKS]),
                   .count = numbers[FIELD_LAUNCHES] < 0 ? 1 : llround(numbers[FIELD_LAUNCHES]),
                   .total_ns = llround(MAX(numbers[FIELD_DURATION], 0))},
        .registers = figure_of(table, FIELD_REGISTERS),
        .static_smem = figure_of(table, FIELD_STATIC_SMEM),
        .total_smem = UNKNOWN,
    };
    profile_add_gpu(table->profile, table->gpu,
                    (int)lround(MIN(numbers[FIELD_CAPABILITY], 999) * 10),
                    MAX(figure_of(table, FIELD_SM_COUNT), 0));
    bool added = profile_add(table->profile, &seen, error);
    forget_launch(table);
    return added;
}

/* A spreadsheet may have saved the file with another separator. */
static bool read_header(struct table *table, struct span row)
{
    for (const char *separator = ",;\t"; *separator; separator++) {
        g_autoptr(GPtrArray) cells = split_cells(row, *separator);
        int columns[FIELD_COUNT + 1];
        memset(columns, -1, sizeof columns);
        for (int i = (int)cells->len; i-- > 0;)
            columns[find_field(cells->pdata[i])] = i;
        if (columns[FIELD_NAME] < 0 || (columns[FIELD_ID] < 0 && columns[FIELD_BLOCK_SIZE] < 0))
            continue;
        memcpy(table->columns, columns, sizeof table->columns);
        table->separator = *separator;
        table->decimal_mark = *separator == ';' ? ',' : '.';
        g_clear_pointer(&table->units, g_ptr_array_unref);
        profile_add_tool(table->profile, columns[FIELD_ID] < 0 ? "csv" : "ncu");
        return true;
    }
    return false;
}

/* A spreadsheet's empty row, or its row of sums, has no ID either. */
static bool names_units(const struct table *table, const GPtrArray *cells)
{
    for (int field = 0; field < FIELD_NAME; field++)
        if (has_unit(field) && g_ascii_isalpha(*cell_of(table, cells, field)))
            return true;
    return false;
}

static bool read_row(struct table *table, struct span row, GError **error)
{
    g_autoptr(GPtrArray) cells = split_cells(row, table->separator);
    if (find_field(cell_of(table, cells, FIELD_NAME)) == FIELD_NAME && read_header(table, row))
        return end_launch(table, error);
    const char *id = cell_of(table, cells, FIELD_ID);
    bool of_ncu = table->columns[FIELD_ID] >= 0;
    if (of_ncu && !g_ascii_isdigit(*id)) {
        if (!*id && names_units(table, cells)) {
            g_clear_pointer(&table->units, g_ptr_array_unref);
            table->units = g_steal_pointer(&cells);
        }
        table->in_other_table |= *id != '\0';
        return true;
    }
    for (int field = 0; field < FIELD_COUNT; field++)
        if (table->columns[field] >= (int)cells->len)
            return table->in_other_table ||
                   fail(error, ERROR_INVALID, "the row is cut short: it has no %s",
                        headings[field][0]);
    table->in_other_table = false;

    double number = -1;
    read_number(table, span_of(id), NUMBER_WHOLE, &number);
    if ((!of_ncu || number != table->numbers[FIELD_ID]) && !end_launch(table, error))
        return false;
    for (int field = 0; field < FIELD_METRIC_NAME; field++)
        if (!set_field(table, field, cell_of(table, cells, field),
                       cell_of(table, table->units, field), error))
            return false;
    return set_field(table, find_field(cell_of(table, cells, FIELD_METRIC_NAME)),
                     cell_of(table, cells, FIELD_METRIC_VALUE),
                     cell_of(table, cells, FIELD_METRIC_UNIT), error);
}

/* Reports that look like a profile, but have lost what a verdict needs. */
static bool refuse_digest(struct span line, GError **error)
{
    if (span_find(line, "Kernel Name") && span_find(line, "Invocations"))
        return fail(error, ERROR_UNUSABLE,
                    "this is Nsight Compute's summary, which averages over different launches: "
                    "export it without --print-summary");
    if ((span_find(line, "GrdX") && span_find(line, "BlkX")) ||
        (span_find(line, "Total Time (") && span_find(line, "Time (%)")))
        return fail(
            error, ERROR_UNUSABLE,
            "this is a report of `nsys stats`, which rounds shared memory or leaves it out: "
            "give the .sqlite file that it made, or that of `nsys export --type sqlite`");
    return true;
}

static bool read_line(void *context, const struct line *line, GError **error)
{
    struct table *table = context;
    /* Above the header are the profiler's messages and whatever the program printed. */
    if (!table->separator) {
        if (!refuse_digest(line->text, error))
            return false;
        if (!line->overlong)
            read_header(table, line->text);
        return true;
    }
    if (span_empty(span_trim(line->text)) || (!table->row_is_open && span_starts(line->text, "==")))
        return true;
    span_append(table->row, line->text);
    for (struct span rest = line->text; span_take_past(&rest, "\"");)
        table->row_is_open = !table->row_is_open;
    bool done =
        table->row->len < ROW_BYTES_MAX || fail(error, ERROR_TOO_LARGE, "the row has no end");
    if (done && !table->row_is_open) {
        done = read_row(table, span_of_string(table->row), error);
        g_string_truncate(table->row, 0);
    }
    if (!done)
        g_prefix_error(error, "line %" G_GINT64_FORMAT ": ", table->lines.number);
    return done;
}

static void *begin(struct profile *profile)
{
    struct table *table = g_new0(struct table, 1);
    table->profile = profile;
    table->lines = (struct line_splitter){read_line, table, ROW_BYTES_MAX};
    line_splitter_init(&table->lines);
    table->row = g_string_new(NULL);
    forget_launch(table);
    return table;
}

static bool feed(void *state, struct span text, GError **error)
{
    return line_splitter_feed(&((struct table *)state)->lines, text, error);
}

static bool finish(void *state, GError **error)
{
    struct table *table = state;
    if (!line_splitter_finish(&table->lines, error))
        return false;
    if (!table->separator)
        return fail(error, ERROR_INVALID,
                    "this is no profile: give " PROFILE_KINDS
                    ". For a .ncu-rep, run `ncu --import FILE --csv --page raw`");
    if (table->row_is_open)
        return fail(error, ERROR_INVALID, "the profile is cut short: it ends within a quoted cell");
    return end_launch(table, error);
}

static void free_table(void *state)
{
    struct table *table = state;
    forget_launch(table);
    line_splitter_clear(&table->lines);
    g_string_free(table->row, true);
    g_clear_pointer(&table->units, g_ptr_array_unref);
    g_free(table);
}

const struct profile_reader csv_reader = {begin, feed, finish, free_table};
