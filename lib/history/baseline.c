#include "lib/history/baseline.h"

#include "lib/base/commit.h"
#include "lib/base/hash.h"
#include "lib/base/limits.h"
#include "lib/store/order.h"
#include "lib/store/projects.h"

#include <string.h>

struct search {
    struct session *session;
    struct ancestry *ancestry;
    const struct build *build;
};

static struct build *build_of(const struct search *search, const char *commit)
{
    if (strcmp(commit, search->build->commit) == 0)
        return NULL;
    return store_find_build(search->session, search->build->project_id, commit,
                            search->build->variant);
}

struct newest_on_branch {
    const char *branch; /* NULL for a complete build on any */
    const char *commit;
    int64_t time;
};

static bool stop_at_build(const struct search *search, const char *commit,
                          struct newest_on_branch *newest)
{
    g_autoptr(build_t) build = build_of(search, commit);
    if (!build ||
        !(newest->branch ? store_build_is_on_branch(search->session, build->id, newest->branch)
                         : build->status == BUILD_COMPLETE))
        return false;
    if (!newest->commit || build->time > newest->time)
        *newest = (struct newest_on_branch){newest->branch, commit, build->time};
    return true;
}

/* Visits the ancestors, nearest first, and goes no further from one that has such a build. */
static void walk_ancestors(const struct search *search, GHashTable *seen,
                           struct newest_on_branch *newest)
{
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    const char *commit = search->build->commit;
    for (size_t next = 0; commit && next < LIMIT_ANCESTRY_COMMITS; next++) {
        if (next == 0 || !stop_at_build(search, commit, newest))
            for (char *const *parent = ancestry_parents(search->ancestry, commit); *parent;
                 parent++)
                if (strcmp(*parent, search->build->commit) != 0 &&
                    !g_hash_table_contains(seen, *parent)) {
                    g_hash_table_add(seen, *parent);
                    g_ptr_array_add(queue, *parent);
                }
        commit = next < queue->len ? queue->pdata[next] : NULL;
    }
}

/* The newest commit of the target's first-parent line that the build descends from. First parents
 * keep the answer the same once the branch is merged. */
static const char *find_merge_base(const struct search *search, const char *target)
{
    const struct build *build = search->build;
    g_autoptr(build_t) head =
        store_load_build(search->session, store_branch_head(search->session, build->project_id,
                                                            target, build->variant));
    if (!head)
        return NULL;
    g_autoptr(GHashTable) ancestors = hash_table_of_text(NULL, NULL);
    struct newest_on_branch newest = {.branch = target};
    walk_ancestors(search, ancestors, &newest);
    const char *at = head->commit;
    for (int step = 0; at && step < LIMIT_ANCESTRY_COMMITS; step++) {
        const char *shared = g_hash_table_lookup(ancestors, at);
        if (shared)
            return shared;
        at = ancestry_parents(search->ancestry, at)[0];
    }
    return newest.commit;
}

/* Along first parents from `commit` itself. `*last` is where the ancestry ran out. */
static struct build *first_complete_from(const struct search *search, const char *commit,
                                         int *skipped, const char **last)
{
    for (*skipped = 0; commit && *skipped < LIMIT_ANCESTRY_COMMITS; ++*skipped) {
        g_autoptr(build_t) build = build_of(search, commit);
        if (build && build->status == BUILD_COMPLETE)
            return g_steal_pointer(&build);
        *last = commit;
        commit = ancestry_parents(search->ancestry, commit)[0];
    }
    return NULL;
}

static struct baseline follow_branch(const struct search *search)
{
    const struct build *build = search->build;
    struct build *previous = store_nearest_complete(
        search->session,
        build->id ? build->previous_id : store_find_previous(search->session, build), NULL);
    if (!previous)
        return (struct baseline){.reason = g_strdup_printf("no complete build of variant '%s' "
                                                           "comes before it",
                                                           build->variant),
                                 .is_first = true};
    return (struct baseline){previous,
                             g_strdup_printf("the previous complete build on %s, as no ancestry is "
                                             "known",
                                             previous->branch),
                             -1};
}

static struct baseline none_found(const struct search *search, const char *last)
{
    g_auto(baseline_t) by_time = follow_branch(search);
    g_autofree char *hint =
        by_time.build
            ? g_strdup_printf(". Fetch more history before ingesting, or name a baseline: "
                              "--base %.*s is the build before it in time",
                              SHOWN_COMMIT(by_time.build->commit))
            : g_strdup("");
    return (struct baseline){
        .reason = g_strdup_printf("no ancestor, back to %.*s where the known ancestry ends, has a "
                                  "complete build of variant '%s'%s",
                                  SHOWN_COMMIT(last), search->build->variant, hint),
        .is_first = by_time.is_first};
}

static struct baseline by_ancestry(const struct search *search)
{
    const struct build *build = search->build;
    const char *parent = ancestry_parents(search->ancestry, build->commit)[0];
    if (!parent && !build->known_ancestor)
        return follow_branch(search);

    g_autofree char *default_branch = store_default_branch(search->session, build->project_id);
    const char *target = build->target_branch ? build->target_branch : default_branch;
    const char *merge_base =
        strcmp(build->branch, target) != 0 ? find_merge_base(search, target) : NULL;
    const char *last = build->commit;
    int skipped;
    struct build *found = first_complete_from(search, merge_base, &skipped, &last);
    if (found)
        return (struct baseline){
            found,
            skipped
                ? g_strdup_printf("the nearest complete build before %.*s, the merge base with %s",
                                  SHOWN_COMMIT(merge_base), target)
                : g_strdup_printf("the merge base with %s", target),
            skipped};
    /* For a branch, the CI service's word on where it forked beats a build of the branch itself. */
    if (strcmp(build->branch, target) != 0 &&
        (found = first_complete_from(search, build->known_ancestor, &skipped, &last)))
        return (struct baseline){found, g_strdup("an ancestor that the CI service named"), -1};
    if ((found = first_complete_from(search, parent, &skipped, &last)))
        return (struct baseline){
            found, g_strdup(skipped ? "the nearest ancestor with a complete build" : "its parent"),
            skipped};
    if ((found = first_complete_from(search, build->known_ancestor, &skipped, &last)))
        return (struct baseline){found, g_strdup("an ancestor that the CI service named"), -1};

    g_autoptr(GHashTable) seen = hash_table_of_text(NULL, NULL);
    struct newest_on_branch newest = {0};
    walk_ancestors(search, seen, &newest);
    if (newest.commit)
        return (struct baseline){build_of(search, newest.commit),
                                 g_strdup("the newest merged ancestor with a complete build"), -1};
    return none_found(search, last);
}

struct baseline baseline_find(struct session *session, struct ancestry *ancestry,
                              const struct build *build)
{
    g_autoptr(ancestry_t) stored = ancestry ? NULL : ancestry_open(session, build->project_id);
    return by_ancestry(&(struct search){session, ancestry ? ancestry : stored, build});
}

void baseline_clear(struct baseline *baseline)
{
    g_free(baseline->build);
    g_free(baseline->reason);
}
