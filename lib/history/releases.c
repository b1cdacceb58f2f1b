#include "lib/history/releases.h"

#include "lib/base/hash.h"
#include "lib/base/limits.h"
#include "lib/store/ids.h"
#include "lib/store/lineup.h"
#include "lib/store/tags.h"

/* From a commit to its build. */
static GHashTable *load_releases(struct session *session, const struct build *build)
{
    GHashTable *releases = hash_table_of_text(NULL, g_free);
    g_autoptr(GArray) ids = store_list_tagged_builds(session, build->project_id, build->variant);
    for (size_t i = 0; i < ids->len; i++) {
        struct build *release = store_load_build(session, ids_at(ids, i));
        if (release && release->status == BUILD_COMPLETE && release->id != build->id)
            g_hash_table_replace(releases, (char *)release->commit, release);
        else
            g_free(release);
    }
    return releases;
}

static int64_t search_ancestry(struct ancestry *ancestry, const char *commit, GHashTable *releases)
{
    const struct build *newest = NULL;
    g_autoptr(GHashTable) seen = hash_table_of_text(NULL, NULL);
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    g_ptr_array_add(queue, (char *)commit);
    for (size_t next = 0; next < MIN(queue->len, LIMIT_ANCESTRY_COMMITS); next++) {
        const struct build *release = g_hash_table_lookup(releases, queue->pdata[next]);
        if (release) {
            newest = newest && newest->time >= release->time ? newest : release;
            continue;
        }
        for (char *const *parent = ancestry_parents(ancestry, queue->pdata[next]); *parent;
             parent++)
            if (g_hash_table_add(seen, *parent))
                g_ptr_array_add(queue, *parent);
    }
    return newest ? newest->id : 0;
}

/* Builds are linked even where the ancestry between them is not known. */
static int64_t search_builds(struct session *session, const struct build *build,
                             GHashTable *releases)
{
    g_autoptr(GArray) line = store_builds_up_to(session, build->id);
    const struct build *newest = NULL;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, releases);
    for (struct build *release; g_hash_table_iter_next(&iterator, NULL, (void **)&release);)
        if (ids_contain(line, release->id) &&
            (!newest || (release->time == newest->time ? release->id > newest->id
                                                       : release->time > newest->time)))
            newest = release;
    return newest ? newest->id : 0;
}

struct build *release_before(struct session *session, struct ancestry *ancestry,
                             const struct build *build)
{
    g_autoptr(GHashTable) releases = load_releases(session, build);
    if (!g_hash_table_size(releases))
        return NULL;
    int64_t id = search_ancestry(ancestry, build->commit, releases);
    return store_load_build(session, id ? id : search_builds(session, build, releases));
}
