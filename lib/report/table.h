/* An array of JSON objects as a text table or as CSV. */
#pragma once
#include "lib/base/commit.h"
#include "lib/base/json.h"

enum column_style {
    COLUMN_TEXT,
    COLUMN_NAME, /* text that is shortened when the table is too wide */
    COLUMN_NUMBER,
    COLUMN_PERCENT, /* of a fraction; CSV keeps the fraction */
    COLUMN_COMMIT,  /* abbreviated; CSV keeps it whole */
    COLUMN_HEADLINE_METRICS,
    COLUMN_OTHER_METRICS,
};

struct column {
    const char *path;    /* "registers", "occupancy.gpu"; with `_` for `.` it heads the CSV */
    const char *heading; /* NULL for a column that only the CSV has */
    enum column_style style;
    int drop_order; /* if not 0, a table too wide loses it; higher numbers go first */
};

/* Entries that stand for several columns from the table of metrics, occupancy apart. The first
 * gives a text table the headline metrics. The second gives a CSV each metric of the member
 * `prefix` ("", "before.") that no other entry names. It goes last, so that columns which have been
 * released keep their places. */
// clang-format off
#define HEADLINE_METRIC_COLUMNS {"", NULL, COLUMN_HEADLINE_METRICS}
#define OTHER_METRIC_COLUMNS(prefix) {prefix, NULL, COLUMN_OTHER_METRICS}
// clang-format on

/* `columns` ends with an entry without a path. A `width` of 0 means any. */
void table_append_text(GString *out, const json_t *rows, const struct column *columns, int width);

/* The same for rows that come one by one. It keeps only their text, and can be appended once. */
struct text_table *text_table_new(const struct column *columns);
void text_table_add(struct text_table *table, const json_t *row);
void text_table_append(GString *out, struct text_table *table, int width);
void text_table_free(struct text_table *table);

/* RFC 4180. Text that a spreadsheet would run as a formula gets a leading apostrophe. */
void table_append_csv(GString *out, const json_t *rows, const struct column *columns);

/* For rows that come one by one: the path of each column of the CSV, and a row of those. */
char **table_csv_paths(const struct column *columns);
void table_append_csv_row(GString *out, const json_t *row, char *const *paths);

/* Appends users' text with control characters replaced, so that it cannot drive a terminal. */
void text_append_printable(GString *out, const char *text);
