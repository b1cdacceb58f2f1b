#include "lib/kernel/source_versions.h"

#include "lib/base/hash.h"

#include <string.h>

struct source_versions *source_versions_new(void)
{
    struct source_versions *files = g_new(struct source_versions, 1);
    *files = (struct source_versions){g_ptr_array_new_with_free_func(g_free), g_string_new(NULL),
                                      hash_table_of_text(NULL, (GDestroyNotify)g_array_unref)};
    return files;
}

void source_versions_free(struct source_versions *files)
{
    g_hash_table_unref(files->by_name);
    g_string_free(files->versions, true);
    g_ptr_array_unref(files->paths);
    g_free(files);
}

void source_versions_add(struct source_versions *files, const char *version, const char *path)
{
    char *kept = g_strdup(path);
    GArray *indexes = g_hash_table_lookup(files->by_name, basename(kept));
    if (!indexes)
        g_hash_table_insert(files->by_name, basename(kept),
                            indexes = g_array_new(false, false, sizeof(guint)));
    g_array_append_val(indexes, files->paths->len);
    g_ptr_array_add(files->paths, kept);
    g_string_append_len(files->versions, version, SOURCE_VERSION_LENGTH);
}

/* A log may give a file from any folder, above or below the top of the repository. */
static bool may_be_same_file(const char *source, const char *path)
{
    const char *longer = strlen(source) > strlen(path) ? source : path;
    const char *shorter = longer == source ? path : source;
    size_t extra = strlen(longer) - strlen(shorter);
    return g_str_has_suffix(longer, shorter) && (extra == 0 || longer[extra - 1] == '/');
}

/* Returns how many files `source` may mean, and sets `*version` to that of one of them. */
static int find(const struct source_versions *files, const char *source, const char **version)
{
    while (g_str_has_prefix(source, "../"))
        source += strlen("../");
    const GArray *indexes = g_hash_table_lookup(files->by_name, basename(source));
    int count = 0;
    for (size_t i = 0; indexes && i < indexes->len; i++) {
        size_t index = g_array_index(indexes, guint, i);
        if (!may_be_same_file(source, files->paths->pdata[index]))
            continue;
        *version = files->versions->str + index * SOURCE_VERSION_LENGTH;
        count++;
    }
    return count;
}

enum source_change source_versions_compare(const struct source_versions *before,
                                           const struct source_versions *after, const char *source)
{
    const char *was = NULL, *now = NULL;
    if (!source || !after->paths->len || find(before, source, &was) != 1)
        return SOURCE_SAME_OR_UNKNOWN;
    int count = find(after, source, &now);
    if (count == 0)
        return SOURCE_DELETED;
    return count == 1 && memcmp(was, now, SOURCE_VERSION_LENGTH) != 0 ? SOURCE_CHANGED
                                                                      : SOURCE_SAME_OR_UNKNOWN;
}

const char *source_versions_find(const struct source_versions *files, const char *source)
{
    const char *version = NULL;
    return source && find(files, source, &version) == 1 ? version : NULL;
}
