#include "lib/verdict/relatives.h"

#include "lib/base/hash.h"
#include "lib/kernel/name.h"
#include "lib/kernel/signature.h"
#include "lib/match/nearest.h"
#include "lib/verdict/change_judge.h"
#include "lib/verdict/gap_rules.h"

/* Two instantiations differ in their instructions as a matter of course, so a mere warning counts
 * only if it is about resources. */
static bool is_telling(const struct finding *finding)
{
    if (!finding_objects_to_change(finding))
        return false;
    return finding->waived || finding->severity == VERDICT_FAIL ||
           finding_is_of(finding, RULE_OCCUPANCY) || finding_is_of(finding, RULE_SPILLS) ||
           finding_is_of(finding, RULE_LOCAL_MEMORY);
}

static bool is_worse(struct assessor *assessor, const char *today, const struct match *match)
{
    g_autoptr(GArray) findings = judge_pair(assessor, today, match->before, match->after);
    for (guint i = 0; i < findings->len; i++)
        if (is_telling(finding_at(findings, i)))
            return true;
    return false;
}

/* Spills that the relative had too are no new kernel's. */
static void adopt(struct assessor *assessor, const char *today, const GArray *relatives,
                  GArray *matches)
{
    g_autoptr(GHashTable) by_added = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) succeeded = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < relatives->len; i++) {
        struct match *match = &g_array_index(relatives, struct match, i);
        if (match_both_spill(match) || is_worse(assessor, today, match)) {
            g_hash_table_insert(by_added, (void *)match->after, match);
            g_hash_table_add(succeeded, (void *)match->before);
        }
    }
    if (g_hash_table_size(by_added) == 0)
        return;
    guint kept = 0;
    for (guint i = 0; i < matches->len; i++) {
        struct match match = g_array_index(matches, struct match, i);
        const struct match *adopted =
            match.before ? NULL : g_hash_table_lookup(by_added, match.after);
        if (match.after || !g_hash_table_contains(succeeded, match.before))
            g_array_index(matches, struct match, kept++) = adopted ? *adopted : match;
    }
    g_array_set_size(matches, kept);
}

/* A kernel that was not seen may not have left, and a further copy of a kernel that was there need
 * replace no other. Within one file, which was evidently read, both are likely all the same. */
static void drop_unlikely(GArray *guesses, const GArray *copies,
                          const struct judge_request *request)
{
    g_autoptr(GHashTable) copied = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < copies->len; i++)
        g_hash_table_add(copied, (void *)g_array_index(copies, struct match, i).after);
    guint kept = 0;
    for (guint i = 0; i < guesses->len; i++) {
        struct match guess = g_array_index(guesses, struct match, i);
        bool shares_file =
            guess.after->source && g_strcmp0(guess.before->source, guess.after->source) == 0;
        if (shares_file || (!g_hash_table_contains(copied, guess.after) &&
                            !kernel_is_unseen(request->before, request->after, guess.before)))
            g_array_index(guesses, struct match, kept++) = guess;
    }
    g_array_set_size(guesses, kept);
}

static bool has_added(const GArray *matches)
{
    for (guint i = 0; i < matches->len; i++)
        if (!g_array_index(matches, struct match, i).before)
            return true;
    return false;
}

void relatives_follow(struct assessor *assessor, const struct judge_request *request,
                      GArray *matches)
{
    if (!request->before || !has_added(matches))
        return;
    g_autoptr(GPtrArray) surplus = match_list_surplus(request->before, request->after);
    g_autoptr(GArray) copies = match_nearest_copies(matches, surplus);
    adopt(assessor, request->today, copies, matches);
    g_autoptr(GArray) guesses = match_nearest_removed(matches);
    drop_unlikely(guesses, copies, request);
    adopt(assessor, request->today, guesses, matches);
}

static bool has_other_template(const GPtrArray *before, const GPtrArray *after)
{
    g_autoptr(GHashTable) families = hash_table_of_text(NULL, NULL);
    for (guint i = 0; i < before->len; i++) {
        const struct kernel_name *name = ((const struct record *)before->pdata[i])->name;
        if (name)
            g_hash_table_add(families, (char *)name->family);
    }
    for (guint i = 0; i < after->len; i++) {
        const struct kernel_name *name = ((const struct record *)after->pdata[i])->name;
        if (name && !g_hash_table_contains(families, name->family) &&
            signature_split(name->signature).arguments.at)
            return true;
    }
    return false;
}

bool relatives_need_all_records(const struct judge_request *request)
{
    g_autoptr(GPtrArray) before = facts_list(request->before, RECORD_KERNEL);
    g_autoptr(GPtrArray) after = facts_list(request->after, RECORD_KERNEL);
    if (before->len == 0 || !has_other_template(before, after))
        return false;
    g_autoptr(GArray) matches = match_records(before, after, request->policy);
    for (guint i = 0; i < matches->len; i++)
        if (!g_array_index(matches, struct match, i).after)
            return true;
    return false;
}

void judge_merged_copies(struct comparison *comparison, const struct judge_request *request,
                         const GArray *matches)
{
    g_autoptr(GArray) merged = match_merged_copies(matches);
    const char *example = NULL;
    g_autofree char *example_finding = NULL;
    size_t count = 0;
    for (guint i = 0; i < merged->len; i++) {
        const struct match *match = &g_array_index(merged, struct match, i);
        g_autoptr(GArray) findings =
            judge_pair(comparison->assessor, request->today, match->before, match->after);
        if (findings_sort(findings) != VERDICT_FAIL || !match->after->name ||
            finding_is_of(finding_at(findings, 0), RULE_BUDGET) ||
            kernel_is_unseen(request->before, request->after, match->before))
            continue;
        if (count++ == 0 || strcmp(match->after->name->short_name, example) < 0) {
            example = match->after->name->short_name;
            g_free(example_finding);
            example_finding = g_strdup(finding_at(findings, 0)->message);
        }
    }
    if (count > 0)
        findings_add(comparison->findings, RULE_COVERAGE,
                     request->policy->defaults.severities[RULE_COVERAGE],
                     "%zu kernel%s lost a lighter copy. Unless its target is gone, that copy has "
                     "become like the heavier one, as in %s: %s",
                     count, count == 1 ? "" : "s", example, example_finding);
}
