#include "cli/folder/edits.h"

#include "cli/vcs/build_files.h"
#include "cli/vcs/git.h"
#include "cli/vcs/uncommitted.h"
#include "lib/base/hash.h"

#include <string.h>

#define CODE_SUFFIXES SOURCE_SUFFIXES " " HEADER_SUFFIXES " .c .cc .cpp .cxx"
/* A commit's time is from another machine's clock. */
#define CLOCK_ERROR (5 * 60 * PATH_SECOND)
#define FLAGS_ASSIGNMENT "^(export +)?[A-Z_]*(NVCC|CUDA|CU)_?FLAGS *[:+?]?="
#define PLAIN_NAMES "-c", "core.quotePath=false", "-c", "log.showSignature=false"

/* The times of the commits that last added and changed a file; 0 if before the build. */
struct file_history {
    int64_t added, changed;
};

/* All but the first three members are found on first use. */
struct edits {
    struct checkout *checkout;
    GPtrArray *outputs, *sources;
    int64_t oldest_output, newest_output, newest_code;
    bool is_dated, is_younger_than_build;
    struct uncommitted *uncommitted;
    GHashTable *histories;  /* by name */
    GHashTable *deletions;  /* by the name's last part */
    GPtrArray *makefiles;   /* struct tracked_file */
    GHashTable *flag_times; /* from those to when their flags last changed */
};

struct edits *edits_new(struct checkout *checkout, GPtrArray *outputs, GPtrArray *sources)
{
    struct edits *edits = g_new(struct edits, 1);
    *edits = (struct edits){checkout, g_ptr_array_ref(outputs), g_ptr_array_ref(sources),
                            .oldest_output = INT64_MAX};
    return edits;
}

void edits_free(struct edits *edits)
{
    g_ptr_array_unref(edits->outputs);
    g_ptr_array_unref(edits->sources);
    uncommitted_free(edits->uncommitted);
    g_clear_pointer(&edits->histories, g_hash_table_unref);
    g_clear_pointer(&edits->deletions, g_hash_table_unref);
    g_clear_pointer(&edits->makefiles, g_ptr_array_unref);
    g_clear_pointer(&edits->flag_times, g_hash_table_unref);
    g_free(edits);
}

static int64_t git_file_time(const struct edits *edits, const char *name)
{
    g_autofree char *path = git_run(edits->checkout->top, NULL, "rev-parse",
                                    "--path-format=absolute", "--git-path", name, NULL);
    return path ? path_time(path) : PATH_ABSENT;
}

/* An edit leaves most files alone, and a clone or a copy none. Where only sources are tracked, the
 * repository's own age tells. Sources that are all new though git wrote nothing were touched. */
static bool is_checkout_younger(const struct edits *edits)
{
    const GPtrArray *files = edits->checkout->files;
    bool has_others = false, are_others_younger = true;
    for (guint i = 0; i < files->len; i++) {
        struct tracked_file *file = files->pdata[i];
        bool is_source = path_has_suffix(file->name, SOURCE_SUFFIXES);
        if (!is_source && !are_others_younger)
            continue;
        bool is_older = checkout_time(file) != PATH_ABSENT && file->time <= edits->newest_output;
        if (is_source && is_older)
            return false;
        has_others |= !is_source;
        are_others_younger &= !is_older;
    }
    if (has_others ? are_others_younger
                   : git_file_time(edits, "description") > edits->newest_output)
        return true;
    return files->len > 0 && git_file_time(edits, "index") <= edits->oldest_output;
}

/* Without git, nothing tells a copied tree from one in which every source was edited. */
static bool are_all_sources_younger(const struct edits *edits)
{
    bool are_several = false;
    for (guint i = 0; i < edits->sources->len; i++) {
        if (path_time(edits->sources->pdata[i]) <= edits->newest_output)
            return false;
        are_several |= !g_str_equal(edits->sources->pdata[i], edits->sources->pdata[0]);
    }
    return are_several;
}

static bool is_younger_than_build(struct edits *edits)
{
    if (edits->is_dated)
        return edits->is_younger_than_build;
    edits->is_dated = true;
    for (guint i = 0; i < edits->outputs->len; i++) {
        const char *path = edits->outputs->pdata[i];
        int64_t time = checkout_find(edits->checkout, path) ? PATH_ABSENT : path_time(path);
        edits->oldest_output = MIN(edits->oldest_output, time == PATH_ABSENT ? INT64_MAX : time);
        edits->newest_output = MAX(edits->newest_output, time);
    }
    return edits->is_younger_than_build =
               edits->checkout ? is_checkout_younger(edits) : are_all_sources_younger(edits);
}

static bool is_uncommitted(struct edits *edits, const char *name)
{
    if (!edits->uncommitted)
        edits->uncommitted = uncommitted_find(edits->checkout->top);
    return g_ptr_array_find_with_equal_func(edits->uncommitted->changed, name, g_str_equal, NULL);
}

static int64_t read_commit_time(const char *text)
{
    int64_t seconds = g_ascii_strtoll(text, NULL, 10);
    return CLAMP(seconds, 0, INT64_MAX / PATH_SECOND / 2) * PATH_SECOND;
}

static void read_histories(struct edits *edits)
{
    edits->histories = hash_table_of_text(g_free, g_free);
    g_autofree char *since =
        g_strdup_printf("--max-age=%" G_GINT64_FORMAT, edits->oldest_output / PATH_SECOND);
    g_autofree char *log =
        git_run(edits->checkout->top, NULL, PLAIN_NAMES, "log", "--first-parent", "-m", "--root",
                "--no-renames", "--name-status", "--format=%ct", "--max-count=1000", since, NULL);
    int64_t time = 0;
    for (char *rest = log, *line; (line = strsep(&rest, "\n"));) {
        if (g_ascii_isdigit(*line))
            time = read_commit_time(line);
        if ((*line != 'A' && *line != 'M') || line[1] != '\t')
            continue;
        struct file_history *history = g_hash_table_lookup(edits->histories, line + 2);
        if (!history)
            g_hash_table_insert(edits->histories, g_strdup(line + 2),
                                history = g_new0(struct file_history, 1));
        int64_t *latest = *line == 'A' ? &history->added : &history->changed;
        *latest = MAX(*latest, time);
    }
}

/* An output that seems older than its source's first commit has lost its time. */
static bool git_shows_change(struct edits *edits, const struct tracked_file *file, int64_t made)
{
    if (is_uncommitted(edits, file->name))
        return true;
    if (!edits->histories)
        read_histories(edits);
    const struct file_history *history = g_hash_table_lookup(edits->histories, file->name);
    return history && history->changed > made + CLOCK_ERROR && history->added < made &&
           made > PATH_SECOND;
}

bool edits_changed_since(struct edits *edits, const char *path, int64_t made)
{
    struct tracked_file *file = checkout_find(edits->checkout, path);
    /* Copying a folder shuffles the times of the files in it. */
    if ((file ? checkout_time(file) : path_time(path) - PATH_SECOND) <= made)
        return false;
    return !is_younger_than_build(edits) || (file && git_shows_change(edits, file, made));
}

bool edits_may_have_changed_since(struct edits *edits, int64_t made)
{
    bool is_known = edits->newest_code != 0;
    for (guint i = 0; !is_known && edits->checkout && i < edits->checkout->files->len; i++) {
        struct tracked_file *file = edits->checkout->files->pdata[i];
        if (path_has_suffix(file->name, CODE_SUFFIXES) && checkout_time(file) > edits->newest_code)
            edits->newest_code = file->time;
    }
    edits->newest_code = MAX(edits->newest_code, 1);
    return edits->newest_code > made;
}

/* If that was in the work tree or in HEAD, the file's own time is exact. */
static int64_t find_flags_time(struct edits *edits, struct tracked_file *makefile)
{
    const char *top = edits->checkout->top;
    g_autofree char *edited = git_run(top, NULL, "diff", "--name-only", "-G" FLAGS_ASSIGNMENT,
                                      "HEAD", "--", makefile->name, NULL);
    g_autofree char *last =
        git_run(top, NULL, PLAIN_NAMES, "log", "-1", "--first-parent", "-m", "--diff-filter=M",
                "--format=%ct %H", "--no-patch", "-G" FLAGS_ASSIGNMENT, "--", makefile->name, NULL);
    g_autofree char *head = git_resolve_commit(top, "HEAD");
    bool is_in_head = last && head && g_str_has_suffix(last, head);
    if ((edited && *edited) || (is_in_head && !is_younger_than_build(edits)))
        return checkout_time(makefile);
    return last ? read_commit_time(last) - CLOCK_ERROR : 0;
}

static void list_makefiles(struct edits *edits)
{
    edits->makefiles = g_ptr_array_new();
    edits->flag_times = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (guint i = 0; edits->checkout && i < edits->checkout->files->len; i++)
        if (build_file_is_makefile(((struct tracked_file *)edits->checkout->files->pdata[i])->name))
            g_ptr_array_add(edits->makefiles, edits->checkout->files->pdata[i]);
}

const char *edits_changed_flags(struct edits *edits, const char *source, int64_t made)
{
    if (!edits->makefiles)
        list_makefiles(edits);
    for (guint i = 0; i < edits->makefiles->len; i++) {
        struct tracked_file *makefile = edits->makefiles->pdata[i];
        size_t folder_length = path_name(makefile->path) - makefile->path;
        if (strncmp(source, makefile->path, folder_length) != 0 ||
            !edits_changed_since(edits, makefile->path, made))
            continue;
        int64_t *time = g_hash_table_lookup(edits->flag_times, makefile);
        if (!time) {
            time = g_new(int64_t, 1);
            *time = find_flags_time(edits, makefile);
            g_hash_table_insert(edits->flag_times, makefile, time);
        }
        if (*time > made)
            return makefile->name;
    }
    return NULL;
}

static void deletion_free(void *data)
{
    struct deletion *deletion = data;
    g_free(deletion->name);
    g_free(deletion->renamed_to);
    g_free(deletion);
}

/* `listing` has lines of "D\tNAME" and "R100\tNAME\tNEW". */
static void add_deletions(struct edits *edits, char *listing)
{
    for (char *line; (line = strsep(&listing, "\n"));) {
        strsep(&line, "\t");
        const char *name = strsep(&line, "\t");
        struct tracked_file *again = checkout_find_name(edits->checkout, name);
        if (!name || (again && checkout_time(again) != PATH_ABSENT))
            continue;
        GPtrArray *namesakes = g_hash_table_lookup(edits->deletions, path_name(name));
        if (!namesakes)
            g_hash_table_insert(edits->deletions, g_strdup(path_name(name)),
                                namesakes = g_ptr_array_new_with_free_func(deletion_free));
        struct deletion deletion = {g_strdup(name), g_strdup(line)};
        g_ptr_array_add(namesakes, g_memdup2(&deletion, sizeof deletion));
    }
}

const GPtrArray *edits_deletions(struct edits *edits, const char *file_name)
{
    if (!edits->checkout)
        return NULL;
    if (!edits->deletions) {
        edits->deletions = hash_table_of_text(g_free, (GDestroyNotify)g_ptr_array_unref);
        const char *top = edits->checkout->top;
        g_autofree char *edited = git_run(top, NULL, PLAIN_NAMES, "diff", "--name-status", "-M",
                                          "--diff-filter=DR", "HEAD", "--", "*.cu", "*.ptx", NULL);
        add_deletions(edits, edited);
        g_autofree char *deleted = git_run(top, NULL, PLAIN_NAMES, "log", "--name-status", "-M",
                                           "--format=", "--diff-filter=DR", "--max-count=200",
                                           "HEAD", "--", "*.cu", "*.ptx", NULL);
        add_deletions(edits, deleted);
        /* The files of other branches that were built here are gone, though no commit deleted them.
         */
        g_autofree char *elsewhere =
            git_run(top, NULL, PLAIN_NAMES, "log", "--name-status", "--no-renames",
                    "--format=", "--root", "--diff-filter=A", "--max-count=200", "--reflog",
                    "--not", "HEAD", "--", "*.cu", "*.ptx", NULL);
        add_deletions(edits, elsewhere);
    }
    return g_hash_table_lookup(edits->deletions, file_name);
}
