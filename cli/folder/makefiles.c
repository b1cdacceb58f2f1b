#include "cli/folder/makefiles.h"

#include "cli/folder/plan.h"
#include "cli/vcs/build_files.h"

#include <string.h>

/* With these, a Makefile can name a source without spelling it. */
#define FINDS_SOURCES "wildcard|shell|foreach|\\*|(^|\\n)-?include\\s+(?!.*(\\.d\\b|DEP))"

static const char *read_all(struct survey *survey)
{
    if (survey->makefiles)
        return survey->makefiles;
    const struct checkout *checkout = survey->plan->tops->len ? NULL : survey->checkout;
    g_autoptr(GString) all = g_string_new(NULL);
    for (guint i = 0; checkout && i < checkout->files->len; i++) {
        const char *path = ((struct tracked_file *)checkout->files->pdata[i])->path;
        g_autofree char *text = NULL;
        if (build_file_is_makefile(path) && g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
            g_file_get_contents(path, &text, NULL, NULL))
            g_string_append_printf(all, "%s\n", text);
    }
    return survey->makefiles = g_string_chunk_insert(survey->texts, all->str);
}

static bool is_word_character(char character)
{
    return g_ascii_isalnum(character) || character == '_';
}

/* Looks for the start of `name`, up to any of `stops`. */
static bool mentions(const char *text, const char *name, const char *stops)
{
    g_autofree char *word = g_strndup(name, strcspn(name, stops));
    for (const char *at = text; *word && (at = strstr(at, word)); at++)
        if ((at == text || !is_word_character(at[-1])) && !is_word_character(at[strlen(word)]))
            return true;
    return false;
}

bool makefiles_omit_source(struct survey *survey, const struct piece *piece)
{
    const char *text = read_all(survey);
    if (!*text || !piece->source || mentions(text, path_name(piece->source), ".") ||
        g_regex_match_simple(FINDS_SOURCES, text, G_REGEX_RAW, 0))
        return false;
    for (guint i = 0; i < survey->pieces->len; i++) {
        const struct piece *other = survey->pieces->pdata[i];
        if (other->source && mentions(text, path_name(other->source), "."))
            return true;
    }
    return false;
}

/* Leaves aside the folders that repeat the source's. */
static bool mentions_folders(const char *text, const struct piece *piece)
{
    for (const char *at = piece->label; strchr(at, '/'); at = strchr(at, '/') + 1) {
        g_autofree char *folder = g_strndup(at, strcspn(at, "/") + 1);
        if (!mentions(text, folder, "/") && !strstr(piece->source, folder))
            return false;
    }
    return true;
}

/* Whether they spell out other objects of the folder that sets `piece` apart, and not this one. */
static bool lists_only_others(const char *text, const struct piece *piece, const struct piece *twin)
{
    size_t same = 0;
    while (piece->label[same] && piece->label[same] == twin->label[same])
        same++;
    const char *end = strchr(piece->label + same, '/');
    g_autofree char *folder =
        end ? g_regex_escape_string(piece->label, (int)(end - piece->label)) : NULL;
    g_autofree char *object = g_strconcat(folder ? folder : "", "/[\\w/.-]+\\.o\\b", NULL);
    return folder && !strstr(text, piece->label) &&
           g_regex_match_simple(object, text, G_REGEX_RAW, 0);
}

bool makefiles_omit_folder(struct survey *survey, const struct piece *piece,
                           const struct piece *twin)
{
    const char *text = read_all(survey);
    return *text && mentions_folders(text, twin) &&
           (!mentions_folders(text, piece) || lists_only_others(text, piece, twin));
}
