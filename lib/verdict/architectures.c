#include "lib/verdict/architectures.h"

#include "lib/base/hash.h"
#include "lib/kernel/name.h"
#include "lib/kernel/usage.h"
#include "lib/verdict/change_judge.h"
#include "lib/verdict/input_state.h"
#include "lib/verdict/loaded_code.h"

#include <string.h>

/* Each architecture's identity to its name, the first in the alphabet where it has several. */
static GHashTable *collect_archs(const struct facts *facts)
{
    GHashTable *archs = g_hash_table_new(NULL, NULL);
    const char *previous = NULL;
    for (size_t i = 0; i < facts_count(facts, RECORD_KERNEL); i++) {
        const char *arch = facts_at(facts, RECORD_KERNEL, i)->arch;
        void *identity = arch == previous ? NULL : GINT_TO_POINTER(gpu_arch_identity(arch));
        const char *known = g_hash_table_lookup(archs, identity);
        if (identity && (!known || strcmp(arch, known) < 0))
            g_hash_table_insert(archs, identity, (void *)arch);
        previous = arch;
    }
    return archs;
}

static bool has_kernel_without_arch(const struct facts *facts)
{
    for (size_t i = 0; i < facts_count(facts, RECORD_KERNEL); i++)
        if (!facts_at(facts, RECORD_KERNEL, i)->arch)
            return true;
    return false;
}

/* The architectures of `facts` that `other` lacks. */
static GPtrArray *list_only_in(const struct facts *facts, const struct facts *other)
{
    GPtrArray *only = g_ptr_array_new();
    if (!facts || !other || has_kernel_without_arch(other))
        return only;
    g_autoptr(GHashTable) own = collect_archs(facts);
    g_autoptr(GHashTable) others = collect_archs(other);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, own);
    for (void *identity, *arch; g_hash_table_iter_next(&iterator, &identity, &arch);)
        if (!g_hash_table_contains(others, identity))
            g_ptr_array_add(only, arch);
    archs_sort(only);
    return only;
}

void architectures_compare(struct comparison *comparison, const struct judge_request *request)
{
    const struct facts *before = request->before, *after = request->after;
    /* An unfinished build may only not have got to an architecture. */
    comparison->added_archs = list_only_in(after, before);
    comparison->dropped_archs = list_only_in(build_is_unfinished(after) ? NULL : before, after);
    for (const struct gpu *const *gpu = assessor_targets(comparison->assessor); *gpu; gpu++)
        if (comparison->dropped_archs->len && gpu_runs_any(*gpu, before) &&
            !gpu_runs_any(*gpu, after))
            findings_add(comparison->findings, RULE_COVERAGE,
                         request->policy->defaults.severities[RULE_COVERAGE],
                         "the baseline had code for the target %s and this build has none, so "
                         "nothing was judged on it",
                         (*gpu)->name);
}

struct loaded_code_search {
    struct assessor *assessor;
    const char *today;
    struct code_index *before;
    struct code_index *after;
    GHashTable *unchanged; /* a later record to its match */
};

static void pair_if_worse(const struct loaded_code_search *search, struct match *match,
                          const struct record *earlier)
{
    if (!match || !earlier || !earlier->arch || !match->after->arch ||
        gpu_arch_identity(earlier->arch) == gpu_arch_identity(match->after->arch))
        return;
    g_autoptr(GArray) findings = judge_pair(search->assessor, search->today, earlier, match->after);
    for (size_t i = 0; i < findings->len; i++)
        if (finding_objects_to_change(finding_at(findings, i)))
            *match = (struct match){earlier, match->after, MATCH_KEY};
}

static void follow_on_gpu(const struct loaded_code_search *search, const struct gpu *gpu,
                          GArray *matches)
{
    for (size_t i = 0; i < matches->len; i++) {
        struct match *match = &g_array_index(matches, struct match, i);
        if (!match->before && code_index_loads(search->after, gpu, match->after))
            pair_if_worse(search, match, code_index_find(search->before, gpu, match->after));
        else if (!match->after && code_index_loads(search->before, gpu, match->before))
            pair_if_worse(search,
                          g_hash_table_lookup(search->unchanged,
                                              code_index_find(search->after, gpu, match->before)),
                          match->before);
    }
}

void follow_loaded_code(struct assessor *assessor, const struct judge_request *request,
                        GArray *matches)
{
    bool has_choice = false;
    for (const struct gpu *const *gpu = assessor_targets(assessor); *gpu; gpu++)
        has_choice |= gpu_has_choice_of_code(*gpu);
    if (!has_choice || !request->before || build_is_unfinished(request->before) ||
        build_is_unfinished(request->after))
        return;
    g_autoptr(code_index_t) before = code_index_new(request->before);
    g_autoptr(code_index_t) after = code_index_new(request->after);
    g_autoptr(GHashTable) unchanged = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < matches->len; i++) {
        struct match *match = &g_array_index(matches, struct match, i);
        if (match->before && match->after && !usage_differs(match->before, match->after, NULL))
            g_hash_table_insert(unchanged, (void *)match->after, match);
    }
    struct loaded_code_search search = {assessor, request->today, before, after, unchanged};
    for (const struct gpu *const *gpu = assessor_targets(assessor); *gpu; gpu++)
        if (gpu_has_choice_of_code(*gpu))
            follow_on_gpu(&search, *gpu, matches);
}

/* A digest of the kernels that have the GPU's own code. False if it runs other code among them. */
static bool sum_native_code(const struct gpu *gpu, const struct facts *facts, uint64_t *sum)
{
    *sum = 0;
    for (size_t i = 0; i < facts_count(facts, RECORD_KERNEL); i++) {
        const struct record *kernel = facts_at(facts, RECORD_KERNEL, i);
        if (gpu_is_native(gpu, kernel->arch))
            *sum += hash_text(kernel->name ? kernel->name->key : NULL, 0);
        else if (kernel->arch && gpu_runs(gpu, kernel->arch))
            return false;
    }
    return true;
}

/* What the GPU loads is plain only while its own code changes, and none comes or goes. */
static bool choice_is_plain(const struct gpu *gpu, const struct judge_request *request)
{
    uint64_t before, after;
    return !gpu_has_choice_of_code(gpu) ||
           (sum_native_code(gpu, request->before, &before) &&
            sum_native_code(gpu, request->after, &after) && before == after);
}

bool architectures_need_all_records(const struct judge_request *request)
{
    g_autoptr(GPtrArray) added = list_only_in(request->after, request->before);
    g_autoptr(GPtrArray) dropped = list_only_in(request->before, request->after);
    g_autoptr(assessor_t) assessor = assessor_new(request->policy, request->overrides);
    for (const struct gpu *const *gpu = assessor_targets(assessor); *gpu; gpu++)
        if (!choice_is_plain(*gpu, request))
            return true;
    return added->len || dropped->len;
}
