#include "lib/verdict/judge.h"

#include "lib/verdict/architectures.h"
#include "lib/verdict/budget_rules.h"
#include "lib/verdict/build_rules.h"
#include "lib/verdict/change_order.h"
#include "lib/verdict/code_tally.h"
#include "lib/verdict/configurations.h"
#include "lib/verdict/diagnostic_rules.h"
#include "lib/verdict/input_state.h"
#include "lib/verdict/relatives.h"
#include "lib/verdict/release_summary.h"
#include "lib/verdict/stated_arch.h"
#include "lib/verdict/time_rules.h"

bool judge_needs_all_records(const struct judge_request *request)
{
    return request->before &&
           (request_has_times(request) || diagnostics_need_all_records(request) ||
            architectures_need_all_records(request) || configurations_need_all_records(request) ||
            request->wishes.unknown_code || g_hash_table_size(request->after->outdated_sources) ||
            release_summary_needs_all_records(request) || relatives_need_all_records(request));
}

static bool input_kind_changed(const GArray *matches)
{
    for (size_t i = 0; i < matches->len; i++) {
        const struct match *match = &g_array_index(matches, struct match, i);
        if (match->before && match->after &&
            is_from_binary(match->before) != is_from_binary(match->after))
            return true;
    }
    return false;
}

static GArray *match_kind(const struct judge_request *request, enum record_kind kind)
{
    g_autoptr(GPtrArray) before =
        request->before ? facts_list(request->before, kind) : g_ptr_array_new();
    g_autoptr(GPtrArray) after = facts_list(request->after, kind);
    return match_records(before, after, request->policy);
}

static void change_clear(void *change)
{
    g_array_unref(((struct change *)change)->findings);
}

struct comparison *judge_builds(const struct judge_request *request)
{
    struct comparison *comparison = g_new(struct comparison, 1);
    *comparison = (struct comparison){
        .changes = g_array_new(false, false, sizeof(struct change)),
        .findings = findings_new(),
        .notes = g_ptr_array_new_with_free_func(g_free),
        .causes = g_ptr_array_new_with_free_func(g_free),
        .assessor = assessor_new(request->policy, request->overrides),
    };
    g_array_set_clear_func(comparison->changes, change_clear);

    assessor_use_build(comparison->assessor, request->after);
    assessor_use_profile(comparison->assessor, request->profile);
    assessor_use_earlier_profile(comparison->assessor,
                                 request->profile_after ? request->profile_before : NULL);
    architectures_compare(comparison, request);

    g_autoptr(GArray) kernel_matches = match_kind(request, RECORD_KERNEL);
    follow_loaded_code(comparison->assessor, request, kernel_matches);
    time_pair_measured(request, kernel_matches);
    relatives_follow(comparison->assessor, request, kernel_matches);
    comparison->stand_ins = share_stated_archs(kernel_matches);
    bool is_of_other_kind = input_kind_changed(kernel_matches);
    judge_matches(comparison, request, kernel_matches, is_of_other_kind);
    size_t listed = 0;
    for (size_t i = 0; i < comparison->changes->len; i++)
        listed += g_array_index(comparison->changes, struct change, i).match.after != NULL;
    if (request->before)
        comparison->unchanged_count = MAX(request->after_kernel_count, listed) - listed;
    code_tally(comparison, request, kernel_matches);
    comparison->summary = release_summary_new(comparison, request, kernel_matches);
    g_autoptr(GArray) function_matches = match_kind(request, RECORD_FUNCTION);
    judge_matches(comparison, request, function_matches, is_of_other_kind);
    changes_sort(comparison->changes);
    judge_unmeasured_budgets(comparison->findings, request);
    judge_build(comparison, request, kernel_matches);
    judge_measurement(comparison, request);
    comparison_conclude(comparison);
    return comparison;
}

void comparison_conclude(struct comparison *comparison)
{
    bool has_moved = false;
    comparison->verdict = findings_sort(comparison->findings);
    for (size_t i = 0; i < comparison->changes->len; i++) {
        struct change *change = &g_array_index(comparison->changes, struct change, i);
        struct change earlier = *change;
        change_rank(change);
        has_moved |= change->severity != earlier.severity || change->cost != earlier.cost;
        comparison->verdict = MAX(comparison->verdict, change->severity);
    }
    if (has_moved)
        changes_sort(comparison->changes);
}

void comparison_free(struct comparison *comparison)
{
    if (!comparison)
        return;
    g_array_unref(comparison->changes);
    g_array_unref(comparison->findings);
    g_ptr_array_unref(comparison->notes);
    g_ptr_array_unref(comparison->causes);
    g_ptr_array_unref(comparison->stand_ins);
    release_summary_free(comparison->summary);
    g_ptr_array_unref(comparison->added_archs);
    g_ptr_array_unref(comparison->dropped_archs);
    assessor_free(comparison->assessor);
    g_free(comparison);
}

char *judge_today(void)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    return g_date_time_format(now, "%Y-%m-%d");
}
