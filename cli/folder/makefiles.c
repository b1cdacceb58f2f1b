#include "cli/folder/makefiles.h"

#include "cli/folder/edits.h"
#include "cli/folder/plan.h"
#include "cli/path.h"
#include "cli/vcs/build_files.h"
#include "cli/vcs/git.h"
#include "lib/base/hash.h"

#include <string.h>

/* With these, a Makefile can name a source without spelling it. */
#define FINDS_SOURCES "wildcard|shell|foreach|\\*|(^|\\n)-?include\\s+(?!.*(\\.d\\b|DEP))"
/* A single object may be all that somebody asked for. */
#define COMPILED_SIBLINGS_LEAST 2

static const char *read_all(struct survey *survey)
{
    if (survey->makefiles)
        return survey->makefiles;
    const struct checkout *checkout = survey->plan->tops->len ? NULL : survey->checkout;
    g_autoptr(GString) all = g_string_new(NULL);
    for (guint i = 0; checkout && i < checkout->files->len; i++) {
        const char *path = ((struct tracked_file *)checkout->files->pdata[i])->path;
        g_autofree char *text = build_file_is_makefile(path) ? path_read(path, NULL) : NULL;
        if (text)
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

/* "tools/tests/run" is no mention of the folder "tests" below "build". */
static bool mentions_subfolder(const char *text, const char *parent, const char *folder)
{
    g_autofree char *outer = g_regex_escape_string(parent, -1);
    g_autofree char *inner = g_regex_escape_string(folder, -1);
    g_autofree char *pattern = g_strdup_printf("(^|[^\\w/]|\\W/|%s/)%s\\b", outer, inner);
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

/* Leaves aside the folders that repeat the source's. */
static bool mentions_folders(const char *text, const struct piece *piece)
{
    g_auto(GStrv) parts = g_strsplit(piece->label, "/", -1);
    for (int i = 0; parts[i] && parts[i + 1]; i++) {
        g_autofree char *folder = g_strconcat(parts[i], "/", NULL);
        bool is_mentioned = mentions(text, folder, "/") &&
                            (i == 0 || mentions_subfolder(text, parts[i - 1], parts[i]));
        if (!is_mentioned && !strstr(piece->source, folder))
            return false;
    }
    return true;
}

static size_t shared_folders_length(const struct piece *piece, const struct piece *twin)
{
    size_t length = 0;
    for (size_t i = 0; piece->label[i] && piece->label[i] == twin->label[i]; i++)
        length = piece->label[i] == '/' ? i + 1 : length;
    return length;
}

/* Whether they spell out other objects of the folder that sets `piece` apart, and not this one. */
static bool lists_only_others(const char *text, const struct piece *piece, const struct piece *twin)
{
    const char *end = strchr(piece->label + shared_folders_length(piece, twin), '/');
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

/* The lines that commits have taken out of them. */
static const char *read_former(struct survey *survey)
{
    if (survey->former_makefiles)
        return survey->former_makefiles;
    g_autofree char *changes =
        git_run(survey->checkout->top, NULL, GIT_PLAIN_LISTING, "log", "--patch", "--unified=0",
                "--no-color", "--no-ext-diff", "--no-textconv", "--format=", "--max-count=200",
                "HEAD", "--", ":(icase,glob)**/*makefile*", "*.mk", NULL);
    g_autoptr(GString) all = g_string_new(NULL);
    for (char *rest = changes, *line; (line = strsep(&rest, "\n"));)
        if (line[0] == '-' && !g_str_has_prefix(line, "--- "))
            g_string_append_printf(all, "%s\n", line + 1);
    return survey->former_makefiles = g_string_chunk_insert(survey->texts, all->str);
}

bool makefiles_dropped_folder(struct survey *survey, const struct piece *piece,
                              const struct piece *twin)
{
    const char *own_folder = piece->label + shared_folders_length(piece, twin);
    if (!*read_all(survey) || !strchr(own_folder, '/') ||
        !mentions(read_former(survey), own_folder, "/") ||
        !makefiles_omit_folder(survey, piece, twin))
        return false;
    g_autofree char *ever = g_strconcat(read_all(survey), read_former(survey), NULL);
    return mentions_folders(ever, piece) && !lists_only_others(ever, piece, twin);
}

/* The tracked sources of one folder. */
struct siblings {
    GPtrArray *compiled, *others; /* struct tracked_file */
    const struct piece *oldest;   /* of their objects */
};

static void siblings_free(void *data)
{
    struct siblings *siblings = data;
    g_ptr_array_unref(siblings->compiled);
    g_ptr_array_unref(siblings->others);
    g_free(siblings);
}

/* A source without kernels has an object, but no piece. */
static GHashTable *list_built_stems(const struct survey *survey)
{
    GHashTable *stems = hash_table_of_text(g_free, NULL);
    for (guint i = 0; i < survey->files->len + survey->pieces->len; i++) {
        const struct piece *piece = i < survey->pieces->len ? survey->pieces->pdata[i] : NULL;
        const char *path = piece ? piece->source : survey->files->pdata[i - survey->pieces->len];
        if (path && (piece || g_str_has_suffix(path, ".o")))
            g_hash_table_add(stems, g_strndup(path_name(path), strcspn(path_name(path), ".")));
    }
    return stems;
}

static GHashTable *group_by_folder(const struct survey *survey)
{
    g_autoptr(GHashTable) objects = hash_table_of_text(NULL, NULL);
    for (guint i = 0; i < survey->pieces->len; i++) {
        struct piece *piece = survey->pieces->pdata[i];
        if (piece->source_path && !piece->is_packed && piece->standing != STANDING_LEFT_OVER)
            g_hash_table_insert(objects, (char *)piece->source_path, piece);
    }
    g_autoptr(GHashTable) stems = list_built_stems(survey);
    GHashTable *groups = hash_table_of_text(g_free, siblings_free);
    for (guint i = 0; i < survey->checkout->files->len; i++) {
        struct tracked_file *file = survey->checkout->files->pdata[i];
        if (!g_str_has_suffix(file->name, ".cu"))
            continue;
        g_autofree char *folder = g_path_get_dirname(file->name);
        g_autofree char *stem =
            g_strndup(path_name(file->name), strcspn(path_name(file->name), "."));
        struct siblings *siblings = g_hash_table_lookup(groups, folder);
        if (!siblings) {
            siblings = g_memdup2(&(struct siblings){g_ptr_array_new(), g_ptr_array_new()},
                                 sizeof *siblings);
            g_hash_table_insert(groups, g_steal_pointer(&folder), siblings);
        }
        const struct piece *object = g_hash_table_lookup(objects, file->path);
        if (object || !g_hash_table_contains(stems, stem))
            g_ptr_array_add(object ? siblings->compiled : siblings->others, file);
        if (object && (!siblings->oldest || object->made < siblings->oldest->made))
            siblings->oldest = object;
    }
    return groups;
}

/* Whether one list of the Makefiles has `file` and all of `compiled`. */
static bool is_listed_with(const char *text, const struct tracked_file *file,
                           const GPtrArray *compiled)
{
    if (strstr(text, "*.cu"))
        return !strstr(text, "filter");
    g_autoptr(GString) joined = g_string_new(text);
    g_string_replace(joined, "\\\n", " ", 0);
    for (char *rest = joined->str, *line; (line = strsep(&rest, "\n"));) {
        line[strcspn(line, "#")] = '\0';
        bool has_all = mentions(line, path_name(file->name), ".");
        for (guint i = 0; has_all && i < compiled->len; i++)
            has_all =
                mentions(line, path_name(((struct tracked_file *)compiled->pdata[i])->name), ".");
        if (has_all)
            return true;
    }
    return false;
}

static void add_skipped(struct survey *survey, const struct siblings *siblings, GPtrArray *skipped)
{
    /* An old source without an object shows that the folder is built only in part. */
    for (guint i = 0; i < siblings->others->len; i++)
        if (!edits_changed_since(survey->edits,
                                 ((struct tracked_file *)siblings->others->pdata[i])->path,
                                 siblings->oldest))
            return;
    for (guint i = 0; i < siblings->compiled->len; i++) {
        g_autoptr(GPtrArray) included =
            checkout_included(survey->checkout, siblings->compiled->pdata[i], INCLUDES_POSSIBLE);
        for (guint j = 0; j < included->len; j++)
            g_ptr_array_remove(siblings->others, included->pdata[j]);
    }
    for (guint i = 0; i < siblings->others->len; i++)
        if (is_listed_with(read_all(survey), siblings->others->pdata[i], siblings->compiled))
            g_ptr_array_add(skipped, siblings->others->pdata[i]);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp((*(struct tracked_file *const *)left)->name,
                  (*(struct tracked_file *const *)right)->name);
}

GPtrArray *makefiles_list_skipped(struct survey *survey)
{
    GPtrArray *skipped = g_ptr_array_new();
    if (!*read_all(survey))
        return skipped;
    g_autoptr(GHashTable) groups = group_by_folder(survey);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, groups);
    for (struct siblings *siblings; g_hash_table_iter_next(&iterator, NULL, (void **)&siblings);)
        if (siblings->compiled->len >= COMPILED_SIBLINGS_LEAST && siblings->others->len > 0)
            add_skipped(survey, siblings, skipped);
    g_ptr_array_sort(skipped, compare_names);
    return skipped;
}
