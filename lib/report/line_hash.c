#include "lib/report/line_hash.h"

#include "lib/base/hash.h"

#include <stdbool.h>

/* A line's hash is a polynomial over the next WINDOW UTF-16 units of the file, which reach into the
 * lines after it. Blanks and tabs are left out, and every kind of line end counts as one "\n". */
#define WINDOW 100
#define FACTOR 37
#define END_OF_FILE 0xffff

static GArray *significant_units(GBytes *text)
{
    GArray *units = g_array_new(false, true, sizeof(gunichar2));
    g_autofree char *valid =
        g_utf8_make_valid(g_bytes_get_data(text, NULL), (gssize)g_bytes_get_size(text));
    g_autofree gunichar2 *all = g_utf8_to_utf16(valid, -1, NULL, NULL, NULL);
    for (const gunichar2 *at = all; at && *at; at++) {
        gunichar2 unit = *at == '\r' ? '\n' : *at;
        if (*at != ' ' && *at != '\t' && !(*at == '\n' && at > all && at[-1] == '\r'))
            g_array_append_val(units, unit);
    }
    return g_array_append_vals(units, &(gunichar2){END_OF_FILE}, 1);
}

GPtrArray *line_hashes(GBytes *text)
{
    g_autoptr(GArray) units = significant_units(text);
    guint count = units->len;
    g_array_set_size(units, count + WINDOW);
    const gunichar2 *unit = &g_array_index(units, gunichar2, 0);
    GPtrArray *hashes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = hash_table_of_text(g_free, NULL);
    for (guint start = 0; start < count; start++) {
        if (start > 0 && unit[start - 1] != '\n')
            continue;
        uint64_t hash = 0;
        for (guint i = start; i < start + WINDOW; i++)
            hash = hash * FACTOR + unit[i];
        char *digits = g_strdup_printf("%" G_GINT64_MODIFIER "x", (guint64)hash);
        int occurrence = GPOINTER_TO_INT(g_hash_table_lookup(seen, digits)) + 1;
        g_ptr_array_add(hashes, g_strdup_printf("%s:%d", digits, occurrence));
        g_hash_table_replace(seen, digits, GINT_TO_POINTER(occurrence));
    }
    return hashes;
}
