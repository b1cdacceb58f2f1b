#include "cli/folder/ninja_log.h"

#include "cli/path.h"

#include <string.h>

#define LOG_SIGNATURE "# ninja log v"
#define DEPS_SIGNATURE "# ninjadeps\n\4\0\0\0"
#define DEPS_RECORD_FLAG 0x80000000u
#define DEPS_HEAD_WORDS 3 /* the output's number and time */

GHashTable *ninja_read_log(struct steps *steps, const char *folder, const char *log_folder,
                           int *version)
{
    GHashTable *hashes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autofree char *path = g_build_filename(log_folder, ".ninja_log", NULL);
    g_autofree char *text = path_read(path, NULL);
    if (!text)
        return hashes;
    if (g_str_has_prefix(text, LOG_SIGNATURE))
        *version = (int)g_ascii_strtoll(text + strlen(LOG_SIGNATURE), NULL, 10);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        for (int time = 0; time < 3; time++)
            strsep(&line, "\t");
        const char *output = strsep(&line, "\t");
        uint64_t hash = line ? g_ascii_strtoull(line, NULL, 16) : 0;
        if (line)
            g_hash_table_insert(hashes, (char *)steps_path(steps, folder, output),
                                g_memdup2(&hash, sizeof hash));
    }
    return hashes;
}

/* A later record of an output takes the place of an earlier one. */
static void add_headers(struct steps *steps, const GPtrArray *paths, const uint32_t *words,
                        size_t count, GHashTable *own_input_counts)
{
    const char *output = words[0] < paths->len ? paths->pdata[words[0]] : NULL;
    struct step *step = output ? steps_find(steps, output) : NULL;
    if (!step || !step->source)
        return;
    if (!g_hash_table_contains(own_input_counts, step))
        g_hash_table_insert(own_input_counts, step, GUINT_TO_POINTER(step->inputs->len));
    g_ptr_array_set_size(step->inputs,
                         (int)GPOINTER_TO_UINT(g_hash_table_lookup(own_input_counts, step)));
    for (size_t i = DEPS_HEAD_WORDS; i < count; i++)
        if (words[i] < paths->len && paths->pdata[words[i]])
            g_ptr_array_add(step->inputs, paths->pdata[words[i]]);
    step->lists_headers = true;
}

void ninja_read_headers(struct steps *steps, const char *folder, const char *log_folder,
                        const char *project)
{
    g_autofree char *path = g_build_filename(log_folder, ".ninja_deps", NULL);
    gsize length = 0;
    g_autofree uint32_t *words = (void *)path_read(path, &length);
    size_t at = (sizeof DEPS_SIGNATURE - 1) / sizeof *words;
    if (!words || length < at * sizeof *words ||
        memcmp(words, DEPS_SIGNATURE, at * sizeof *words) != 0)
        return;
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    g_autoptr(GHashTable) own_input_counts = g_hash_table_new(NULL, NULL);
    for (size_t end = length / sizeof *words, count; at < end; at += 1 + count) {
        count = (words[at] & ~DEPS_RECORD_FLAG) / sizeof *words;
        if (count == 0 || count >= end - at)
            return;
        if (words[at] & DEPS_RECORD_FLAG) {
            add_headers(steps, paths, &words[at + 1], count, own_input_counts);
            continue;
        }
        /* A path is padded with zeros, and followed by a check word. */
        g_autofree char *name = g_strndup((char *)&words[at + 1], (count - 1) * sizeof *words);
        const char *resolved = steps_path(steps, folder, name);
        bool matters = path_within(resolved, project) || path_within(resolved, folder);
        g_ptr_array_add(paths, matters ? (char *)resolved : NULL);
    }
}
