#include "lib/report/summary_table.h"

#include "lib/kernel/name.h"
#include "lib/verdict/release_summary.h"

#define NAME_CHARACTERS_SHOWN 48

static char *describe_code_size(const int64_t bytes[2])
{
    if (bytes[0] < 0 || bytes[1] < 0)
        return g_strdup("unknown");
    g_autofree char *before = g_format_size(bytes[0]);
    g_autofree char *after = g_format_size(bytes[1]);
    g_autoptr(GString) text = g_string_new(NULL);
    if (!bytes[0] || !bytes[1] || bytes[0] == bytes[1])
        g_string_printf(text, "%s%s", bytes[1] ? after : before, bytes[1] ? "" : ", gone");
    else
        g_string_printf(text, "%s -> %s", before, after);
    double percent =
        bytes[0] && bytes[1] ? 100.0 * (double)(bytes[1] - bytes[0]) / (double)bytes[0] : 0;
    if (ABS(percent) >= 0.05)
        g_string_append_printf(text, ", %+.1f%%", percent);
    g_string_replace(text, "\u00a0", " ", 0);
    return g_strdup(text->str);
}

/* The end of a qualified name says most. */
static char *shorten(const char *name)
{
    glong excess = g_utf8_strlen(name, -1) - NAME_CHARACTERS_SHOWN;
    return excess > 0 ? g_strconcat("...", g_utf8_offset_to_pointer(name, excess + 3), NULL)
                      : g_strdup(name);
}

static GPtrArray *list_rows(const char *heading, const GArray *summary, const char *unnamed)
{
    GPtrArray *rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    const char *headings[SUMMARY_COLUMNS + 1] = {heading, "Better",  "Worse",    "Same",
                                                 "Added", "Removed", "Code size"};
    if (summary->len)
        g_ptr_array_add(rows, g_strdupv((char **)headings));
    for (size_t i = 0; i < summary->len; i++) {
        const struct summary_row *row = &g_array_index(summary, struct summary_row, i);
        const size_t counts[] = {row->better, row->worse, row->same, row->added, row->removed};
        char **cells = g_new0(char *, SUMMARY_COLUMNS + 1);
        cells[0] = shorten(row->name ? row->name : unnamed);
        for (size_t column = 0; column < G_N_ELEMENTS(counts); column++)
            cells[1 + column] = g_strdup_printf("%zu", counts[column]);
        cells[SUMMARY_COLUMNS - 1] = describe_code_size(row->code_bytes);
        g_ptr_array_add(rows, cells);
    }
    return rows;
}

GPtrArray *summary_architecture_rows(const struct verdict_view *view)
{
    return list_rows("Architecture", view->architectures, "unknown");
}

GPtrArray *summary_template_rows(const struct verdict_view *view)
{
    return list_rows("Moved most", view->templates, UNNAMED);
}
