#include "lib/history/coverage.h"

#include "lib/base/commit.h"
#include "lib/base/hash.h"
#include "lib/history/carry.h"
#include "lib/kernel/name.h"
#include "lib/store/order.h"
#include "lib/store/sets.h"
#include "lib/store/source_versions.h"

#include <string.h>

#define UNSEEN_SEARCH_COMMITS 1000
/* After this many builds without it, a kernel is taken to have been removed on purpose. */
#define RECENT_BUILDS 3

/* Whether the job of a partial build may have skipped files that it had compiled for an earlier
 * commit of its branch, which is now no ancestor: one that was amended or rebased, say. */
static bool follows_rewrite(struct session *session, struct ancestry *ancestry,
                            const struct build *build)
{
    g_autoptr(build_t) before = store_load_build(session, store_before_on_branch(session, build));
    return before && strcmp(before->commit, build->commit) != 0 &&
           ancestry_parents(ancestry, build->commit)[0] &&
           !ancestry_reaches(ancestry, build->commit, before->commit);
}

/* Goes back to the last full build, and says what may have been compiled since without being
 * uploaded. The next job then skips those files, and their old records are carried on. */
static char *find_unseen(struct session *session, struct ancestry *ancestry,
                         const struct build *build)
{
    g_autoptr(build_t) loaded = NULL;
    for (int step = 0;
         step < UNSEEN_SEARCH_COMMITS && (build->carried_count || build->status != BUILD_COMPLETE);
         step++) {
        if (build->shards_received < build->shards_expected)
            return g_strdup_printf("shards of %.*s are missing", SHOWN_COMMIT(build->commit));
        if (follows_rewrite(session, ancestry, build))
            return g_strdup_printf("%s was rewritten before %.*s", build->branch,
                                   SHOWN_COMMIT(build->commit));
        const char *parent = ancestry_parents(ancestry, build->commit)[0];
        if (!parent)
            break;
        struct build *earlier =
            store_find_build(session, build->project_id, parent, build->variant);
        if (!earlier)
            return g_strdup_printf("%.*s has no build", SHOWN_COMMIT(parent));
        g_free(loaded);
        build = loaded = earlier;
    }
    return NULL;
}

/* Of the few complete builds before the baseline, the one with the most kernels, if it has more. */
static struct build *find_fuller_build(struct session *session, const struct build *baseline)
{
    struct build *fullest = NULL;
    int64_t id = baseline->previous_id;
    for (int step = 0; step < RECENT_BUILDS; step++) {
        g_autoptr(build_t) build = store_nearest_complete(session, id, NULL);
        id = build ? build->previous_id : 0;
        if (build && build->kernel_count > (fullest ? fullest : baseline)->kernel_count) {
            g_free(fullest);
            fullest = g_steal_pointer(&build);
        }
    }
    return fullest;
}

static char *name_and_arch(const struct record *kernel)
{
    return g_strconcat(kernel->name ? kernel->name->short_name : "", " ", kernel->arch, NULL);
}

static void add_names(GHashTable *names, const struct facts *facts)
{
    for (size_t i = 0; i < facts_count(facts, RECORD_KERNEL); i++)
        g_hash_table_add(names, name_and_arch(facts_at(facts, RECORD_KERNEL, i)));
}

/* A log may lack a file's kernels however it changed, but a binary holds all that was compiled. */
static bool was_removed_on_purpose(const struct record *kernel,
                                   const struct source_versions *before,
                                   const struct source_versions *after)
{
    if (!kernel->source)
        return kernel->tool == TOOL_BINARY;
    enum source_change change = source_versions_compare(before, after, kernel->source);
    return change == SOURCE_DELETED || (change == SOURCE_CHANGED && kernel->tool == TOOL_BINARY);
}

/* A kernel that both builds lack is in no change, though it may only be missing from their logs. */
static void note_absent_kernels(struct session *session, const struct build *baseline,
                                struct facts *after)
{
    g_autoptr(build_t) fuller = find_fuller_build(session, baseline);
    if (!fuller)
        return;
    g_autoptr(facts_t) left = facts_new();
    g_autoptr(facts_t) came = facts_new();
    store_load_difference(session, fuller->set_id, baseline->set_id, left, came);
    g_autoptr(GHashTable) present = hash_table_of_text(g_free, NULL);
    add_names(present, came);
    add_names(present, after);
    g_autoptr(source_versions_t) then = store_load_versions(session, fuller->id);
    g_autoptr(source_versions_t) since = store_load_versions(session, baseline->id);
    const char *example = NULL;
    size_t count = 0;
    for (size_t i = 0; i < facts_count(left, RECORD_KERNEL); i++) {
        const struct record *kernel = facts_at(left, RECORD_KERNEL, i);
        if (kernel->name && !was_removed_on_purpose(kernel, then, since) &&
            g_hash_table_add(present, name_and_arch(kernel)) && count++ == 0)
            example = kernel->name->short_name;
    }
    if (count)
        facts_note(after,
                   "%zu of the kernels of %.*s %s in neither build, such as %s. Unless removed on "
                   "purpose, %s missing from the input and went unjudged.",
                   count, SHOWN_COMMIT(fuller->commit), count == 1 ? "is" : "are", example,
                   count == 1 ? "it is" : "they are");
}

static bool knows_inputs(struct session *session, const struct build *build)
{
    g_autoptr(source_versions_t) versions = store_load_versions(session, build->id);
    for (guint i = 0; i < versions->paths->len; i++)
        if (g_str_has_suffix(versions->paths->pdata[i], CARRY_INPUTS_SUFFIX))
            return true;
    return false;
}

/* Only an upload from the commit's own checkout says what its files include. */
static void note_unknown_inputs(struct session *session, const struct build *build,
                                struct facts *after)
{
    g_autoptr(build_t) source = store_nearest_complete(session, build->previous_id, NULL);
    if (build->id && source && !(knows_inputs(session, build) && knows_inputs(session, source)))
        facts_note(after,
                   "Which headers and flags the carried records depend on is not known, so a "
                   "change to those alone would go unseen.");
}

void coverage_add_notes(struct session *session, struct ancestry *ancestry,
                        const struct check *check)
{
    const struct build *build = check->build, *baseline = check->baseline.build;
    const struct stored_verdict *verdict = check->verdict;
    g_autofree char *own = build->carried_count ? find_unseen(session, ancestry, build) : NULL;
    g_autofree char *other = !own && baseline ? find_unseen(session, ancestry, baseline) : NULL;
    if (own || other)
        facts_note(verdict->after,
                   "The %s carried records may be out of date: %s, so an incremental job may have "
                   "skipped files whose numbers were never seen. A full build settles it.",
                   own ? "build's" : "baseline's", own ? own : other);
    if (build->carried_count)
        note_unknown_inputs(session, build, verdict->after);
    if (baseline)
        note_absent_kernels(session, baseline, verdict->after);
    GPtrArray *notes = verdict->comparison->notes;
    for (size_t i = 0; i < verdict->after->notes->len; i++)
        if (!g_ptr_array_find_with_equal_func(notes, verdict->after->notes->pdata[i], g_str_equal,
                                              NULL))
            g_ptr_array_add(notes, g_strdup(verdict->after->notes->pdata[i]));
}
