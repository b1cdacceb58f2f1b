#include "cli/hook/gather.h"

#include "cli/files.h"
#include "cli/hook/cmake_plan.h"
#include "cli/hook/device_link.h"
#include "cli/hook/paths.h"
#include "cli/hook/source_finder.h"
#include "cli/vcs/git.h"
#include "lib/base/error.h"
#include "lib/base/hash.h"
#include "lib/base/limits.h"
#include "lib/input/binary/cubin.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define EXAMPLES_PER_NOTE 3

struct gathering {
    struct facts *facts;
    struct input *input;
    GPtrArray *roots;
    GPtrArray *files; /* struct record_file that count */
    GPtrArray *stale;
    GHashTable *recorded; /* the outputs of `files` */
    GPtrArray *others;    /* the paths of all files but record files */
    GHashTable *plan;
};

static bool is_record_file(const char *name)
{
    return g_str_has_suffix(name, RECORD_FILE_SUFFIX) && !g_str_equal(name, RECORD_FILE_SUFFIX);
}

static bool add_file(struct gathering *gathering, const char *path, bool in_journal, GError **error)
{
    g_autoptr(record_file_t) file = record_file_read(path, in_journal, error);
    if (!file)
        return false;
    if (g_hash_table_contains(gathering->recorded, file->output))
        return true;
    if (in_journal && file->state == RECORD_FILE_OUTPUT_GONE)
        file->state = RECORD_FILE_CURRENT;
    /* A failure is forgotten once the source has changed. */
    if ((file->facts->failed && file->state == RECORD_FILE_SOURCE_EDITED) ||
        cmake_plan_dropped(gathering->plan, file->output))
        file->state = RECORD_FILE_SOURCE_GONE;
    for (size_t i = 0; i < facts_count(file->facts, RECORD_KERNEL); i++)
        facts_at(file->facts, RECORD_KERNEL, i)->ambiguous |=
            file->state == RECORD_FILE_SOURCE_EDITED;
    bool counts = file->state <= RECORD_FILE_SOURCE_EDITED;
    if (counts || file->state == RECORD_FILE_SOURCE_GONE)
        g_hash_table_add(gathering->recorded, file->output);
    g_ptr_array_add(counts ? gathering->files : gathering->stale, g_steal_pointer(&file));
    return true;
}

/* Another checkout has its own builds, and an environment holds other people's packages. A
 * submodule is part of the project. */
static bool is_foreign_folder(const char *folder)
{
    g_autofree char *dot_git = g_build_filename(folder, ".git", NULL);
    g_autofree char *python = g_build_filename(folder, "pyvenv.cfg", NULL);
    g_autofree char *conda = g_build_filename(folder, "conda-meta", NULL);
    g_autofree char *top = access(dot_git, F_OK) == 0 ? git_top_folder(folder) : NULL;
    return g_strcmp0(top, folder) == 0 || access(python, F_OK) == 0 || access(conda, F_OK) == 0;
}

static bool walk(struct gathering *gathering, const char *folder, GError **error)
{
    g_autoptr(GPtrArray) names = files_list(folder, error);
    if (!names)
        return false;
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *path = g_build_filename(folder, name, NULL);
        struct stat status;
        if (lstat(path, &status) != 0 || g_str_equal(name, ".git") || path_is_probe(path))
            continue;
        bool done = true;
        if (S_ISDIR(status.st_mode) && access(path, R_OK | X_OK) != 0)
            facts_note(gathering->facts, "Any kernels in %s are missing: it cannot be read.", path);
        else if (S_ISDIR(status.st_mode))
            done = is_foreign_folder(path) || walk(gathering, path, error);
        else if (!S_ISREG(status.st_mode))
            continue;
        else if (is_record_file(name))
            done = add_file(gathering, path, false, error);
        else
            g_ptr_array_add(gathering->others, g_steal_pointer(&path));
        if (!done)
            return false;
    }
    return true;
}

/* The path below its build folder, which is the same on every machine; NULL if it is in none. */
static const char *below_root(const struct gathering *gathering, const char *path)
{
    for (guint i = 0; i < gathering->roots->len; i++)
        if (path_within(path, gathering->roots->pdata[i]))
            return path_within(path, gathering->roots->pdata[i]);
    return NULL;
}

static bool add_root(struct gathering *gathering, const char *folder, GError **error)
{
    g_autofree char *root = realpath(folder, NULL);
    if (!root)
        return fail(error, ERROR_IO, "cannot read %s: %s", folder, g_strerror(errno));
    if (below_root(gathering, root))
        return true;
    g_ptr_array_add(gathering->roots, g_strdup(root));
    return walk(gathering, root, error);
}

static bool add_journal(struct gathering *gathering, const char *journal, GError **error)
{
    g_autoptr(GPtrArray) names = files_list(journal, error);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(journal, names->pdata[i], NULL);
        if (is_record_file(names->pdata[i]) && !add_file(gathering, path, true, error))
            return false;
    }
    return names != NULL;
}

static void note_paths(const struct gathering *gathering, const GPtrArray *paths, const char *what,
                       const char *remedy)
{
    g_autoptr(GString) examples = g_string_new(NULL);
    for (guint i = 0; i < MIN(paths->len, EXAMPLES_PER_NOTE); i++) {
        const char *name = below_root(gathering, paths->pdata[i]);
        g_string_append_printf(examples, "%s%s", i ? ", " : "",
                               name ? name : (const char *)paths->pdata[i]);
    }
    if (paths->len > EXAMPLES_PER_NOTE)
        g_string_append_printf(examples, " and %u more", paths->len - EXAMPLES_PER_NOTE);
    if (paths->len > 0)
        facts_note(gathering->facts, "%s: %s. %s", what, examples->str, remedy);
}

static void note_state(const struct gathering *gathering, const GPtrArray *files,
                       enum record_state state, const char *what, const char *remedy)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    for (guint i = 0; i < files->len; i++) {
        const struct record_file *file = files->pdata[i];
        if (file->state == state && facts_count(file->facts, RECORD_KERNEL) > 0 &&
            (files == gathering->files ||
             !g_hash_table_contains(gathering->recorded, file->output)))
            g_ptr_array_add(paths, file->output);
    }
    note_paths(gathering, paths, what, remedy);
}

static struct object *read_unrecorded(const struct gathering *gathering, const char *path,
                                      bool is_object)
{
    bool may_link = g_str_has_suffix(path, ".o") == is_object &&
                    (is_object || access(path, X_OK) == 0) &&
                    !g_hash_table_contains(gathering->recorded, path);
    g_autoptr(object_t) object = may_link ? object_read(path, NULL) : NULL;
    return object && facts_count(object->facts, RECORD_KERNEL) > 0 &&
                   !cmake_plan_dropped(gathering->plan, path)
               ? g_steal_pointer(&object)
               : NULL;
}

static GPtrArray *find_unlinked(const GPtrArray *files)
{
    GPtrArray *unlinked = g_ptr_array_new();
    for (guint i = 0; i < files->len; i++)
        if (device_link_is_missing(files, files->pdata[i]))
            g_ptr_array_add(unlinked, files->pdata[i]);
    return unlinked;
}

static void state_as_linker(struct facts *facts)
{
    for (size_t i = 0; i < facts_count(facts, RECORD_KERNEL); i++) {
        struct record *kernel = facts_at(facts, RECORD_KERNEL, i);
        if (kernel->metrics[METRIC_SMEM] > 0)
            kernel->metrics[METRIC_SMEM] += cubin_reserved_smem(kernel->arch);
    }
}

/* CMake runs the device link without the launcher, but its output holds the final numbers. */
static void add_unrecorded_links(struct gathering *gathering, bool from_objects)
{
    const GPtrArray *paths = gathering->others;
    g_autoptr(GPtrArray) unlinked = find_unlinked(gathering->files);
    for (guint i = 0; unlinked->len > 0 && i < paths->len; i++) {
        g_autoptr(object_t) object = read_unrecorded(gathering, paths->pdata[i], from_objects);
        if (!object || object->relocatable || object->modules->len == 0)
            continue;
        state_as_linker(object->facts);
        g_autoptr(record_file_t) link = record_file_of_link(paths->pdata[i], object);
        for (guint j = 0; link && j < unlinked->len; j++) {
            const struct record_file *compiled = unlinked->pdata[j];
            if (json_array_size(compiled->modules) == 0 || !device_link_includes(link, compiled))
                continue;
            g_hash_table_add(gathering->recorded, link->output);
            g_ptr_array_add(gathering->files, g_steal_pointer(&link));
        }
    }
}

static char *find_source(const struct origin *origin, const char *name)
{
    return source_finder_name(origin->source_finder, origin->path, origin->member, name);
}

static bool add_binary(const struct gathering *gathering, struct origin *origin, GError **error)
{
    int fd = open(origin->path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    struct stat status;
    if (fd < 0 && errno != ENOENT)
        facts_note(gathering->facts, "Any kernels in %s are missing: it cannot be read.",
                   origin->label);
    if (fd < 0)
        return true;
    origin->modified = fstat(fd, &status) == 0 ? status.st_mtime : 0;
    bool done = input_add(gathering->input, fd, origin, error);
    close(fd);
    return done;
}

/* Every file is looked into: what the launcher has not recorded, and the PTX of what it has. */
static bool add_binaries(const struct gathering *gathering, bool launcher_built, GError **error)
{
    g_autoptr(source_finder_t) finder = source_finder_new(gathering->roots, gathering->others);
    g_autoptr(GHashTable) current = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < gathering->files->len; i++)
        g_hash_table_add(current, ((struct record_file *)gathering->files->pdata[i])->output);
    g_autofree char *here = realpath(".", NULL);
    g_autoptr(GPtrArray) unrecorded = g_ptr_array_new();
    for (guint i = 0; i < gathering->others->len; i++) {
        char *path = gathering->others->pdata[i];
        struct origin origin = {.label = path_within(path, here) ? path_within(path, here) : path,
                                .path = path,
                                .in_folder = true,
                                .cubins_known = g_hash_table_contains(current, path),
                                .launcher_built = launcher_built,
                                .find_source = find_source,
                                .source_finder = finder};
        if ((!origin.cubins_known && g_hash_table_contains(gathering->recorded, path)) ||
            cmake_plan_dropped(gathering->plan, path) || source_finder_is_orphan(finder, path))
            continue;
        size_t count_before = input_count_binaries(gathering->input);
        if (!add_binary(gathering, &origin, error))
            return false;
        if (input_count_binaries(gathering->input) > count_before && !origin.cubins_known &&
            g_str_has_suffix(path, ".o"))
            g_ptr_array_add(unrecorded, path);
    }
    note_paths(gathering, unrecorded, "Read from objects built without the launcher",
               "Only `ptxtrack cc` adds ptxas's diagnostics, failed compiles, and the spills of "
               "toolkits before CUDA 12.6.");
    return true;
}

/* Debug and release builds side by side would give every kernel twice. */
static void note_rival_builds(const struct gathering *gathering)
{
    g_autoptr(GHashTable) tops = hash_table_of_text(NULL, g_free);
    g_autoptr(GPtrArray) rivals = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < gathering->files->len && rivals->len == 0; i++) {
        const struct record_file *file = gathering->files->pdata[i];
        const char *source = facts_count(file->facts, RECORD_KERNEL) > 0
                                 ? facts_at(file->facts, RECORD_KERNEL, 0)->source
                                 : NULL;
        g_autofree char *top = source ? path_cmake_top(file->output) : NULL;
        if (!top || g_ptr_array_find_with_equal_func(gathering->roots, top, g_str_equal, NULL))
            continue;
        const char *earlier = g_hash_table_lookup(tops, source);
        if (earlier && !g_str_equal(earlier, top)) {
            g_ptr_array_add(rivals, g_strdup(earlier));
            g_ptr_array_add(rivals, g_strdup(top));
        }
        g_hash_table_insert(tops, (char *)source, g_steal_pointer(&top));
    }
    note_paths(gathering, rivals, "Several CMake folders that compile the same sources are mixed",
               "Name one, to `run` with --build-dir.");
}

static void take_toolkit(struct facts *facts, const char *toolkit)
{
    if (!facts->toolkit)
        facts->toolkit = facts_text(facts, toolkit, -1);
    else if (toolkit && !g_str_equal(toolkit, facts->toolkit))
        facts_note(facts, "The objects come from several toolkits (%s and %s). Build from clean.",
                   facts->toolkit, toolkit);
}

/* A source compiled alike for two targets counts once. */
static bool combine(const struct gathering *gathering, GError **error)
{
    struct facts *facts = gathering->facts;
    g_autoptr(GHashTable) seen = record_table_new();
    for (guint i = 0; i < gathering->files->len; i++) {
        const struct facts *part = ((const struct record_file *)gathering->files->pdata[i])->facts;
        for (int kind = 0; kind < RECORD_KIND_COUNT; kind++) {
            for (size_t j = 0; j < facts_count(part, kind); j++)
                if (!g_hash_table_contains(seen, facts_at(part, kind, j)))
                    facts_add_copy(facts, facts_at(part, kind, j));
            for (size_t j = 0; j < facts_count(part, kind); j++)
                g_hash_table_add(seen, facts_at(part, kind, j));
            if (facts_count(facts, kind) > LIMIT_RECORDS)
                return fail(error, ERROR_TOO_LARGE, "the build has over %d records", LIMIT_RECORDS);
        }
        files_copy_remarks(facts, part);
        take_toolkit(facts, part->toolkit);
        facts->failed |= part->failed;
    }
    return true;
}

/* Under `run`, a CMake folder that was not named still holds the rest of its build. */
static bool add_roots_of_journal(struct gathering *gathering, guint count, GError **error)
{
    for (guint i = 0; i < count; i++) {
        const char *output = ((const struct record_file *)gathering->files->pdata[i])->output;
        g_autofree char *top = below_root(gathering, output) ? NULL : path_cmake_top(output);
        if (top && !add_root(gathering, top, error))
            return false;
    }
    return true;
}

static int compare_outputs(const void *left, const void *right)
{
    return strcmp((*(struct record_file *const *)left)->output,
                  (*(struct record_file *const *)right)->output);
}

bool gather_folders(const char *const *folders, const char *journal, struct facts *facts,
                    struct input *input, GError **error)
{
    g_autoptr(GPtrArray) roots = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func((GDestroyNotify)record_file_free);
    g_autoptr(GPtrArray) stale = g_ptr_array_new_with_free_func((GDestroyNotify)record_file_free);
    g_autoptr(GHashTable) recorded = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) plan = cmake_plan_new();
    struct gathering gathering = {facts, input, roots, files, stale, recorded, others, plan};

    if (journal && !add_journal(&gathering, journal, error))
        return false;
    guint journal_count = files->len;
    for (const char *const *folder = folders; *folder; folder++)
        if (!add_root(&gathering, *folder, error))
            return false;
    if (!add_roots_of_journal(&gathering, journal_count, error))
        return false;

    add_unrecorded_links(&gathering, true);
    add_unrecorded_links(&gathering, false);
    g_ptr_array_sort(files, compare_outputs);
    device_link_apply(files, stale, facts);
    if (!combine(&gathering, error))
        return false;
    note_state(&gathering, files, RECORD_FILE_SOURCE_EDITED,
               "Sources have changed since these were compiled",
               "Their kernels are marked ambiguous until they are built again.");
    note_state(&gathering, stale, RECORD_FILE_OUTPUT_GONE,
               "Left out, as their sources are there but they are gone",
               "Build again, and have make keep its objects with .SECONDARY.");
    note_rival_builds(&gathering);
    return add_binaries(&gathering, journal || files->len > 0, error);
}
