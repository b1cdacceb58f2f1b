#include "lib/advice/line_diff.h"

#include <stdbool.h>

/* Myers's method: for each number of edits, how far along each diagonal they can lead. */

#define MOST_EDITS 4000

struct lists {
    char *const *before, *const *after;
    int before_count, after_count;
};

/* The rows lie one after another. That for d edits has the diagonals -d, -d + 2, ... d. */
static int *reach_at(GArray *rows, int edits, int diagonal)
{
    return &g_array_index(rows, int, edits *(edits + 1) / 2 + (diagonal + edits) / 2);
}

static bool ends_in_addition(GArray *rows, int edits, int diagonal)
{
    return diagonal == -edits ||
           (diagonal != edits &&
            *reach_at(rows, edits - 1, diagonal - 1) < *reach_at(rows, edits - 1, diagonal + 1));
}

static int after_last_edit(GArray *rows, int edits, int diagonal)
{
    if (edits == 0)
        return 0;
    return ends_in_addition(rows, edits, diagonal) ? *reach_at(rows, edits - 1, diagonal + 1)
                                                   : *reach_at(rows, edits - 1, diagonal - 1) + 1;
}

/* -1 if there are too many. */
static int count_edits(struct lists lists, GArray *rows)
{
    for (int edits = 0; edits <= MOST_EDITS; edits++) {
        g_array_set_size(rows, rows->len + edits + 1);
        for (int diagonal = -edits; diagonal <= edits; diagonal += 2) {
            int x = after_last_edit(rows, edits, diagonal);
            while (x < lists.before_count && x - diagonal < lists.after_count &&
                   g_str_equal(lists.before[x], lists.after[x - diagonal]))
                x++;
            *reach_at(rows, edits, diagonal) = x;
            if (x == lists.before_count && x - diagonal == lists.after_count)
                return edits;
        }
    }
    return -1;
}

static void repeat(GString *steps, enum diff_step step, int count)
{
    for (int i = 0; i < count; i++)
        g_string_append_c(steps, (char)step);
}

static void append_backwards(GString *steps, struct lists lists)
{
    g_autoptr(GArray) rows = g_array_new(false, true, sizeof(int));
    int edits = count_edits(lists, rows);
    if (edits < 0) {
        repeat(steps, STEP_ADD, lists.after_count);
        repeat(steps, STEP_REMOVE, lists.before_count);
    }
    for (int diagonal = lists.before_count - lists.after_count; edits >= 0; edits--) {
        repeat(steps, STEP_KEEP,
               *reach_at(rows, edits, diagonal) - after_last_edit(rows, edits, diagonal));
        if (edits == 0)
            break;
        bool adds = ends_in_addition(rows, edits, diagonal);
        repeat(steps, adds ? STEP_ADD : STEP_REMOVE, 1);
        diagonal += adds ? 1 : -1;
    }
}

GString *line_diff(const GPtrArray *before, const GPtrArray *after)
{
    guint start = 0, end = 0, shorter = MIN(before->len, after->len);
    while (start < shorter && g_str_equal(before->pdata[start], after->pdata[start]))
        start++;
    while (start + end < shorter &&
           g_str_equal(before->pdata[before->len - 1 - end], after->pdata[after->len - 1 - end]))
        end++;
    GString *steps = g_string_new(NULL);
    repeat(steps, STEP_KEEP, (int)end);
    append_backwards(
        steps, (struct lists){(char **)before->pdata + start, (char **)after->pdata + start,
                              (int)(before->len - start - end), (int)(after->len - start - end)});
    repeat(steps, STEP_KEEP, (int)start);
    g_strreverse(steps->str);
    return steps;
}
