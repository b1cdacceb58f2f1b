#include "cli/folder/survey.h"

#include "cli/folder/edits.h"
#include "cli/folder/plan.h"
#include "cli/vcs/git.h"
#include "lib/base/hash.h"

#include <stdlib.h>

struct survey *survey_new(const GPtrArray *roots, GPtrArray *files, const char *here,
                          char **command)
{
    struct survey *survey = g_new(struct survey, 1);
    *survey = (struct survey){roots,
                              files,
                              g_ptr_array_new_with_free_func(g_free),
                              g_string_chunk_new(64 * 1024),
                              .here = realpath(here ? here : ".", NULL),
                              .command = command};
    g_autofree char *top = roots->len ? git_top_folder(roots->pdata[0]) : NULL;
    survey->checkout = checkout_open(top ? top : survey->here);
    survey->plan = plan_read(roots, files, survey->checkout, survey->here);
    return survey;
}

void survey_free(struct survey *survey)
{
    g_clear_pointer(&survey->edits, edits_free);
    plan_free(survey->plan);
    checkout_free(survey->checkout);
    g_ptr_array_unref(survey->pieces);
    g_ptr_array_unref(survey->files);
    g_string_chunk_free(survey->texts);
    g_free(survey->here);
    g_free(survey);
}

const char *survey_label(const struct survey *survey, const char *path)
{
    const char *below = path_within(path, survey->here);
    return below ? below : path;
}

const char *survey_name(const struct survey *survey, const char *path)
{
    const struct tracked_file *file = checkout_find(survey->checkout, path);
    return file ? file->name : survey_label(survey, path);
}

const char *survey_below_root(const struct survey *survey, const char *path)
{
    const char *below = NULL;
    for (guint i = 0; i < survey->roots->len && !below; i++)
        below = path_within(path, survey->roots->pdata[i]);
    return below;
}

static const char *keep(struct survey *survey, const char *text)
{
    return text ? g_string_chunk_insert(survey->texts, text) : NULL;
}

struct piece *survey_add(struct survey *survey, const struct piece *piece)
{
    struct piece *copy = g_memdup2(piece, sizeof *piece);
    copy->path = keep(survey, piece->path);
    copy->label = keep(survey, piece->label);
    copy->source = keep(survey, piece->source);
    copy->source_path = keep(survey, piece->source_path);
    g_ptr_array_add(survey->pieces, copy);
    return copy;
}

void survey_set_standing(struct survey *survey, struct piece *piece, enum standing standing,
                         const char *reason_format, ...)
{
    va_list arguments;
    va_start(arguments, reason_format);
    g_autofree char *reason = g_strdup_vprintf(reason_format, arguments);
    va_end(arguments);
    piece->standing = standing;
    piece->reason = keep(survey, reason);
}

GHashTable *survey_by_source(const struct survey *survey)
{
    GHashTable *by_source = hash_table_of_text(NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < survey->pieces->len; i++) {
        struct piece *piece = survey->pieces->pdata[i];
        if (!piece->source)
            continue;
        GPtrArray *twins = g_hash_table_lookup(by_source, piece->source);
        if (!twins)
            g_hash_table_insert(by_source, (char *)piece->source, twins = g_ptr_array_new());
        g_ptr_array_add(twins, piece);
    }
    return by_source;
}
