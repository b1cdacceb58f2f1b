#include "cli/client/site_folder.h"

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

struct site_folder {
    char *path;
    json_t *answers;
    GHashTable *written; /* the names of this run's files */
};

static bool has_file(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static bool require_no_other_site(const char *path, GError **error)
{
    g_autofree char *index_path = g_build_filename(path, INDEX, NULL);
    g_autofree char *index = NULL;
    if (g_file_get_contents(index_path, &index, NULL, NULL) && g_str_has_prefix(index, INDEX_START))
        return true;
    const char *taken = index ? INDEX : NULL;
    for (const struct embedded_file *file = web_files; file->name; file++)
        taken = has_file(path, file->name) ? file->name : taken;
    return !taken || fail(error, ERROR_CONFLICT,
                          "%s has a %s that ptxtrack did not write; give the site a folder of its "
                          "own, such as %s/kernels",
                          path, taken, path);
}

struct site_folder *site_folder_open(const char *path, GError **error)
{
    if (!web_files[0].name)
        return fail_null(error, ERROR_UNUSABLE,
                         "this ptxtrack was built without the dashboard: build it from a release "
                         "tarball, or with Node.js installed");
    if (!require_no_other_site(path, error))
        return NULL;
    struct site_folder *site = g_new(struct site_folder, 1);
    *site = (struct site_folder){g_strdup(path), json_array(), hash_table_of_text(g_free, NULL)};
    return site;
}

void site_folder_close(struct site_folder *site)
{
    if (!site)
        return;
    g_free(site->path);
    json_decref(site->answers);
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
    return g_file_set_contents_full(
        path, bytes, (gssize)length,
        G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0666, error);
}

bool site_folder_add_file(struct site_folder *site, const char *operation, json_t *key,
                          const char *name, const GString *contents, GError **error)
{
    json_array_append_new(site->answers, json_pack("{ss sO ss}", "operation", operation, "params",
                                                   key, "file", name));
    return write_file(site, name, contents->str, contents->len, error);
}

/* In ASCII, so that it reads the same whatever encoding a web server claims for it. */
static GString *script_of(const char *start, const json_t *value, const char *end)
{
    g_autofree char *json = json_dumps(value, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_OUTPUT_FLAGS);
    GString *script = g_string_new(start);
    g_string_append(script, json);
    return g_string_append(script, end);
}

bool site_folder_add_answer(struct site_folder *site, const char *operation, json_t *key,
                            const json_t *answer, GError **error)
{
    /* Named by content, so that no cache serves an old one and an unchanged one is no change. */
    g_autoptr(GString) script = script_of("ptxtrackAnswer(", answer, ");\n");
    g_autofree char *name = g_strdup_printf(DATA "/" ANSWER_PREFIX "%016" G_GINT64_MODIFIER "x.js",
                                            digest_bytes(script->str, script->len, 0));
    return site_folder_add_file(site, operation, key, name, script, error);
}

static bool remove_old_answers(const struct site_folder *site, GError **error)
{
    g_autofree char *folder = g_build_filename(site->path, DATA, NULL);
    g_autoptr(GPtrArray) names = files_list(folder, error);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *name = g_build_filename(DATA, names->pdata[i], NULL);
        g_autofree char *path = g_build_filename(site->path, name, NULL);
        if (g_pattern_match_simple(ANSWER_PREFIX "????????????????.js", names->pdata[i]) &&
            !g_hash_table_contains(site->written, name))
            unlink(path);
    }
    return names != NULL;
}

bool site_folder_finish(struct site_folder *site, const char *project, GError **error)
{
    g_autoptr(json_t) index = json_pack("{ss so sO}", "project", project, "written",
                                        time_json(time_now()), "answers", site->answers);
    g_autoptr(GString) script = script_of(INDEX_START, index, ";\n");
    if (!write_file(site, INDEX, script->str, script->len, error))
        return false;
    for (const struct embedded_file *file = web_files; file->name; file++)
        if (!g_str_equal(file->name, "index.html") &&
            !write_file(site, g_str_equal(file->name, PAGE) ? "index.html" : file->name,
                        file->bytes, file->length, error))
            return false;
    return remove_old_answers(site, error);
}
