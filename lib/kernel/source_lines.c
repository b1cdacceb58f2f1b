#include "lib/kernel/source_lines.h"

#include <string.h>

static void append_place(GString *out, struct source_line place)
{
    g_string_append_uri_escaped(out, place.file, "/", false);
    g_string_append_printf(out, ":%d", place.line);
}

void source_lines_append(GString *out, const struct source_lines *lines)
{
    append_place(out, lines->own);
    for (int i = 0; i < lines->spill_count; i++) {
        const struct spill_line *spill = &lines->spills[i];
        append_place(g_string_append_c(out, ','), spill->place);
        g_string_append_printf(out, ":%d:%d:%d", spill->store_bytes, spill->load_bytes,
                               spill->loop_bytes);
    }
}

/* "FILE:N:N...", with exactly `count` numbers. Returns the file, or NULL. */
static const char *parse_field(struct facts *facts, const char *field, int32_t *numbers,
                               guint count)
{
    g_auto(GStrv) parts = g_strsplit(field, ":", (int)count + 1);
    if (g_strv_length(parts) != count + 1)
        return NULL;
    for (guint i = 0; i < count; i++) {
        guint64 number;
        if (!g_ascii_string_to_unsigned(parts[i + 1], 10, 0, INT32_MAX, &number, NULL))
            return NULL;
        numbers[i] = (int32_t)number;
    }
    g_autofree char *file = g_uri_unescape_string(parts[0], NULL);
    return file && *file && strlen(file) <= SOURCE_PATH_BYTES_MAX && numbers[0] > 0
               ? facts_label(facts, file)
               : NULL;
}

struct source_lines *source_lines_parse(struct facts *facts, const char *text)
{
    g_auto(GStrv) fields = g_strsplit(text, ",", SPILL_LINES_KEPT + 1);
    struct source_lines lines = {0};
    if (!fields[0] || !(lines.own.file = parse_field(facts, fields[0], &lines.own.line, 1)))
        return NULL;
    for (char **field = fields + 1; *field; field++) {
        int32_t numbers[4];
        const char *file = parse_field(facts, *field, numbers, G_N_ELEMENTS(numbers));
        if (!file)
            return NULL;
        lines.spills[lines.spill_count++] =
            (struct spill_line){{file, numbers[0]}, numbers[1], numbers[2], numbers[3]};
    }
    return source_lines_copy(facts, &lines);
}

bool source_is_library(const char *file)
{
    static const char *const marks[] = {"/usr/include/",   "/usr/local/cuda",  "/opt/cuda/",
                                        "-linux/include/", "/include/c++/",    "/lib/clang/",
                                        "/lib/gcc/",       "/site-packages/",  "/dist-packages/",
                                        "/hpc_sdk/",       "/triton/language/"};
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        if (strstr(file, marks[i]))
            return true;
    return false;
}
