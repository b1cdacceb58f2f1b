#include "cli/site/folder.h"

#include "cli/files.h"
#include "lib/base/disk.h"
#include "lib/base/embedded.h"
#include "lib/base/hash.h"
#include "lib/base/system.h"
#include "lib/report/build_json.h"

#include <string.h>
#include <unistd.h>

#define DATA "data"
#define INDEX DATA "/index.js"
#define INDEX_START "ptxtrackSite = "
#define ANSWER_PREFIX "answer-"
/* The dashboard's page for a site. Its index.html is the daemon's. */
#define PAGE "site.html"

extern const struct embedded_file web_files[];

/* Where a row was first written. A pack is a file of rows. */
struct row_place {
    gint64 digest;
    guint pack;
    guint position;
};

struct site_folder {
    char *path;
    char *project;
    json_t *answers;      /* the index's entries, by entry_name() */
    json_t *linked_files; /* the contents of badges and feeds, by name */
    json_t *packs;        /* their files' names */
    GHashTable *rows;     /* a set of struct row_place */
    GHashTable *written;  /* the names of this run's files */
};

/* The files that a user may also have made, and a text that only the site's own hold. */
static const struct {
    const char *name;
    const char *mark;
} marked_files[] = {
    {"index.html", INDEX},
    {"app.js", "ptxtrackAnswer"},
    {SITE_BADGE, "<title>CUDA kernels: "},
    {SITE_FEED, "<name>ptxtrack</name>"},
    {INDEX, INDEX_START},
};

/* NULL if there is no such file. */
static char *read_file(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

/* The project whose site the folder holds, or NULL. */
static char *read_project(const char *folder)
{
    g_autofree char *script = read_file(folder, INDEX);
    if (!script || !g_str_has_prefix(script, INDEX_START))
        return NULL;
    g_autoptr(json_t) index =
        json_loads(script + strlen(INDEX_START), JSON_DISABLE_EOF_CHECK, NULL);
    return g_strdup(json_get_text(index, "project"));
}

static const char *find_foreign_file(const char *folder, bool has_site)
{
    for (size_t i = 0; i < G_N_ELEMENTS(marked_files); i++) {
        g_autofree char *text = read_file(folder, marked_files[i].name);
        if (text && !(has_site && strstr(text, marked_files[i].mark)))
            return marked_files[i].name;
    }
    for (const struct embedded_file *file = web_files; file->name && !has_site; file++) {
        g_autofree char *text = read_file(folder, file->name);
        if (text)
            return file->name;
    }
    return NULL;
}

static bool require_own_folder(const char *path, const char *project, GError **error)
{
    g_autofree char *holder = read_project(path);
    if (holder && !g_str_equal(holder, project))
        return fail(error, ERROR_CONFLICT,
                    "%s holds the site of project '%s', not '%s'; give each a folder of its own",
                    path, holder, project);
    const char *foreign = find_foreign_file(path, holder != NULL);
    return !foreign || fail(error, ERROR_CONFLICT,
                            "%s has a %s that 'ptxtrack site' did not write; give the site a "
                            "folder of its own, such as %s/kernels",
                            path, foreign, path);
}

struct site_folder *site_folder_open(const char *path, const char *project, GError **error)
{
    if (!web_files[0].name)
        return fail_null(error, ERROR_UNUSABLE,
                         "this ptxtrack was built without the dashboard: build it from a release "
                         "tarball, or with Node.js installed");
    if (!require_own_folder(path, project, error))
        return NULL;
    struct site_folder *site = g_new(struct site_folder, 1);
    *site = (struct site_folder){
        .path = g_strdup(path),
        .project = g_strdup(project),
        .answers = json_object(),
        .linked_files = json_object(),
        .packs = json_array(),
        .rows = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        .written = hash_table_of_text(g_free, NULL)};
    return site;
}

void site_folder_close(struct site_folder *site)
{
    if (!site)
        return;
    g_free(site->path);
    g_free(site->project);
    json_decref(site->answers);
    json_decref(site->linked_files);
    json_decref(site->packs);
    g_hash_table_unref(site->rows);
    g_hash_table_unref(site->written);
    g_free(site);
}

static bool write_file(struct site_folder *site, const char *name, const char *bytes, size_t length,
                       GError **error)
{
    g_autofree char *path = g_build_filename(site->path, name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    if (!g_hash_table_add(site->written, g_strdup(name)))
        return true;
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return fail_writing(error, folder);
    return g_file_set_contents_full(path, bytes, (gssize)length, G_FILE_SET_CONTENTS_CONSISTENT,
                                    0666, error);
}

static char *entry_name(const char *operation, const json_t *key)
{
    g_autofree char *params = json_dumps(key, JSON_COMPACT | JSON_SORT_KEYS);
    return g_strconcat(operation, params, NULL);
}

static void add_entry(struct site_folder *site, const char *operation, json_t *key,
                      const char *member, const char *value)
{
    g_autofree char *name = entry_name(operation, key);
    json_object_set_new(site->answers, name,
                        json_pack("{ss so so}", "operation", operation, "params", json_copy(key),
                                  member, json_text(value)));
}

bool site_folder_has(const struct site_folder *site, const char *operation, const json_t *key)
{
    g_autofree char *name = entry_name(operation, key);
    return json_object_get(site->answers, name) != NULL;
}

void site_folder_add_refusal(struct site_folder *site, const char *operation, json_t *key,
                             const char *reason)
{
    add_entry(site, operation, key, "refusal", reason);
}

void site_folder_add_file(struct site_folder *site, const char *operation, json_t *key,
                          const char *name, GString *contents)
{
    add_entry(site, operation, key, "file", name);
    json_put_text(site->linked_files, name, contents->str);
    g_string_free(contents, true);
}

/* In ASCII, so that it reads the same whatever encoding a web server claims for it. */
static char *ascii_json(const json_t *value)
{
    return json_dumps(value, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_OUTPUT_FLAGS);
}

/* Returns the file's name. That follows from the content, so no cache can serve an old one. */
static char *write_script(struct site_folder *site, const char *json, GError **error)
{
    g_autofree char *script = g_strconcat("ptxtrackAnswer(", json, ");\n", NULL);
    g_autofree char *name = g_strdup_printf(DATA "/" ANSWER_PREFIX "%016" G_GINT64_MODIFIER "x.js",
                                            digest_text(script, 0));
    return write_file(site, name, script, strlen(script), error) ? g_steal_pointer(&name) : NULL;
}

/* A run is [pack, first position, count]. */
static void extend_runs(json_t *runs, const struct row_place *place)
{
    const json_t *last = json_array_get(runs, json_array_size(runs) - 1);
    json_t *count = json_array_get(last, 2);
    if (last && json_integer_value(json_array_get(last, 0)) == place->pack &&
        json_integer_value(json_array_get(last, 1)) + json_integer_value(count) == place->position)
        json_integer_set(count, json_integer_value(count) + 1);
    else
        json_array_append_new(runs, json_pack("[iii]", place->pack, place->position, 1));
}

/* Most rows of a build are those of the next. Writes the others as a pack, and returns the runs. */
static json_t *pack_rows(struct site_folder *site, const json_t *rows, GError **error)
{
    g_autoptr(json_t) runs = json_array();
    g_autoptr(GString) pack = g_string_new(NULL);
    struct row_place next = {.pack = (guint)json_array_size(site->packs)};
    for (size_t i = 0; i < json_array_size(rows); i++) {
        g_autofree char *row = ascii_json(json_array_get(rows, i));
        next.digest = (gint64)digest_text(row, 0);
        struct row_place *place = g_hash_table_lookup(site->rows, &next);
        if (!place) {
            place = g_memdup2(&next, sizeof next);
            g_hash_table_add(site->rows, place);
            g_string_append(g_string_append_c(pack, next.position++ ? ',' : '['), row);
        }
        extend_runs(runs, place);
    }
    if (next.position == 0)
        return g_steal_pointer(&runs);
    g_autofree char *name = write_script(site, g_string_append_c(pack, ']')->str, error);
    json_array_append_new(site->packs, json_text(name));
    return name ? g_steal_pointer(&runs) : NULL;
}

bool site_folder_add_answer(struct site_folder *site, const char *operation, json_t *key,
                            json_t *answer, const char *rows, GError **error)
{
    g_autoptr(json_t) stored = json_copy(answer);
    if (rows) {
        json_t *runs = pack_rows(site, json_object_get(answer, rows), error);
        if (!runs)
            return false;
        json_object_del(stored, rows);
        json_put(stored, "packed", json_pack("{ss so}", "member", rows, "runs", runs));
    }
    g_autofree char *json = ascii_json(stored);
    g_autofree char *name = write_script(site, json, error);
    if (name)
        add_entry(site, operation, key, "file", name);
    return name != NULL;
}

/* A badge that is no longer written would go on showing the state of its last day. */
static bool remove_old_files(const struct site_folder *site, const char *subfolder,
                             const char *pattern, GError **error)
{
    g_autofree char *folder = g_build_filename(site->path, subfolder, NULL);
    g_autoptr(GPtrArray) names = files_list(folder, error);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *name = g_build_filename(subfolder, names->pdata[i], NULL);
        g_autofree char *path = g_build_filename(site->path, name, NULL);
        if (g_regex_match_simple(pattern, names->pdata[i], 0, 0) &&
            !g_hash_table_contains(site->written, name))
            unlink(path);
    }
    return names != NULL;
}

static bool write_index(struct site_folder *site, GError **error)
{
    json_t *answers = json_array();
    for (void *at = json_object_iter(site->answers); at;
         at = json_object_iter_next(site->answers, at))
        json_array_append(answers, json_object_iter_value(at));
    g_autoptr(json_t) index =
        json_pack("{ss so sO so}", "project", site->project, "written", time_json(time_now()),
                  "packs", site->packs, "answers", answers);
    g_autofree char *json = ascii_json(index);
    g_autofree char *script = g_strconcat(INDEX_START, json, ";\n", NULL);
    return write_file(site, INDEX, script, strlen(script), error);
}

/* The index comes first: by it, the next run knows the other files for its own. */
bool site_folder_finish(struct site_folder *site, GError **error)
{
    if (!write_index(site, error))
        return false;
    for (const struct embedded_file *file = web_files; file->name; file++)
        if (!g_str_equal(file->name, "index.html") &&
            !write_file(site, g_str_equal(file->name, PAGE) ? "index.html" : file->name,
                        file->bytes, file->length, error))
            return false;
    json_t *linked = site->linked_files;
    for (void *at = json_object_iter(linked); at; at = json_object_iter_next(linked, at)) {
        const char *text = json_string_value(json_object_iter_value(at));
        if (!write_file(site, json_object_iter_key(at), text, strlen(text), error))
            return false;
    }
    return remove_old_files(site, DATA, "^" ANSWER_PREFIX "[0-9a-f]{16}\\.js$", error) &&
           remove_old_files(site, "", "^[0-9a-f]{8}-(" SITE_BADGE "|" SITE_FEED ")$", error);
}
