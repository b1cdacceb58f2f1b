#include "cli/vcs/input_versions.h"

#include "cli/vcs/build_files.h"
#include "cli/vcs/git.h"
#include "cli/vcs/line_sum.h"
#include "lib/base/hash.h"
#include "lib/history/carry.h"

#include <stdlib.h>
#include <string.h>

/* A file of a submodule has that submodule's commit for its version. */
static const char *find_hash(GHashTable *hashes, const char *name)
{
    g_autofree char *part = g_strdup(name);
    const char *hash;
    while (!(hash = g_hash_table_lookup(hashes, part)) && strchr(part, '/'))
        *strrchr(part, '/') = '\0';
    return hash;
}

static uint64_t digest_inputs(struct checkout *checkout, struct tracked_file *source,
                              GHashTable *hashes, GHashTable *flags)
{
    uint64_t digest = 0;
    g_autoptr(GPtrArray) included = checkout_included(checkout, source, INCLUDES_POSSIBLE);
    for (guint i = 0; i < included->len; i++)
        digest +=
            digest_text(find_hash(hashes, ((struct tracked_file *)included->pdata[i])->name), 0);
    for (g_autofree char *folder = g_strdup(source->name); !g_str_equal(folder, ".");) {
        g_autofree char *below = folder;
        folder = g_path_get_dirname(below);
        const uint64_t *set_here = g_hash_table_lookup(flags, folder);
        digest += set_here ? *set_here : 0;
    }
    return digest;
}

static void append_inputs(json_t *items, const char *folder, const GPtrArray *sources,
                          GHashTable *hashes)
{
    g_autofree char *resolved = realpath(folder, NULL);
    g_autoptr(checkout_t) checkout = checkout_open(resolved);
    g_autoptr(GHashTable) flags = checkout ? build_files_digest_flags(checkout) : NULL;
    for (guint i = 0; checkout && i < sources->len; i++) {
        struct tracked_file *source = checkout_find_name(checkout, sources->pdata[i]);
        /* A sparse checkout lacks the file. */
        if (!source || checkout_time(source) == PATH_ABSENT)
            continue;
        g_autofree char *item =
            g_strdup_printf("%08x %s" CARRY_INPUTS_SUFFIX,
                            (unsigned)digest_inputs(checkout, source, hashes, flags), source->name);
        json_array_append_new(items, json_text(item));
    }
    if (checkout)
        json_array_append_new(
            items, json_sprintf("%08x " SOURCE_LINE_SUM, line_sum_of_checkout(checkout, flags)));
}

json_t *input_versions_list(const char *folder, const char *commit)
{
    g_autofree char *listing = git_run(folder, NULL, "-c", "core.quotePath=false", "ls-tree", "-r",
                                       "--full-tree", commit, NULL);
    g_autoptr(GHashTable) hashes = hash_table_of_text(NULL, NULL);
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    g_autoptr(json_t) items = json_array();
    for (char *rest = listing, *name; (name = strsep(&rest, "\n"));) {
        const char *hash = strrchr(strsep(&name, "\t"), ' ');
        if (!hash || !name)
            continue;
        g_hash_table_insert(hashes, name, (char *)++hash);
        if (!g_str_has_suffix(name, ".cu"))
            continue;
        g_ptr_array_add(sources, name);
        g_autofree char *item = g_strdup_printf("%.*s %s", SOURCE_VERSION_LENGTH, hash, name);
        json_array_append_new(items, json_text(item));
    }
    if (sources->len == 0 || sources->len > SOURCE_VERSIONS_MAX)
        return NULL;
    g_autofree char *head = git_resolve_commit(folder, "HEAD");
    if (g_strcmp0(head, commit) == 0 && 2 * sources->len < SOURCE_VERSIONS_MAX)
        append_inputs(items, folder, sources, hashes);
    return g_steal_pointer(&items);
}
