#include "lib/history/variants.h"

#include "lib/base/commit.h"
#include "lib/base/error.h"
#include "lib/base/limits.h"
#include "lib/history/build_lookup.h"
#include "lib/store/projects.h"

#define EARLIER_COMMITS_ASKED 2

/* For each of the nearest commits that have any, its builds. */
static GPtrArray *list_earlier_builds(struct session *session, const struct build *build)
{
    GPtrArray *earlier = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(ancestry_t) ancestry = ancestry_open(session, build->project_id);
    const char *commit = build->commit;
    for (int step = 0; step < LIMIT_ANCESTRY_COMMITS && earlier->len < EARLIER_COMMITS_ASKED &&
                       (commit = ancestry_parents(ancestry, commit)[0]);
         step++) {
        g_autoptr(GPtrArray) builds = store_commit_builds(session, build->project_id, commit);
        if (builds->len)
            g_ptr_array_add(earlier, g_steal_pointer(&builds));
    }
    g_autoptr(build_t) previous = store_load_build(session, earlier->len ? 0 : build->previous_id);
    if (previous)
        g_ptr_array_add(earlier, store_commit_builds(session, build->project_id, previous->commit));
    return earlier;
}

/* A variant that only some commits get, such as a nightly one, is not missed. The default one is,
 * even if a cancelled job left one of those commits without it. */
GPtrArray *variants_missing(struct session *session, const GPtrArray *builds)
{
    const struct build *build = builds->pdata[0];
    g_autoptr(GPtrArray) earlier = list_earlier_builds(session, build);
    GPtrArray *variants = store_list_variants(session, build->project_id);
    for (guint i = variants->len; i-- > 0;) {
        size_t count = 0;
        for (size_t each = 0; each < earlier->len; each++)
            count += builds_have_variant(earlier->pdata[each], variants->pdata[i], NULL);
        if (builds_have_variant(builds, variants->pdata[i], NULL) || count == 0 ||
            (count < earlier->len && !g_str_equal(variants->pdata[i], DEFAULT_VARIANT)))
            g_ptr_array_remove_index(variants, i);
    }
    return variants;
}

static void clear_outcome(void *data)
{
    struct variant_outcome *outcome = data;
    g_free(outcome->variant);
    g_clear_error(&outcome->refusal);
}

static enum verdict verdict_of(const struct check *check)
{
    return check->verdict->comparison->verdict;
}

/* Of equal verdicts, the default variant's is shown. */
static struct check *check_each(const struct check_request *request, const GPtrArray *builds,
                                GArray *outcomes)
{
    struct check *worst = NULL;
    for (size_t i = 0; i < builds->len; i++) {
        struct build *build = builds->pdata[i];
        struct variant_outcome outcome = {g_strdup(build->variant)};
        g_autoptr(check_t) check = check_run(request, build, &outcome.refusal);
        if (!check && builds->len > 1 && build->status == BUILD_INCOMPLETE)
            g_prefix_error(&outcome.refusal, "variant '%s': ", build->variant);
        outcome.verdict = check ? verdict_of(check) : VERDICT_PASS;
        g_array_append_val(outcomes, outcome);
        if (check && (!worst || outcome.verdict > verdict_of(worst) ||
                      (outcome.verdict == verdict_of(worst) &&
                       g_str_equal(build->variant, DEFAULT_VARIANT)))) {
            g_clear_pointer(&worst, check_free);
            worst = g_steal_pointer(&check);
        }
    }
    return worst;
}

static void add_missing(struct session *session, const GPtrArray *builds, GArray *outcomes)
{
    const struct build *build = builds->pdata[0];
    g_autoptr(GPtrArray) missing = variants_missing(session, builds);
    for (size_t i = 0; i < missing->len; i++) {
        struct variant_outcome outcome = {g_strdup(missing->pdata[i])};
        fail(&outcome.refusal, ERROR_NOT_FOUND,
             "commit %.*s has no build of variant '%s', unlike the commits before it; wait for it "
             "with --wait, or name another with --variant",
             SHOWN_COMMIT(build->commit), outcome.variant);
        g_array_append_val(outcomes, outcome);
    }
}

/* A variant that lacks a shard may be the one that got worse. Of the others, only the first
 * `needed_count` matter, and those only where there is no default variant. */
static const GError *find_refusal(const GArray *outcomes, const GPtrArray *builds,
                                  size_t needed_count)
{
    for (size_t i = 0; i < builds->len; i++)
        if (((const struct build *)builds->pdata[i])->status == BUILD_INCOMPLETE)
            return g_array_index(outcomes, struct variant_outcome, i).refusal;
    const GError *first = NULL;
    for (size_t i = 0; i < outcomes->len; i++) {
        const struct variant_outcome *outcome = &g_array_index(outcomes, struct variant_outcome, i);
        if (g_str_equal(outcome->variant, DEFAULT_VARIANT))
            return outcome->refusal;
        if (!first && i < needed_count)
            first = outcome->refusal;
    }
    return first;
}

struct check *variants_check(const struct check_request *request, const GPtrArray *builds,
                             bool needs_missing, GArray **outcomes, GError **error)
{
    GArray *all = *outcomes = g_array_new(false, false, sizeof(struct variant_outcome));
    g_array_set_clear_func(all, clear_outcome);
    g_autoptr(check_t) worst = check_each(request, builds, all);
    add_missing(request->session, builds, all);
    const GError *refusal = find_refusal(all, builds, needs_missing ? all->len : builds->len);
    if (!worst || (refusal && verdict_of(worst) != VERDICT_FAIL)) {
        g_propagate_error(error, g_error_copy(refusal));
        return NULL;
    }
    for (size_t i = 0; i < all->len; i++) {
        const struct variant_outcome *outcome = &g_array_index(all, struct variant_outcome, i);
        if (outcome->refusal)
            g_ptr_array_add(worst->verdict->comparison->notes,
                            g_strdup_printf("Variant '%s' was not judged: %s.", outcome->variant,
                                            outcome->refusal->message));
    }
    return g_steal_pointer(&worst);
}
