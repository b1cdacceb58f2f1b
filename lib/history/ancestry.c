#include "lib/history/ancestry.h"

#include "lib/api/parameters.h"
#include "lib/base/error.h"
#include "lib/base/hash.h"
#include "lib/base/limits.h"
#include "lib/store/commits.h"

#include <string.h>

#define PARENTS_MAX 128

struct ancestry {
    struct session *session;
    int64_t project_id;
    GHashTable *told;   /* commit to its parents */
    GHashTable *loaded; /* the same, from the store */
};

/* Splits at blanks and commas, and checks each word. */
static char **split_commits(const char *text, GError **error)
{
    g_auto(GStrv) words = g_strsplit_set(text, " ,\t\r\n", PARENTS_MAX);
    g_autoptr(GStrvBuilder) commits = g_strv_builder_new();
    for (char **word = words; *word; word++) {
        if (**word && !parameter_check_label("a commit of the ancestry", *word, error))
            return NULL;
        if (**word)
            g_strv_builder_add(commits, *word);
    }
    return g_strv_builder_end(commits);
}

static bool tell(struct ancestry *ancestry, const char *commit, char **parents, GError **error)
{
    if (g_strv_contains((const char *const *)parents, commit))
        return fail(error, ERROR_INVALID, "commit %s is given as its own parent", commit);
    if (parents[0])
        g_hash_table_replace(ancestry->told, g_strdup(commit), g_strdupv(parents));
    return true;
}

static bool read_params(struct ancestry *ancestry, const char *commit, const json_t *params,
                        GError **error)
{
    const json_t *lines = json_object_get(params, "ancestry");
    if (json_array_size(lines) > LIMIT_ANCESTRY_COMMITS)
        return fail(error, ERROR_TOO_LARGE, "the ancestry may have at most %d commits",
                    LIMIT_ANCESTRY_COMMITS);
    for (size_t i = 0; i < json_array_size(lines); i++) {
        g_auto(GStrv) words = split_commits(json_string_value(json_array_get(lines, i)), error);
        if (!words || (words[0] && !tell(ancestry, words[0], words + 1, error)))
            return false;
    }
    const json_t *given = json_object_get(params, "parent");
    g_autoptr(GString) joined = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(given); i++)
        g_string_append_printf(joined, "%s ", json_string_value(json_array_get(given, i)));
    g_auto(GStrv) parents = split_commits(joined->str, error);
    return parents && tell(ancestry, commit, parents, error);
}

struct ancestry *ancestry_new(struct session *session, int64_t project_id, const char *commit,
                              const json_t *params, GError **error)
{
    g_autoptr(ancestry_t) ancestry = g_new(struct ancestry, 1);
    *ancestry = (struct ancestry){session, project_id,
                                  hash_table_of_text(g_free, (GDestroyNotify)g_strfreev),
                                  hash_table_of_text(g_free, (GDestroyNotify)g_strfreev)};
    return read_params(ancestry, commit, params, error) ? g_steal_pointer(&ancestry) : NULL;
}

void ancestry_free(struct ancestry *ancestry)
{
    if (!ancestry)
        return;
    g_hash_table_unref(ancestry->told);
    g_hash_table_unref(ancestry->loaded);
    g_free(ancestry);
}

static char **stored_parents(struct ancestry *ancestry, const char *commit)
{
    char **parents = g_hash_table_lookup(ancestry->loaded, commit);
    if (parents)
        return parents;
    GPtrArray *array = store_commit_parents(ancestry->session, ancestry->project_id, commit);
    g_ptr_array_add(array, NULL);
    parents = (char **)g_ptr_array_free(array, false);
    g_hash_table_insert(ancestry->loaded, g_strdup(commit), parents);
    return parents;
}

char *const *ancestry_parents(struct ancestry *ancestry, const char *commit)
{
    char **told = g_hash_table_lookup(ancestry->told, commit);
    return told ? told : stored_parents(ancestry, commit);
}

bool ancestry_store(struct ancestry *ancestry, const char *commit, bool replace, bool *reordered,
                    GError **error)
{
    g_autoptr(GPtrArray) news = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, ancestry->told);
    for (void *child, *parents; g_hash_table_iter_next(&iterator, &child, &parents);) {
        const char *stored = stored_parents(ancestry, child)[0];
        const char *told = ((char **)parents)[0];
        bool contradicts = stored && strcmp(child, commit) == 0 && strcmp(stored, told) != 0;
        if (contradicts && !replace)
            return fail(error, ERROR_CONFLICT,
                        "the parent of %s is stored as %s, not %s; to correct it, upload with "
                        "--replace (replace=true)",
                        commit, stored, told);
        if (stored && !contradicts)
            continue;
        g_ptr_array_add(news, child);
        *reordered |= store_find_commit(ancestry->session, ancestry->project_id, child) != 0;
    }
    for (size_t i = 0; i < news->len; i++)
        store_set_commit_parents(ancestry->session, ancestry->project_id, news->pdata[i],
                                 g_hash_table_lookup(ancestry->told, news->pdata[i]));
    return true;
}

GPtrArray *ancestry_between(struct session *session, const struct build *older,
                            const struct build *newer)
{
    g_autoptr(ancestry_t) ancestry =
        ancestry_new(session, newer->project_id, newer->commit, NULL, NULL);
    g_autoptr(GPtrArray) commits = g_ptr_array_new_with_free_func(g_free);
    for (const char *at = ancestry_parents(ancestry, newer->commit)[0];
         at && commits->len < LIMIT_ANCESTRY_COMMITS; at = ancestry_parents(ancestry, at)[0]) {
        if (strcmp(at, older->commit) == 0)
            return g_steal_pointer(&commits);
        g_ptr_array_add(commits, g_strdup(at));
    }
    return NULL;
}
