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

/* The times of the commits that last added and changed a file; 0 if before the build. */
struct file_history {
    int64_t added, changed;
};

/* All but the first three members are found on first use. */
struct edits {
    struct checkout *checkout;
    GPtrArray *outputs, *sources;
    int64_t oldest_output, newest_output, newest_code;
    int64_t checked_out;
    GHashTable *built_here; /* the folders with an object that is younger than that */
    struct uncommitted *uncommitted;
    GHashTable *histories;  /* by name */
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
    g_clear_pointer(&edits->built_here, g_hash_table_unref);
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

/* When all its files were written: an edit leaves most alone, and a clone or a copy none. Where
 * only sources are tracked, the repository's own age tells. */
static int64_t date_checkout(const struct edits *edits)
{
    const GPtrArray *files = edits->checkout->files;
    int64_t oldest_source = INT64_MAX, oldest_other = INT64_MAX;
    for (guint i = 0; i < files->len; i++) {
        struct tracked_file *file = files->pdata[i];
        int64_t *oldest =
            path_has_suffix(file->name, SOURCE_SUFFIXES) ? &oldest_source : &oldest_other;
        if (checkout_time(file) != PATH_ABSENT)
            *oldest = MIN(*oldest, file->time);
    }
    /* Sources that are all new, though git has written nothing since the build, were touched. */
    if (oldest_source != INT64_MAX && oldest_source > edits->newest_output &&
        git_file_time(edits, "index") <= edits->oldest_output)
        return oldest_source;
    return MIN(oldest_source,
               oldest_other == INT64_MAX ? git_file_time(edits, "description") : oldest_other);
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

char *edits_object_folder(const char *path)
{
    const char *end = strstr(path, ".dir/");
    return end ? g_strndup(path, end - path) : g_path_get_dirname(path);
}

static void date_build(struct edits *edits)
{
    g_autofree int64_t *times = g_new(int64_t, edits->outputs->len);
    for (guint i = 0; i < edits->outputs->len; i++) {
        const char *path = edits->outputs->pdata[i];
        times[i] = checkout_find(edits->checkout, path) ? PATH_ABSENT : path_time(path);
        edits->oldest_output =
            MIN(edits->oldest_output, times[i] == PATH_ABSENT ? INT64_MAX : times[i]);
        edits->newest_output = MAX(edits->newest_output, times[i]);
    }
    edits->checked_out = edits->checkout                  ? date_checkout(edits)
                         : are_all_sources_younger(edits) ? INT64_MAX
                                                          : 0;
    edits->built_here = hash_table_of_text(g_free, NULL);
    for (guint i = 0; i < edits->outputs->len; i++)
        if (times[i] >= edits->checked_out && g_str_has_suffix(edits->outputs->pdata[i], ".o"))
            g_hash_table_add(edits->built_here, edits_object_folder(edits->outputs->pdata[i]));
}

/* A build that ran here and passed over one of a folder's objects has not finished with it. */
static bool was_brought_here(struct edits *edits, const struct piece *piece)
{
    if (!edits->built_here)
        date_build(edits);
    g_autofree char *folder = edits_object_folder(piece->path);
    return piece->made < edits->checked_out &&
           (piece->is_packed || !g_hash_table_contains(edits->built_here, folder));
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
    g_autofree char *log = git_run(
        edits->checkout->top, NULL, GIT_PLAIN_LISTING, "log", "--first-parent", "-m", "--root",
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

bool edits_changed_since(struct edits *edits, const char *path, const struct piece *piece)
{
    int64_t made = piece->made;
    struct tracked_file *file = checkout_find(edits->checkout, path);
    /* Copying a folder shuffles the times of the files in it. */
    if ((file ? checkout_time(file) : path_time(path) - PATH_SECOND) <= made)
        return false;
    return !was_brought_here(edits, piece) || (file && git_shows_change(edits, file, made));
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
static int64_t find_flags_time(struct edits *edits, struct tracked_file *makefile, bool was_brought)
{
    const char *top = edits->checkout->top;
    g_autofree char *edited = git_run(top, NULL, "diff", "--name-only", "-G" FLAGS_ASSIGNMENT,
                                      "HEAD", "--", makefile->name, NULL);
    g_autofree char *last = git_run(top, NULL, GIT_PLAIN_LISTING, "log", "-1", "--first-parent",
                                    "-m", "--diff-filter=M", "--format=%ct %H", "--no-patch",
                                    "-G" FLAGS_ASSIGNMENT, "--", makefile->name, NULL);
    g_autofree char *head = git_resolve_commit(top, "HEAD");
    bool is_in_head = last && head && g_str_has_suffix(last, head);
    if ((edited && *edited) || (is_in_head && !was_brought))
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

const char *edits_changed_flags(struct edits *edits, const struct piece *piece)
{
    if (!edits->makefiles)
        list_makefiles(edits);
    for (guint i = 0; i < edits->makefiles->len; i++) {
        struct tracked_file *makefile = edits->makefiles->pdata[i];
        size_t folder_length = path_name(makefile->path) - makefile->path;
        if (strncmp(piece->source_path, makefile->path, folder_length) != 0 ||
            !edits_changed_since(edits, makefile->path, piece))
            continue;
        int64_t *time = g_hash_table_lookup(edits->flag_times, makefile);
        if (!time) {
            time = g_new(int64_t, 1);
            *time = find_flags_time(edits, makefile, was_brought_here(edits, piece));
            g_hash_table_insert(edits->flag_times, makefile, time);
        }
        if (*time > piece->made)
            return makefile->name;
    }
    return NULL;
}
