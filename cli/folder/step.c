#include "cli/folder/step.h"

#include "lib/base/hash.h"

#include <stdlib.h>
#include <string.h>

static void step_free(void *data)
{
    struct step *step = data;
    g_ptr_array_unref(step->inputs);
    g_free(step);
}

struct steps *steps_new(void)
{
    struct steps *steps = g_new(struct steps, 1);
    *steps = (struct steps){hash_table_of_text(NULL, step_free), hash_table_of_text(NULL, NULL),
                            hash_table_of_text(NULL, NULL), hash_table_of_text(g_free, g_free),
                            g_string_chunk_new(64 * 1024)};
    return steps;
}

void steps_free(struct steps *steps)
{
    g_hash_table_unref(steps->by_output);
    g_hash_table_unref(steps->former_outputs);
    g_hash_table_unref(steps->linked);
    g_hash_table_unref(steps->folders);
    g_string_chunk_free(steps->paths);
    g_free(steps);
}

const char *steps_path(struct steps *steps, const char *folder, const char *path)
{
    g_autofree char *absolute = g_canonicalize_filename(path, folder);
    const char *name = path_name(absolute);
    g_autofree char *spelled = g_strndup(absolute, name - absolute - 1);
    char *real = g_hash_table_lookup(steps->folders, spelled);
    if (!real) {
        real = realpath(spelled, NULL);
        g_hash_table_insert(steps->folders, g_strdup(spelled),
                            real = real ? real : g_strdup(spelled));
    }
    g_autofree char *resolved = g_strconcat(real, "/", name, NULL);
    return g_string_chunk_insert_const(steps->paths, resolved);
}

struct step *steps_get(struct steps *steps, const char *output, const char *folder)
{
    struct step *step = steps_find(steps, output);
    if (step)
        return step;
    step = g_new(struct step, 1);
    *step = (struct step){output, .folder = g_string_chunk_insert_const(steps->paths, folder),
                          .inputs = g_ptr_array_new()};
    g_hash_table_insert(steps->by_output, (char *)output, step);
    return step;
}

struct step *steps_find(const struct steps *steps, const char *output)
{
    return g_hash_table_lookup(steps->by_output, output);
}
