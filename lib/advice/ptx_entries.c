#include "lib/advice/ptx_entries.h"

#include "lib/kernel/name.h"
#include "lib/kernel/source_lines.h"

static void skip_space(struct span *text)
{
    while (!span_empty(*text) && g_ascii_isspace(*text->at))
        text->at++;
}

static bool take_number(struct span *text, int32_t *number)
{
    skip_space(text);
    return span_take_number(text, number);
}

/* From the numbers of the `.file` directives to their paths. */
static GHashTable *read_files(struct span text)
{
    GHashTable *files = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (int32_t number; span_take_past(&text, ".file");) {
        if (!take_number(&text, &number) || !span_take_past(&text, "\""))
            continue;
        g_autofree char *path = span_dup(span_take_field(&text, '"'));
        g_hash_table_insert(files, GINT_TO_POINTER(number),
                            g_path_is_absolute(path) ? g_canonicalize_filename(path, NULL)
                                                     : g_steal_pointer(&path));
    }
    return files;
}

/* A body's first `.loc` directive has the line of its kernel's name. */
static const struct source_lines *read_line(struct facts *facts, GHashTable *files,
                                            struct span body)
{
    const char *next_entry = span_find(body, ".entry");
    body.end = next_entry ? next_entry : body.end;
    struct source_lines lines = {0};
    for (int32_t file; g_hash_table_size(files) > 0 && span_take_past(&body, ".loc");)
        if (take_number(&body, &file) && take_number(&body, &lines.own.line))
            return (lines.own.file = g_hash_table_lookup(files, GINT_TO_POINTER(file)))
                       ? source_lines_copy(facts, &lines)
                       : NULL;
    return NULL;
}

bool ptx_next_entry(struct span *text, struct span *name, struct span *head)
{
    while (span_take_past(text, ".entry")) {
        skip_space(text);
        *name = (struct span){text->at, text->at};
        while (name->end < text->end &&
               (g_ascii_isalnum(*name->end) || (*name->end && strchr("_$%", *name->end))))
            name->end++;
        *head = (struct span){name->end, name->end};
        /* A declaration ends in a semicolon, but so does a `.pragma "..."` before a body. */
        while (head->end < text->end && *head->end != '{' &&
               (*head->end != ';' || head->end[-1] == '"'))
            head->end++;
        text->at = head->end;
        if (!span_empty(*name) && span_starts(*text, "{"))
            return true;
    }
    return false;
}

struct ptx_entries *ptx_entries_read(struct span text, GError **error)
{
    struct ptx_entries *entries = g_new(struct ptx_entries, 1);
    *entries =
        (struct ptx_entries){facts_new(), g_array_new(false, false, sizeof(struct span)), text};
    g_autoptr(GHashTable) files = read_files(text);
    for (struct span name, head; ptx_next_entry(&text, &name, &head);) {
        struct record kernel = record_blank(RECORD_KERNEL);
        kernel.symbol = facts_text(entries->kernels, name.at, (gssize)span_length(name));
        kernel.lines = read_line(entries->kernels, files, text);
        facts_add(entries->kernels, &kernel);
        g_array_append_val(entries->heads, head);
    }
    if (!kernel_names_assign(entries->kernels, error))
        g_clear_pointer(&entries, ptx_entries_free);
    return entries;
}

void ptx_entries_free(struct ptx_entries *entries)
{
    if (!entries)
        return;
    facts_free(entries->kernels);
    g_array_unref(entries->heads);
    g_free(entries);
}

GString *ptx_entries_set_bounds(const struct ptx_entries *entries, const int32_t *max_threads,
                                int min_blocks)
{
    g_autoptr(GRegex) old_bounds = g_regex_new(
        "\\.(maxntid|minnctapersm|maxnreg)\\s+\\d+(\\s*,\\s*\\d+)*", G_REGEX_RAW, 0, NULL);
    GString *edited = g_string_sized_new(span_length(entries->text));
    const char *copied = entries->text.at;
    for (guint i = 0; i < entries->heads->len; i++) {
        struct span head = g_array_index(entries->heads, struct span, i);
        if (max_threads[i] == 0)
            continue;
        span_append(edited, (struct span){copied, head.at});
        g_autofree char *bare =
            g_regex_replace_literal(old_bounds, head.at, (gssize)span_length(head), 0, "", 0, NULL);
        g_string_append(edited, bare);
        /* ptxas refuses a maximum beside an exact block size. */
        if (!span_find(head, ".reqntid"))
            g_string_append_printf(edited, "\n.maxntid %d, 1, 1", max_threads[i]);
        g_string_append_printf(edited, "\n.minnctapersm %d\n", min_blocks);
        copied = head.end;
    }
    span_append(edited, (struct span){copied, entries->text.end});
    return edited;
}
