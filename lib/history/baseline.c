#include "lib/history/baseline.h"

#include "lib/base/commit.h"
#include "lib/base/hash.h"
#include "lib/base/limits.h"
#include "lib/history/branch_name.h"
#include "lib/store/order.h"
#include "lib/store/projects.h"

#include <string.h>

#define UNCOUNTED (-1)
#define FETCH_REMEDY "Fetch more history (git fetch --unshallow) and ingest again, or give --base"

struct baseline_search {
    struct session *session;
    struct ancestry *ancestry;
    const struct build *build;
    const char *target;
    const char *default_branch;
    GHashTable *builds; /* a commit to its stored build of this variant, as far as asked for */
};

/* NULL for the commit that is being judged. Valid until the search ends. */
static const struct build *build_of(const struct baseline_search *search, const char *commit)
{
    if (strcmp(commit, search->build->commit) == 0)
        return NULL;
    struct build *build = g_hash_table_lookup(search->builds, commit);
    if (!build && (build = store_find_build(search->session, search->build->project_id, commit,
                                            search->build->variant)))
        g_hash_table_insert(search->builds, (char *)build->commit, build);
    return build;
}

static const struct build *build_by_id(const struct baseline_search *search, int64_t id)
{
    g_autoptr(build_t) build = store_load_build(search->session, id);
    if (build && strcmp(build->commit, search->build->commit) == 0)
        return search->build;
    return build ? build_of(search, build->commit) : NULL;
}

static bool is_complete(const struct build *build)
{
    return build && build->status == BUILD_COMPLETE;
}

static bool is_on(const struct baseline_search *search, const struct build *build,
                  const char *branch)
{
    return build && store_build_is_on_branch(search->session, build->id, branch);
}

static const char *first_parent(const struct baseline_search *search, const char *commit)
{
    return ancestry_parents(search->ancestry, commit)[0];
}

/* Takes over `reason`. */
static struct baseline found(const struct baseline_search *search, const struct build *build,
                             char *reason, int skipped)
{
    return (struct baseline){store_load_build(search->session, build->id), reason, skipped};
}

/* What going back along first parents came to. */
struct nearest {
    const struct build *build; /* the first complete one, or NULL */
    int skipped;               /* UNCOUNTED after a gap in the ancestry */
    const char *last;          /* where the ancestry first ran out */
};

/* Starts at `commit` itself. A gap is crossed by the ancestor that a build's CI service named. */
static struct nearest nearest_complete(const struct baseline_search *search, const char *commit,
                                       const char *known_ancestor)
{
    struct nearest nearest = {0};
    for (int step = 0; step < LIMIT_ANCESTRY_COMMITS; step++) {
        if (!commit) {
            commit = g_steal_pointer(&known_ancestor);
            nearest.skipped = UNCOUNTED;
        }
        if (!commit)
            break;
        const struct build *build = build_of(search, commit);
        if (is_complete(build))
            return (struct nearest){build, nearest.skipped};
        if (build && build->known_ancestor)
            known_ancestor = build->known_ancestor;
        if (nearest.skipped != UNCOUNTED) {
            nearest.skipped++;
            nearest.last = commit;
        }
        commit = first_parent(search, commit);
    }
    return nearest;
}

struct ancestors {
    GHashTable *commits;
    GHashTable *before_unbuilt; /* those of them that are a parent of a commit with no build */
    GPtrArray *ends;            /* those at which the listing was told to stop */
    const char *cut;            /* the first that has no known parents, or NULL */
};

static void ancestors_clear(struct ancestors *ancestors)
{
    g_hash_table_unref(ancestors->commits);
    g_hash_table_unref(ancestors->before_unbuilt);
    g_ptr_array_unref(ancestors->ends);
}

typedef struct ancestors ancestors_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ancestors_t, ancestors_clear)

static void reach(struct ancestors *ancestors, GPtrArray *queue, const char *commit,
                  bool from_built)
{
    if (!commit)
        return;
    if (g_hash_table_add(ancestors->commits, (char *)commit))
        g_ptr_array_add(queue, (char *)commit);
    if (!from_built)
        g_hash_table_add(ancestors->before_unbuilt, (char *)commit);
}

/* The build's commit and its ancestors. Goes no further from `end`, or from a build of
 * `end_branch`; each may be NULL. */
static struct ancestors list_ancestors(const struct baseline_search *search, const char *end_branch,
                                       const char *end)
{
    struct ancestors ancestors = {hash_table_of_text(NULL, NULL), hash_table_of_text(NULL, NULL),
                                  g_ptr_array_new()};
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    reach(&ancestors, queue, search->build->commit, true);
    for (size_t next = 0; next < MIN(queue->len, LIMIT_ANCESTRY_COMMITS); next++) {
        const char *commit = queue->pdata[next];
        const struct build *build = next ? build_of(search, commit) : search->build;
        if (next &&
            (g_strcmp0(commit, end) == 0 || (end_branch && is_on(search, build, end_branch)))) {
            g_ptr_array_add(ancestors.ends, (char *)commit);
            continue;
        }
        if (!ancestors.cut && !first_parent(search, commit))
            ancestors.cut = commit;
        for (char *const *parent = ancestry_parents(search->ancestry, commit); *parent; parent++)
            reach(&ancestors, queue, *parent, build != NULL);
        reach(&ancestors, queue, build ? build->known_ancestor : NULL, false);
    }
    return ancestors;
}

/* The newest commit of the target that the stored ancestry shows the build to descend from. */
struct shared_commit {
    const char *commit;       /* NULL if there is none */
    bool has_newer_builds;    /* the target has complete builds after it */
    bool is_exact_merge_base; /* no unbuilt commit of the target can lie between it and the build */
};

/* Follows the target's first parents, which keeps the answer the same once the branch is merged. */
static struct shared_commit follow_target(const struct baseline_search *search,
                                          const struct build *head,
                                          const struct ancestors *ancestors)
{
    struct shared_commit shared = {head->commit};
    int64_t previous_id = 0;
    for (int step = 0; shared.commit && step < LIMIT_ANCESTRY_COMMITS; step++) {
        if (g_hash_table_contains(ancestors->commits, shared.commit)) {
            shared.is_exact_merge_base |=
                !g_hash_table_contains(ancestors->before_unbuilt, shared.commit);
            return shared;
        }
        const struct build *build = build_of(search, shared.commit);
        shared.has_newer_builds |= is_complete(build);
        previous_id = build ? build->previous_id : previous_id;
        shared.commit = first_parent(search, shared.commit);
        shared.is_exact_merge_base = shared.commit != NULL;
        if (!shared.commit && (build = build_by_id(search, previous_id))) {
            shared.commit = build->commit;
            previous_id = 0;
        }
    }
    return (struct shared_commit){0};
}

static const struct build *head_of(const struct baseline_search *search, const char *branch)
{
    return build_by_id(search, store_branch_head(search->session, search->build->project_id, branch,
                                                 search->build->variant));
}

static struct shared_commit find_shared_commit(const struct baseline_search *search)
{
    const struct build *head = head_of(search, search->target);
    if (!head)
        return (struct shared_commit){0};
    /* Stopping at the target's builds is quick, and enough unless a force push has dropped one. */
    g_auto(ancestors_t) near = list_ancestors(search, search->target, NULL);
    struct shared_commit shared = follow_target(search, head, &near);
    bool is_enough = shared.commit != NULL;
    for (size_t i = 0; is_enough && i < near.ends->len; i++)
        is_enough = ancestry_reaches(search->ancestry, shared.commit, near.ends->pdata[i]);
    if (is_enough)
        return shared;
    g_auto(ancestors_t) all = list_ancestors(search, NULL, NULL);
    return follow_target(search, head, &all);
}

static bool is_on_target(const struct baseline_search *search)
{
    return strcmp(search->build->branch, search->target) == 0 ||
           is_on(search, search->build, search->target);
}

/* The nearest complete build of a branch in the stored order, which goes by time where the ancestry
 * does not say. A NULL branch is any. */
static const struct build *earlier_on(const struct baseline_search *search, const char *branch)
{
    const struct build *build = search->build;
    int64_t id = build->id ? build->previous_id : store_find_previous(search->session, build);
    for (int step = 0; step < LIMIT_ANCESTRY_COMMITS && (build = build_by_id(search, id)); step++) {
        if (build != search->build && is_complete(build) &&
            (!branch || is_on(search, build, branch)))
            return build;
        id = build->previous_id;
    }
    return NULL;
}

static const struct build *earlier_on_target(const struct baseline_search *search)
{
    return earlier_on(search, is_on_target(search) ? NULL : search->target);
}

/* `last` is where the ancestry ran out. */
static struct baseline none_found(const struct baseline_search *search, const char *last)
{
    const struct build *build = search->build;
    const struct build *earlier = earlier_on_target(search);
    if (earlier)
        return (struct baseline){
            .reason = g_strdup_printf(
                "no ancestor on %s, back to %.*s where the known ancestry ends, has a complete "
                "build of variant '%s'. " FETCH_REMEDY " %.*s, the build before it in time",
                search->target, SHOWN_COMMIT(last), build->variant, SHOWN_COMMIT(earlier->commit)),
            .lacks_history = true};
    if (is_on_target(search))
        return (struct baseline){
            .reason = g_strdup_printf("no complete build of variant '%s' comes before it",
                                      build->variant),
            .is_first = true};
    /* A mistyped or new target must not make the build count as the first. */
    if (!head_of(search, search->target) && head_of(search, search->default_branch))
        return (struct baseline){
            .reason = g_strdup_printf(
                "its target branch '%s' has no build of variant '%s', and git did not say where "
                "they part. Fetch that branch, ingest a build of it, or give --base",
                search->target, build->variant)};
    return (struct baseline){
        .reason = g_strdup_printf("no complete build of variant '%s' on %s comes before it",
                                  build->variant, search->target),
        .is_first = true};
}

static struct baseline by_time(const struct baseline_search *search)
{
    const struct build *earlier = earlier_on_target(search);
    if (!earlier)
        return none_found(search, search->build->commit);
    return found(search, earlier,
                 g_strdup_printf(is_on_target(search)
                                     ? "the previous complete build on %s, as no ancestry is known"
                                     : "the last complete build on %s before this branch's first, "
                                       "as no ancestry is known",
                                 search->target),
                 UNCOUNTED);
}

/* Of all ancestors with a complete build, the newest or the oldest. */
static const struct build *pick_ancestor(const struct baseline_search *search, bool newest)
{
    g_auto(ancestors_t) ancestors = list_ancestors(search, NULL, NULL);
    const struct build *best = NULL;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, ancestors.commits);
    for (void *commit; g_hash_table_iter_next(&iterator, &commit, NULL);) {
        const struct build *build = build_of(search, commit);
        if (is_complete(build) &&
            (!best || newest == (build->time != best->time ? build->time > best->time
                                                           : build->id > best->id)))
            best = build;
    }
    return best;
}

static struct baseline on_target(const struct baseline_search *search)
{
    const struct build *build = search->build;
    struct nearest nearest =
        nearest_complete(search, first_parent(search, build->commit), build->known_ancestor);
    if (nearest.build)
        return found(search, nearest.build,
                     g_strdup(nearest.skipped == UNCOUNTED ? "an ancestor that the CI service named"
                              : nearest.skipped ? "the nearest ancestor with a complete build"
                                                : "its parent"),
                     nearest.skipped);
    /* The first build of a branch may merge the request that set up the tracking. Later ones must
     * not be compared with what they merge, as that would hide its regressions. */
    const struct build *merged = earlier_on_target(search) ? NULL : pick_ancestor(search, true);
    if (merged)
        return found(search, merged, g_strdup("the newest merged ancestor with a complete build"),
                     UNCOUNTED);
    return none_found(search, nearest.last ? nearest.last : build->commit);
}

/* `is_exact` says that `start` is the merge base, and not just some commit before it. */
static struct baseline from_merge_base(const struct baseline_search *search, const char *start,
                                       bool is_exact)
{
    if (strcmp(start, search->build->commit) == 0)
        return on_target(search);
    struct nearest nearest = nearest_complete(search, start, NULL);
    if (!nearest.build)
        return none_found(search, nearest.last);
    if (!is_exact)
        return found(
            search, nearest.build,
            g_strdup_printf("the newest complete build of %s that it is known to descend from",
                            search->target),
            UNCOUNTED);
    return found(search, nearest.build,
                 nearest.skipped ? g_strdup_printf("the nearest complete build before %.*s, the "
                                                   "merge base with %s",
                                                   SHOWN_COMMIT(start), search->target)
                                 : g_strdup_printf("the merge base with %s", search->target),
                 nearest.skipped);
}

/* Whether a force push has taken the build that `merge_base` leads to out of the target. */
static bool leads_to_dropped_build(const struct baseline_search *search, const char *merge_base,
                                   const char *shared_commit)
{
    const struct build *build = nearest_complete(search, merge_base, NULL).build;
    if (!shared_commit || !is_on(search, build, search->target) ||
        ancestry_reaches(search->ancestry, shared_commit, build->commit))
        return false;
    /* Where the ancestry has a gap, the build may only seem to be missing. */
    const char *head = head_of(search, search->target)->commit;
    return ancestry_reaches(search->ancestry, head, shared_commit) &&
           !ancestry_reaches(search->ancestry, head, build->commit);
}

static struct baseline off_target(const struct baseline_search *search)
{
    const struct build *build = search->build;
    struct shared_commit shared = find_shared_commit(search);
    bool is_stored;
    g_autofree char *from_git =
        ancestry_merge_base(search->ancestry, build->commit, search->target, &is_stored);
    if (from_git && is_stored && leads_to_dropped_build(search, from_git, shared.commit))
        g_clear_pointer(&from_git, g_free);
    /* A clone's copy of the target can be older than the target's stored builds. */
    if (from_git &&
        (!shared.commit || ancestry_reaches(search->ancestry, from_git, shared.commit) ||
         !ancestry_reaches(search->ancestry, shared.commit, from_git)))
        return from_merge_base(search, from_git, true);

    g_auto(ancestors_t) own = list_ancestors(search, search->target, shared.commit);
    if (!shared.commit)
        return none_found(search, own.cut ? own.cut : build->commit);
    char *const *parents = ancestry_parents(search->ancestry, build->commit);
    if (g_strcmp0(parents[0], shared.commit) == 0 && own.cut)
        return from_merge_base(search, shared.commit, true);
    bool named_by_service =
        g_strcmp0(build->known_ancestor, shared.commit) == 0 && !(parents[0] && parents[1]);
    if (own.cut && shared.has_newer_builds && !named_by_service && !from_git)
        return (struct baseline){
            .reason =
                g_strdup_printf("its merge base with %s is %.*s or later: the known ancestry "
                                "has a gap at %.*s. " FETCH_REMEDY,
                                search->target, SHOWN_COMMIT(shared.commit), SHOWN_COMMIT(own.cut)),
            .lacks_history = true};
    return from_merge_base(search, shared.commit, shared.is_exact_merge_base && !own.cut);
}

static struct baseline choose(const struct baseline_search *search)
{
    if (!first_parent(search, search->build->commit) && !search->build->known_ancestor)
        return by_time(search);
    return is_on_target(search) ? on_target(search) : off_target(search);
}

static struct baseline choose_first_of_branch(const struct baseline_search *search)
{
    const struct build *first = pick_ancestor(search, false);
    if (!first)
        first = earlier_on(search, NULL);
    if (!first)
        return (struct baseline){0};
    return found(search, first,
                 g_strdup_printf("an earlier build of this branch, as %s has none to compare with",
                                 search->target),
                 UNCOUNTED);
}

static struct baseline run_search(struct session *session, struct ancestry *ancestry,
                                  const struct build *build,
                                  struct baseline (*method)(const struct baseline_search *))
{
    g_autoptr(ancestry_t) stored = ancestry ? NULL : ancestry_open(session, build->project_id);
    g_autoptr(GHashTable) builds = hash_table_of_text(NULL, g_free);
    g_autofree char *default_branch = store_default_branch(session, build->project_id);
    const char *target = branch_name_resolve(session, build->project_id, build->target_branch);
    return method(&(struct baseline_search){session, ancestry ? ancestry : stored, build,
                                            target ? target : default_branch, default_branch,
                                            builds});
}

struct baseline baseline_find(struct session *session, struct ancestry *ancestry,
                              const struct build *build)
{
    return run_search(session, ancestry, build, choose);
}

struct baseline baseline_find_first_of_branch(struct session *session, struct ancestry *ancestry,
                                              const struct build *build)
{
    return run_search(session, ancestry, build, choose_first_of_branch);
}

void baseline_clear(struct baseline *baseline)
{
    g_free(baseline->build);
    g_free(baseline->reason);
}
