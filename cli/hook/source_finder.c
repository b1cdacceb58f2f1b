#include "cli/hook/source_finder.h"

#include "cli/folder/plan.h"
#include "cli/hook/paths.h"
#include "lib/base/hash.h"
#include "lib/base/json.h"
#include "lib/base/span.h"

#include <stdlib.h>

#define COMMANDS_FILE "compile_commands.json"

struct compile {
    char *source;
    char *folder; /* in which the compiler ran */
};

struct source_finder {
    const struct survey *survey;
    const GPtrArray *files;
    GHashTable *compiles; /* by the path of the output */
    GHashTable *sources;  /* by file name, to the path, or to NULL if several have that name */
    const char *here;
    /* These spare asking the file system the same for each object of a folder. */
    GHashTable *tops, *projects, *name_prefixes;
};

static void compile_free(void *data)
{
    struct compile *compile = data;
    g_free(compile->source);
    g_free(compile->folder);
    g_free(compile);
}

static char *resolve_in(const char *folder, const char *path)
{
    g_autofree char *absolute = g_canonicalize_filename(path, folder);
    return path_resolve(absolute);
}

static char *find_output(const json_t *entry)
{
    const json_t *arguments = json_object_get(entry, "arguments");
    for (size_t i = 0; i + 1 < json_array_size(arguments); i++)
        if (g_strcmp0(json_string_value(json_array_get(arguments, i)), "-o") == 0)
            return g_strdup(json_string_value(json_array_get(arguments, i + 1)));
    const char *command = json_get_text(entry, "command");
    g_auto(GStrv) words = NULL;
    if (command && g_shell_parse_argv(command, NULL, &words, NULL))
        for (char **word = words; word[0] && word[1]; word++)
            if (g_str_equal(*word, "-o"))
                return g_strdup(word[1]);
    /* This comes last, as some versions of CMake give it from another folder. */
    return g_strdup(json_get_text(entry, "output"));
}

/* Names are only a help, so a file that cannot be read is as good as none. */
static void read_commands(struct source_finder *finder, const char *path)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return;
    g_autoptr(json_t) entries = json_loads(text + strcspn(text, "["), 0, NULL);
    g_autofree char *beside = g_path_get_dirname(path);
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        const char *directory = json_get_text(entry, "directory");
        g_autofree char *output = find_output(entry);
        if (!directory || !output || !json_get_text(entry, "file"))
            continue;
        struct compile *compile = g_new(struct compile, 1);
        compile->folder = resolve_in(beside, directory);
        compile->source = resolve_in(compile->folder, json_get_text(entry, "file"));
        g_hash_table_insert(finder->compiles, resolve_in(compile->folder, output), compile);
    }
}

static void read_commands_in(struct source_finder *finder, const char *folder)
{
    g_autofree char *path = folder ? g_build_filename(folder, COMMANDS_FILE, NULL) : NULL;
    if (path &&
        !g_ptr_array_find_with_equal_func((GPtrArray *)finder->files, path, g_str_equal, NULL))
        read_commands(finder, path);
}

struct source_finder *source_finder_new(const struct survey *survey)
{
    const GPtrArray *roots = survey->roots, *files = survey->files;
    struct source_finder *finder = g_new0(struct source_finder, 1);
    *finder = (struct source_finder){survey,
                                     files,
                                     hash_table_of_text(g_free, compile_free),
                                     .here = survey->here,
                                     hash_table_of_text(g_free, g_free),
                                     hash_table_of_text(g_free, g_free),
                                     hash_table_of_text(g_free, g_free)};
    read_commands_in(finder, finder->here);
    for (guint i = 0; i < roots->len; i++) {
        g_autofree char *top = path_cmake_top(roots->pdata[i]);
        read_commands_in(finder, top);
    }
    for (guint i = 0; i < files->len; i++)
        if (g_str_has_suffix(files->pdata[i], "/" COMMANDS_FILE))
            read_commands(finder, files->pdata[i]);
    return finder;
}

void source_finder_free(struct source_finder *finder)
{
    g_hash_table_unref(finder->compiles);
    g_clear_pointer(&finder->sources, g_hash_table_unref);
    g_hash_table_unref(finder->tops);
    g_hash_table_unref(finder->projects);
    g_hash_table_unref(finder->name_prefixes);
    g_free(finder);
}

static bool exists(const char *path)
{
    return path && g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static const char *remember(GHashTable *answers, const char *folder, char *(*ask)(const char *))
{
    char *answer = NULL;
    if (!g_hash_table_lookup_extended(answers, folder, NULL, (void **)&answer))
        g_hash_table_insert(answers, g_strdup(folder), answer = ask(folder));
    return answer;
}

/* As path_source_name_from, which names the files of one folder alike. */
static char *name_source(const struct source_finder *finder, const char *source, const char *here)
{
    const char *file_name = path_name(source);
    g_autofree char *key =
        g_strdup_printf("%.*s\n%s", (int)(file_name - source), source, here ? here : "");
    char *prefix = g_hash_table_lookup(finder->name_prefixes, key);
    if (!prefix) {
        prefix = path_source_name_from(source, here);
        *(char *)path_name(prefix) = '\0';
        g_hash_table_insert(finder->name_prefixes, g_steal_pointer(&key), prefix);
    }
    return g_strconcat(prefix, file_name, NULL);
}

/* CMake compiles DIR/NAME to DIR/CMakeFiles/TARGET.dir/NAME.o, and writes "__" for "..". */
static char *find_by_cmake(const struct source_finder *finder, const char *object, const char *top)
{
    struct span rest = span_of(path_within(object, top));
    const char *files = span_find(rest, "CMakeFiles/");
    g_autofree char *folder = files ? span_dup((struct span){rest.at, files}) : NULL;
    if (!folder || !span_take_past(&rest, ".dir/") || !span_take_end(&rest, ".o"))
        return NULL;
    g_autoptr(GString) name = g_string_new_len(rest.at, (gssize)span_length(rest));
    g_string_replace(name, "__/", "../", 0);
    const char *project = remember(finder->projects, top, path_cmake_sources);
    const char *bases[] = {project, top, "/"};
    for (size_t i = 0; i < G_N_ELEMENTS(bases); i++) {
        g_autofree char *base =
            bases[i] ? g_build_filename(bases[i], i < 2 ? folder : "", NULL) : NULL;
        const char *source = base ? steps_path(finder->survey->plan->steps, base, name->str) : NULL;
        if (exists(source))
            return g_strdup(source);
    }
    return NULL;
}

static void index_source(GHashTable *sources, const char *path)
{
    if (!g_str_has_suffix(path, ".cu"))
        return;
    char *name = g_path_get_basename(path);
    void *known = NULL;
    bool is_shared =
        g_hash_table_lookup_extended(sources, name, NULL, &known) && g_strcmp0(known, path) != 0;
    g_hash_table_insert(sources, name, is_shared ? NULL : g_strdup(path));
}

static const char *find_by_name(struct source_finder *finder, const char *name)
{
    if (!finder->sources) {
        finder->sources = hash_table_of_text(g_free, g_free);
        for (guint i = 0; i < finder->files->len; i++)
            index_source(finder->sources, finder->files->pdata[i]);
        const struct checkout *checkout = finder->survey->checkout;
        for (guint i = 0; checkout && i < checkout->files->len; i++)
            index_source(finder->sources, ((struct tracked_file *)checkout->files->pdata[i])->path);
    }
    g_autofree char *file_name = g_path_get_basename(name);
    return g_hash_table_lookup(finder->sources, file_name);
}

/* Makefiles, setuptools and Bazel repeat a source's folders in its object's path, after folders of
 * their own. The longest such ending that exists is the source's. */
static char *find_by_folders(const struct source_finder *finder, const char *path, const char *name)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *file_name = g_path_get_basename(name);
    g_autofree char *beside = g_build_filename(folder, file_name, NULL);
    if (exists(beside))
        return g_steal_pointer(&beside);
    for (const char *ending = beside; finder->here && (ending = strchr(ending, '/'));) {
        g_autofree char *source = g_build_filename(finder->here, ++ending, NULL);
        if (strchr(ending, '/') && exists(source))
            return g_steal_pointer(&source);
    }
    return NULL;
}

/* A cubin or a stripped object names no source, but k.cubin lies beside k.cu. */
static char *find_beside(const char *path)
{
    struct span stem = span_of(path);
    if (!(span_take_end(&stem, ".cubin") || span_take_end(&stem, ".fatbin") ||
          span_take_end(&stem, ".ptx") || span_take_end(&stem, ".o")))
        return NULL;
    span_take_end(&stem, ".cu");
    char *source = g_strdup_printf("%.*s.cu", (int)span_length(stem), path);
    if (exists(source))
        return source;
    g_free(source);
    return g_strdup_printf("%.*s.ptx", (int)span_length(stem), path);
}

static char *find_by_guess(struct source_finder *finder, const char *path, const char *member,
                           const char *name)
{
    char *source = NULL;
    if (name && g_path_is_absolute(name) && exists(name))
        source = path_resolve(name);
    if (!source && name && !member && g_str_has_suffix(path, ".o"))
        source = find_by_folders(finder, path, name);
    if (!source && name)
        source = g_strdup(find_by_name(finder, name));
    if (!source && !name && !member)
        source = find_beside(path);
    return source;
}

/* A folder that was moved here still names the checkout that it was built in. */
static const char *find_counterpart(const struct source_finder *finder, const char *output,
                                    const char *source, const char *name)
{
    const struct checkout *checkout = finder->survey->checkout;
    const struct tracked_file *own =
        checkout && !path_within(source, checkout->top) && path_within(output, checkout->top)
            ? checkout_find_name(checkout, name)
            : NULL;
    return own ? own->path : NULL;
}

char *source_finder_name(struct source_finder *finder, const char *path, const char *member,
                         const char *name, char **source_path)
{
    const struct compile *compile = member ? NULL : g_hash_table_lookup(finder->compiles, path);
    const struct step *step = member ? NULL : steps_find(finder->survey->plan->steps, path);
    g_autofree char *folder = g_path_get_dirname(path);
    const char *top = compile ? NULL : remember(finder->tops, folder, path_cmake_top);
    g_autofree char *source = compile          ? g_strdup(compile->source)
                              : top && !member ? find_by_cmake(finder, path, top)
                                               : NULL;
    if (!source && step && exists(step->source))
        source = g_strdup(step->source);
    if (!source)
        source = find_by_guess(finder, path, member, name);
    bool is_there = exists(source);
    if (!compile && !is_there)
        return NULL;
    char *found = name_source(finder, source, compile ? compile->folder : top ? top : finder->here);
    const char *counterpart = find_counterpart(finder, path, source, found);
    *source_path = g_strdup(counterpart ? counterpart : is_there ? source : NULL);
    return found;
}
