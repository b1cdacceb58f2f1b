#include "cli/folder/edits.h"

#include "cli/path.h"
#include "cli/vcs/build_files.h"
#include "cli/vcs/git.h"
#include "cli/vcs/head_log.h"
#include "cli/vcs/make_flags.h"
#include "cli/vcs/uncommitted.h"
#include "lib/base/hash.h"

#include <string.h>

#define CODE_SUFFIXES SOURCE_SUFFIXES " " HEADER_SUFFIXES " .c .cc .cpp .cxx"
#define MINUTE (60 * PATH_SECOND)
/* A commit's time is from another machine's clock. */
#define CLOCK_ERROR (5 * MINUTE)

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
    struct head_log *head_log;
    GHashTable *histories;    /* by name */
    GPtrArray *makefiles;     /* struct tracked_file */
    GHashTable *flag_changes; /* from "COMMIT:NAME" to what make_flags_compare gave */
    GHashTable *differing;    /* from a commit to the set of names that differ from it now */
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
    g_clear_pointer(&edits->flag_changes, g_hash_table_unref);
    g_clear_pointer(&edits->differing, g_hash_table_unref);
    g_clear_pointer(&edits->head_log, head_log_free);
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

/* An output that seems older than its source's first commit has lost its time. A submodule's file
 * changes with the submodule. */
static bool git_shows_change(struct edits *edits, const struct tracked_file *file, int64_t made)
{
    if (!edits->histories)
        read_histories(edits);
    for (g_autofree char *name = g_strdup(file->name);; *strrchr(name, '/') = '\0') {
        const struct file_history *history = g_hash_table_lookup(edits->histories, name);
        if (is_uncommitted(edits, name) || (history && history->changed > made + CLOCK_ERROR &&
                                            history->added < made && made > PATH_SECOND))
            return true;
        if (!strchr(name, '/'))
            return false;
    }
}

static const char *commit_checked_out_at(struct edits *edits, int64_t time)
{
    if (!edits->head_log)
        edits->head_log = head_log_read(edits->checkout->top);
    return head_log_commit_at(edits->head_log, time);
}

static bool differs_from_commit(struct edits *edits, const char *name, const char *commit)
{
    if (!edits->differing)
        edits->differing = hash_table_of_text(NULL, (GDestroyNotify)g_hash_table_unref);
    GHashTable *names = g_hash_table_lookup(edits->differing, commit);
    if (!names) {
        g_autofree char *listing = git_run(edits->checkout->top, NULL, GIT_PLAIN_LISTING, "diff",
                                           "--name-only", "--no-renames", commit, "--", NULL);
        if (!listing)
            return true;
        g_hash_table_insert(edits->differing, (char *)commit,
                            names = hash_table_of_text(g_free, NULL));
        for (char *rest = listing, *line; (line = strsep(&rest, "\n"));)
            g_hash_table_add(names, g_strdup(line));
    }
    for (g_autofree char *part = g_strdup(name);; *strrchr(part, '/') = '\0')
        if (g_hash_table_contains(names, part) || !strchr(part, '/'))
            return g_hash_table_contains(names, part);
}

/* SCons and Bazel go by content, so they build nothing for a file that a rebase wrote back as it
 * was. Each rewrites a file of its own when it runs. */
static bool was_found_unchanged(struct edits *edits, struct tracked_file *file, int64_t made)
{
    bool has_run = false;
    for (const char *const *name =
             (const char *[]){".sconsign.dblite", "bazel-out/volatile-status.txt", NULL};
         *name; name++) {
        g_autofree char *path = g_build_filename(edits->checkout->top, *name, NULL);
        has_run |= path_time(path) > checkout_time(file);
    }
    const char *commit = has_run ? commit_checked_out_at(edits, made) : NULL;
    return commit && !differs_from_commit(edits, file->name, commit);
}

bool edits_changed_since(struct edits *edits, const char *path, const struct piece *piece)
{
    int64_t made = piece->made;
    struct tracked_file *file = checkout_find(edits->checkout, path);
    /* Copying a folder shuffles the times of the files in it. */
    if ((file ? checkout_time(file) : path_time(path) - PATH_SECOND) <= made)
        return false;
    if (was_brought_here(edits, piece))
        return file && git_shows_change(edits, file, made);
    return !file || !was_found_unchanged(edits, file, made);
}

bool edits_may_have_changed_since(struct edits *edits, int64_t made)
{
    if (!edits->checkout)
        return true;
    bool is_known = edits->newest_code != 0;
    for (guint i = 0; !is_known && i < edits->checkout->files->len; i++) {
        struct tracked_file *file = edits->checkout->files->pdata[i];
        if (path_has_suffix(file->name, CODE_SUFFIXES) && checkout_time(file) > edits->newest_code)
            edits->newest_code = file->time;
    }
    edits->newest_code = MAX(edits->newest_code, 1);
    return edits->newest_code > made;
}

/* The commit that the piece was built on. Where the reflog cannot say, an option for rev-list to
 * find it by. */
static char *find_revision(struct edits *edits, const struct piece *piece)
{
    const char *commit =
        was_brought_here(edits, piece) ? NULL : commit_checked_out_at(edits, piece->made);
    if (commit)
        return g_strdup(commit);
    int64_t latest = piece->made + (was_brought_here(edits, piece) ? CLOCK_ERROR : 0);
    /* Whole minutes spare a search for each object. */
    return g_strdup_printf("--min-age=%" G_GINT64_FORMAT,
                           (latest / MINUTE + 1) * MINUTE / PATH_SECOND);
}

static GPtrArray *compare_flags(const struct edits *edits, const struct tracked_file *makefile,
                                const char *revision)
{
    const char *top = edits->checkout->top;
    g_autofree char *commit =
        *revision == '-'
            ? git_run(top, NULL, "rev-list", "-1", "--first-parent", revision, "HEAD", "--", NULL)
            : g_strdup(revision);
    g_autofree char *object =
        g_strconcat(commit && *commit ? commit : "HEAD", ":", makefile->name, NULL);
    g_autofree char *before = git_run(top, NULL, "cat-file", "blob", object, NULL);
    g_autofree char *after = path_read(makefile->path, NULL);
    return make_flags_compare(before ? before : "", after ? after : "");
}

static void list_makefiles(struct edits *edits)
{
    edits->makefiles = g_ptr_array_new();
    edits->flag_changes = hash_table_of_text(g_free, (GDestroyNotify)g_ptr_array_unref);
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
        g_autofree char *revision = find_revision(edits, piece);
        g_autofree char *key = g_strconcat(revision, ":", makefile->name, NULL);
        GPtrArray *changes = g_hash_table_lookup(edits->flag_changes, key);
        if (!changes)
            g_hash_table_insert(edits->flag_changes, g_steal_pointer(&key),
                                changes = compare_flags(edits, makefile, revision));
        if (make_flags_bear_on(changes, path_name(piece->source_path)))
            return makefile->name;
    }
    return NULL;
}
