#include "cli/client/sarif_output.h"

#include "cli/client/client.h"
#include "cli/hook/source_paths.h"
#include "cli/vcs/git.h"
#include "lib/advice/definition.h"
#include "lib/base/error.h"
#include "lib/base/hash.h"
#include "lib/report/sarif.h"
#include "lib/report/source_lines_json.h"

#include <stdio.h>

/* Each costs a search of the checkout. */
#define FAMILIES_SOUGHT_MAX 200

/* Adds to `rows` for a build of the default branch, and for no other. */
static bool list_open_regressions(const struct invocation *invocation,
                                  const struct verdict_view *view, GPtrArray *rows, GError **error)
{
    if (!view->build.commit || view->build.is_pull_request)
        return true;
    g_autoptr(json_t) params =
        json_pack("{ss ss ss ss si}", "project", view->project, "variant", view->build.variant,
                  "status", "open", "severity", "warn", "limit", SARIF_RESULTS_MAX);
    g_autoptr(GError) cause = NULL;
    g_autoptr(json_t) list = client_call(invocation, "regressions", params, NULL, &cause);
    if (!list && !g_error_matches(cause, PTX_ERROR, ERROR_NOT_FOUND)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    if (g_strcmp0(json_get_text(list, "branch"), view->build.branch) != 0)
        return true;
    const json_t *regressions = json_object_get(list, "regressions");
    for (size_t i = 0; i < json_array_size(regressions); i++)
        g_ptr_array_add(rows, change_view_new(json_array_get(regressions, i)));
    return true;
}

/* Returns how many kernels of the family the file defines, and sets `*line` to the first one's. */
static guint count_definitions(const char *file, const char *family, int32_t *line)
{
    g_autoptr(GBytes) text = source_path_read(file);
    g_autoptr(GArray) definitions = text ? definitions_find(text, family) : NULL;
    if (definitions && definitions->len > 0)
        *line = g_array_index(definitions, struct definition, 0).line;
    return definitions ? definitions->len : 0;
}

/* Looks in the kernel's own source, and then for a single file of the repository that defines it.
 */
static json_t *search_checkout(const char *family, const char *source)
{
    struct source_lines lines = {.own.file = source};
    if (*source && !g_path_is_absolute(source) &&
        count_definitions(source, family, &lines.own.line))
        return source_lines_json(&lines);
    g_autofree char *listing = git_run(".", NULL, "-c", "core.quotePath=false", "grep", "-IlwF",
                                       "--full-name", "-e", definition_word(family), "--", ":/*.cu",
                                       ":/*.cuh", ":/*.h", ":/*.hpp", ":/*.inl", ":/*.py", NULL);
    g_auto(GStrv) files = g_strsplit(listing ? listing : "", "\n", -1);
    int defining_count = 0;
    for (char **file = files; *file; file++) {
        if (count_definitions(*file, family, &lines.own.line)) {
            lines.own.file = *file;
            defining_count++;
        }
    }
    return source_lines_json(defining_count == 1 ? &lines : NULL);
}

/* A build without -lineinfo has no lines, but its kernels can still be found by name. */
static void add_missing_lines(GHashTable *found, const GPtrArray *changes)
{
    for (size_t i = 0; i < changes->len; i++) {
        struct change_view *change = changes->pdata[i];
        if (change->severity == VERDICT_PASS || change->lines.are_known || !*change->family)
            continue;
        g_autofree char *key = g_strjoin("\n", change->family, change->source, NULL);
        json_t *lines = g_hash_table_lookup(found, key);
        if (!lines && g_hash_table_size(found) < FAMILIES_SOUGHT_MAX)
            g_hash_table_insert(found, g_steal_pointer(&key),
                                lines = search_checkout(change->family, change->source));
        change_view_set_lines(change, lines);
    }
}

static void release_json(void *value)
{
    json_decref(value);
}

bool sarif_print(const struct invocation *invocation, const struct verdict_view *view,
                 const GPtrArray *changes, GError **error)
{
    g_autoptr(GPtrArray) regressions = change_views_new();
    if (!list_open_regressions(invocation, view, regressions, error))
        return false;
    g_autoptr(GHashTable) found = hash_table_of_text(g_free, release_json);
    add_missing_lines(found, changes);
    add_missing_lines(found, regressions);
    g_autoptr(json_t) sarif = sarif_of_comparison(view, changes, regressions, source_path_read);
    json_dumpf(sarif, stdout, JSON_INDENT(2));
    putchar('\n');
    return true;
}
