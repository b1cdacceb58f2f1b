#include "cli/hook/source_paths.h"

#include "cli/hook/paths.h"
#include "cli/hook/variables.h"
#include "cli/vcs/git.h"
#include "lib/base/hash.h"

#include <stdlib.h>
#include <sys/stat.h>

#define SOURCE_BYTES_MAX (64 * 1024 * 1024)

static char *project_folder(void)
{
    const char *chosen = g_getenv(VARIABLE_SOURCE_ROOT);
    g_autofree char *here = realpath(chosen ? chosen : ".", NULL);
    char *top = here && !chosen ? git_top_folder(here) : NULL;
    return top ? top : here ? g_steal_pointer(&here) : g_strdup(".");
}

/* The file on this machine, or NULL. */
static char *find_file(const char *path)
{
    if (g_path_is_absolute(path) && g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return g_strdup(path);
    g_autofree char *project = project_folder();
    for (const char *tail = path; tail && !source_is_library(path); tail = strchr(tail + 1, '/')) {
        g_autofree char *candidate = g_build_filename(project, tail, NULL);
        if (g_file_test(candidate, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&candidate);
    }
    return NULL;
}

char *source_path_shorten(const char *path)
{
    g_autofree char *found = g_path_is_absolute(path) ? find_file(path) : NULL;
    g_autofree char *resolved = found ? path_resolve(found) : NULL;
    return resolved ? path_source_name(resolved) : g_strdup(path);
}

static void shorten(struct facts *facts, GHashTable *known, struct source_line *place)
{
    const char *name = g_hash_table_lookup(known, place->file);
    if (!name) {
        g_autofree char *shortened = source_path_shorten(place->file);
        name = facts_label(facts, shortened);
        g_hash_table_insert(known, (char *)place->file, (char *)name);
    }
    place->file = name;
}

void source_paths_shorten(struct facts *facts)
{
    g_autoptr(GHashTable) known = hash_table_of_text(NULL, NULL);
    for (int kind = RECORD_KERNEL; kind <= RECORD_FUNCTION; kind++) {
        for (size_t i = 0; i < facts_count(facts, kind); i++) {
            /* They belong to the facts, which the caller may change. */
            struct source_lines *lines = (struct source_lines *)facts_at(facts, kind, i)->lines;
            if (!lines)
                continue;
            shorten(facts, known, &lines->own);
            for (int spill = 0; spill < lines->spill_count; spill++)
                shorten(facts, known, &lines->spills[spill].place);
        }
    }
}

GBytes *source_path_read(const char *path)
{
    g_autofree char *found = find_file(path);
    struct stat status;
    char *text;
    gsize length;
    if (!found || stat(found, &status) != 0 || status.st_size > SOURCE_BYTES_MAX ||
        !g_file_get_contents(found, &text, &length, NULL))
        return NULL;
    return g_bytes_new_take(text, length);
}
