#include "cli/folder/lacking.h"

#include "cli/folder/edits.h"
#include "cli/folder/makefiles.h"
#include "cli/folder/plan.h"
#include "lib/base/hash.h"

#include <string.h>

void lacking_add(struct survey *survey, const char *path, const char *source, const char *reason)
{
    struct piece *piece = survey_add(
        survey, &(struct piece){path, survey_label(survey, path), source, .made = PATH_ABSENT});
    survey_set_standing(survey, piece, STANDING_OUT_OF_DATE, "%s", reason);
}

static int compare_steps(const void *left, const void *right)
{
    return strcmp((*(struct step *const *)left)->output, (*(struct step *const *)right)->output);
}

/* Ninja Multi-Config has a target's objects in one subfolder for each configuration. */
static char *find_batch(const struct plan *plan, const char *object)
{
    g_autofree char *folder = edits_object_folder(object);
    const char *end = strstr(object, ".dir/"), *below = end ? end + strlen(".dir/") : NULL;
    int length = below ? (int)strcspn(below, "/") : 0;
    for (guint i = 0; below && i < plan->tops->len; i++) {
        g_autofree char *file =
            g_strdup_printf("%s/build-%.*s.ninja", (char *)plan->tops->pdata[i], length, below);
        if (path_time(file) != PATH_ABSENT)
            return g_strndup(object, below + length - object);
    }
    return g_steal_pointer(&folder);
}

/* A target that nobody asked for lacks its objects too, so only one that was begun counts. One of
 * which only left-overs are there has had its sources renamed. */
static GPtrArray *list_missing_compiles(const struct survey *survey, GHashTable *compiled)
{
    g_autoptr(GHashTable) begun = hash_table_of_text(g_free, NULL);
    g_autoptr(GHashTable) present = hash_table_of_text(NULL, NULL);
    for (guint i = 0; i < survey->pieces->len; i++) {
        const struct piece *piece = survey->pieces->pdata[i];
        const struct step *step = steps_find(survey->plan->steps, piece->path);
        if (piece->standing != STANDING_LEFT_OVER)
            g_hash_table_add(present, (char *)piece->path);
        if (step && step->target)
            g_hash_table_add(begun, g_strdup(step->target));
        if (!piece->is_packed && (!step || !step->target))
            g_hash_table_add(begun, find_batch(survey->plan, piece->path));
    }
    GPtrArray *missing = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, survey->plan->steps->by_output);
    for (struct step *step; g_hash_table_iter_next(&iterator, NULL, (void **)&step);) {
        if (!step->source || !path_has_suffix(step->source, SOURCE_SUFFIXES) ||
            g_hash_table_contains(present, step->output) ||
            !survey_below_root(survey, step->output) || path_time(step->output) != PATH_ABSENT ||
            path_time(step->source) == PATH_ABSENT || g_hash_table_contains(compiled, step->source))
            continue;
        g_autofree char *folder = find_batch(survey->plan, step->output);
        if (step->was_tried || (step->target && g_hash_table_contains(begun, step->target)) ||
            ((!step->target || strstr(step->output, ".dir/")) &&
             g_hash_table_contains(begun, folder)))
            g_ptr_array_add(missing, step);
    }
    g_ptr_array_sort(missing, compare_steps);
    return missing;
}

static bool may_be_planned(const struct plan *plan, const char *source)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, plan->steps->by_output);
    for (struct step *step; g_hash_table_iter_next(&iterator, NULL, (void **)&step);)
        if (g_strcmp0(step->source, source) == 0)
            return true;
    return plan->tops->len == 0;
}

void lacking_add_compiles(struct survey *survey, const GPtrArray *renamed)
{
    /* Make deletes the objects that were only a step on the way to a library. */
    g_autoptr(GHashTable) packed = hash_table_of_text(NULL, NULL);
    g_autoptr(GHashTable) compiled = hash_table_of_text(NULL, NULL);
    for (guint i = 0; i < survey->pieces->len; i++) {
        const struct piece *piece = survey->pieces->pdata[i];
        if (piece->source_path && piece->standing != STANDING_LEFT_OVER)
            g_hash_table_add(piece->is_packed ? packed : compiled, (char *)piece->source_path);
    }
    g_autoptr(GPtrArray) missing = list_missing_compiles(survey, packed);
    for (guint i = 0; i < missing->len; i++) {
        const struct step *step = missing->pdata[i];
        g_autofree char *reason = g_strdup_printf("is missing: %s failed to compile, or was never "
                                                  "compiled",
                                                  survey_name(survey, step->source));
        lacking_add(survey, step->output, survey_name(survey, step->source), reason);
        g_hash_table_add(compiled, (char *)step->source);
    }
    g_autoptr(GPtrArray) skipped = makefiles_list_skipped(survey);
    for (guint i = 0; i < skipped->len; i++) {
        const struct tracked_file *file = skipped->pdata[i];
        if (g_hash_table_add(compiled, file->path))
            lacking_add(survey, file->path, file->name,
                        "has no object: it failed to compile, or was never compiled");
    }
    for (guint i = 0; i < renamed->len; i++) {
        struct tracked_file *file = checkout_find_name(survey->checkout, renamed->pdata[i]);
        if (file && may_be_planned(survey->plan, file->path) &&
            !g_hash_table_contains(packed, file->path) && g_hash_table_add(compiled, file->path))
            lacking_add(
                survey, file->path, file->name,
                "was not compiled since it was renamed; build again, or delete its old object");
    }
}
