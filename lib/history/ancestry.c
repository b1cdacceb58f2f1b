#include "lib/history/ancestry.h"

#include "lib/base/error.h"
#include "lib/base/hash.h"
#include "lib/base/limits.h"
#include "lib/store/commits.h"

#include <string.h>

struct merge_base {
    const char *commit;
    const char *branch;
    const char *base;
};

struct ancestry {
    struct session *session;
    int64_t project_id;
    GHashTable *added;  /* a commit to its parents */
    GHashTable *loaded; /* the same, from the store */
    GArray *added_merge_bases;
    GStringChunk *texts;
};

struct ancestry *ancestry_open(struct session *session, int64_t project_id)
{
    struct ancestry *ancestry = g_new(struct ancestry, 1);
    *ancestry = (struct ancestry){session,
                                  project_id,
                                  hash_table_of_text(g_free, (GDestroyNotify)g_strfreev),
                                  hash_table_of_text(g_free, (GDestroyNotify)g_strfreev),
                                  g_array_new(false, false, sizeof(struct merge_base)),
                                  g_string_chunk_new(LIMIT_LABEL_BYTES)};
    return ancestry;
}

void ancestry_close(struct ancestry *ancestry)
{
    g_hash_table_unref(ancestry->added);
    g_hash_table_unref(ancestry->loaded);
    g_array_unref(ancestry->added_merge_bases);
    g_string_chunk_free(ancestry->texts);
    g_free(ancestry);
}

bool ancestry_add(struct ancestry *ancestry, const char *commit, const char *const *parents,
                  GError **error)
{
    if (g_strv_contains(parents, commit))
        return fail(error, ERROR_INVALID, "commit %s is given as its own parent", commit);
    if (parents[0])
        g_hash_table_replace(ancestry->added, g_strdup(commit), g_strdupv((char **)parents));
    return true;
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
    char **added = g_hash_table_lookup(ancestry->added, commit);
    return added ? added : stored_parents(ancestry, commit);
}

void ancestry_add_merge_base(struct ancestry *ancestry, const char *commit, const char *branch,
                             const char *base)
{
    struct merge_base added = {g_string_chunk_insert(ancestry->texts, commit),
                               g_string_chunk_insert(ancestry->texts, branch),
                               g_string_chunk_insert(ancestry->texts, base)};
    g_array_append_val(ancestry->added_merge_bases, added);
}

char *ancestry_merge_base(struct ancestry *ancestry, const char *commit, const char *branch,
                          bool *is_stored)
{
    *is_stored = false;
    for (size_t i = 0; i < ancestry->added_merge_bases->len; i++) {
        const struct merge_base *added =
            &g_array_index(ancestry->added_merge_bases, struct merge_base, i);
        if (strcmp(added->commit, commit) == 0 && strcmp(added->branch, branch) == 0)
            return g_strdup(added->base);
    }
    *is_stored = true;
    return store_merge_base(ancestry->session, ancestry->project_id, commit, branch);
}

bool ancestry_reaches(struct ancestry *ancestry, const char *commit, const char *ancestor)
{
    g_autoptr(GHashTable) seen = hash_table_of_text(NULL, NULL);
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    g_ptr_array_add(queue, (char *)commit);
    for (size_t next = 0; next < MIN(queue->len, LIMIT_ANCESTRY_COMMITS); next++) {
        if (strcmp(queue->pdata[next], ancestor) == 0)
            return true;
        for (char *const *parent = ancestry_parents(ancestry, queue->pdata[next]); *parent;
             parent++)
            if (g_hash_table_add(seen, *parent))
                g_ptr_array_add(queue, *parent);
    }
    return false;
}

bool ancestry_store(struct ancestry *ancestry, const char *commit, bool replace, bool *reordered,
                    GError **error)
{
    g_autoptr(GPtrArray) unstored = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, ancestry->added);
    for (void *child, *parents; g_hash_table_iter_next(&iterator, &child, &parents);) {
        const char *stored = stored_parents(ancestry, child)[0];
        const char *added = ((char **)parents)[0];
        bool contradicts = stored && strcmp(child, commit) == 0 && strcmp(stored, added) != 0;
        if (contradicts && !replace)
            return fail(error, ERROR_CONFLICT,
                        "the parent of %s is stored as %s, not %s; to correct it, upload with "
                        "--replace (replace=true)",
                        commit, stored, added);
        if (stored && !contradicts)
            continue;
        g_ptr_array_add(unstored, child);
        *reordered |= store_find_commit(ancestry->session, ancestry->project_id, child) != 0;
    }
    for (size_t i = 0; i < unstored->len; i++)
        store_set_commit_parents(ancestry->session, ancestry->project_id, unstored->pdata[i],
                                 g_hash_table_lookup(ancestry->added, unstored->pdata[i]));
    for (size_t i = 0; i < ancestry->added_merge_bases->len; i++) {
        const struct merge_base *added =
            &g_array_index(ancestry->added_merge_bases, struct merge_base, i);
        store_set_merge_base(ancestry->session, ancestry->project_id, added->commit, added->branch,
                             added->base);
    }
    return true;
}

GPtrArray *ancestry_between(struct session *session, const struct build *older,
                            const struct build *newer)
{
    g_autoptr(ancestry_t) ancestry = ancestry_open(session, newer->project_id);
    g_autoptr(GPtrArray) commits = g_ptr_array_new_with_free_func(g_free);
    for (const char *at = ancestry_parents(ancestry, newer->commit)[0];
         at && commits->len < LIMIT_ANCESTRY_COMMITS; at = ancestry_parents(ancestry, at)[0]) {
        if (strcmp(at, older->commit) == 0)
            return g_steal_pointer(&commits);
        g_ptr_array_add(commits, g_strdup(at));
    }
    return NULL;
}
