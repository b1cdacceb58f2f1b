#include "lib/verdict/assess.h"

#include "lib/base/hash.h"
#include "lib/profile/measurement.h"
#include "lib/verdict/loaded_code.h"

#include <string.h>

/* Keeps memory in bounds where every kernel has other figures. */
#define BOUNDS_REMEMBERED_MAX 50000

struct assessor {
    const struct policy *policy;
    struct launch_overrides overrides;
    const struct gpu *asked[2];
    struct code_index *code;
    const struct profile *profile, *earlier_profile;
    GHashTable *answers; /* a set of struct answer */
    GHashTable *bounds;  /* struct question to the most registers or smem */
};

/* It has no padding, so its bytes can be hashed. */
struct question {
    const struct gpu *gpu;
    struct occupancy_input input;
    int64_t warps;
};

struct answer {
    struct question question;
    bool known;
    bool has_headroom;
    struct occupancy occupancy;
    struct headroom headroom;
};

static guint question_hash(const void *question)
{
    return (guint)hash_bytes(question, sizeof(struct question), 0);
}

static gboolean question_equal(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct question)) == 0;
}

struct assessor *assessor_new(const struct policy *policy, const struct launch_overrides *overrides)
{
    struct assessor *assessor = g_new(struct assessor, 1);
    *assessor = (struct assessor){
        .policy = policy,
        .overrides = overrides ? *overrides : (struct launch_overrides){NULL, UNKNOWN, UNKNOWN},
        .asked = {overrides ? overrides->gpu : NULL},
        .answers = g_hash_table_new_full(question_hash, question_equal, g_free, NULL),
        .bounds = g_hash_table_new_full(question_hash, question_equal, g_free, NULL)};
    return assessor;
}

void assessor_free(struct assessor *assessor)
{
    if (!assessor)
        return;
    code_index_free(assessor->code);
    g_hash_table_unref(assessor->answers);
    g_hash_table_unref(assessor->bounds);
    g_free(assessor);
}

void assessor_use_build(struct assessor *assessor, const struct facts *facts)
{
    code_index_free(assessor->code);
    assessor->code = facts ? code_index_new(facts) : NULL;
}

void assessor_use_profile(struct assessor *assessor, const struct profile *profile)
{
    assessor->profile = profile;
}

void assessor_use_earlier_profile(struct assessor *assessor, const struct profile *profile)
{
    assessor->earlier_profile = profile;
}

const struct policy *assessor_policy(const struct assessor *assessor)
{
    return assessor->policy;
}

const struct profile *assessor_profile(const struct assessor *assessor)
{
    return assessor->profile;
}

const struct gpu *const *assessor_targets(const struct assessor *assessor)
{
    return assessor->asked[0] ? assessor->asked : assessor->policy->targets;
}

bool assessor_targets_choose_code(const struct assessor *assessor)
{
    for (const struct gpu *const *gpu = assessor_targets(assessor); *gpu; gpu++)
        if (gpu_has_choice_of_code(*gpu))
            return true;
    return false;
}

static const struct kernel_runs *runs_of(const struct assessor *assessor,
                                         const struct record *record)
{
    return record->kind == RECORD_KERNEL ? profile_find(assessor->profile, record) : NULL;
}

const struct kernel_runs *assessor_runs(const struct assessor *assessor,
                                        const struct record *record)
{
    return record ? runs_of(assessor, record) : NULL;
}

const struct kernel_runs *assessor_earlier_runs(const struct assessor *assessor,
                                                const struct record *before,
                                                const struct kernel_runs *later)
{
    if (!before || !later || !assessor->profile || assessor->profile->builds_behind)
        return later;
    if (later->timing && timed_code_fits(&later->timing->before_code, before))
        return &later->timing->before_runs;
    /* A program may choose its launches by the GPU. */
    const struct profile *earlier = assessor->earlier_profile;
    const struct kernel_runs *own = profile_find(earlier, before);
    return kernel_runs_are_of(own, before) && earlier->arch == assessor->profile->arch ? own
                                                                                       : later;
}

size_t assessor_gpus(const struct assessor *assessor, const struct record *record,
                     const struct gpu *gpus[POLICY_TARGETS_MAX])
{
    if (record->kind != RECORD_KERNEL || record->metrics[METRIC_REGISTERS] == UNKNOWN)
        return 0;
    size_t count = 0;
    for (const struct gpu *const *gpu = assessor_targets(assessor); *gpu; gpu++)
        if (code_index_loads(assessor->code, *gpu, record))
            gpus[count++] = *gpu;
    if (count == 0 && record->arch && (gpus[0] = gpu_find(record->arch, NULL)))
        count = 1;
    return count;
}

/* The index of the first that is known, or else of the last. */
static size_t first_known(const int32_t *values, size_t count)
{
    size_t index = 0;
    while (index + 1 < count && values[index] == UNKNOWN)
        index++;
    return index;
}

struct assessment assessor_launch(const struct assessor *assessor, const struct record *record,
                                  const struct settings *settings, const struct launch *recorded)
{
    const int32_t *metrics = record->metrics;
    const int32_t sizes[] = {[BLOCK_SIZE_FLAG] = assessor->overrides.block_size,
                             [BLOCK_SIZE_REQUIRED] = metrics[METRIC_REQUIRED_THREADS],
                             [BLOCK_SIZE_POLICY] = settings->block_size,
                             [BLOCK_SIZE_PROFILE] = recorded ? recorded->block_size : UNKNOWN,
                             [BLOCK_SIZE_LAUNCH_BOUNDS] = metrics[METRIC_MAX_THREADS],
                             [BLOCK_SIZE_BEST] = UNKNOWN};
    const int32_t dynamic_smems[] = {assessor->overrides.dynamic_smem, metrics[METRIC_DYNAMIC_SMEM],
                                     settings->dynamic_smem,
                                     recorded ? recorded->dynamic_smem : UNKNOWN};
    enum block_size_source source = first_known(sizes, G_N_ELEMENTS(sizes));
    /* Whether a listing counts the reserved smem depends on an architecture that it may not name.
     */
    struct record placed = *record;
    if (!record->arch && *assessor_targets(assessor))
        placed.arch = (*assessor_targets(assessor))->arch;
    return (struct assessment){
        .block_size_source = source,
        .input = {.registers = metrics[METRIC_REGISTERS],
                  .static_smem = record_static_smem(&placed),
                  .barriers = metrics[METRIC_BARRIERS],
                  .max_threads = metrics[METRIC_MAX_THREADS],
                  .block_size = sizes[source],
                  .dynamic_smem =
                      dynamic_smems[first_known(dynamic_smems, G_N_ELEMENTS(dynamic_smems))]}};
}

static struct answer *find_answer(struct assessor *assessor, const struct gpu *gpu,
                                  const struct occupancy_input *input)
{
    struct question question = {gpu, *input};
    struct answer *answer = g_hash_table_lookup(assessor->answers, &question);
    if (!answer) {
        answer = g_new0(struct answer, 1);
        answer->question = question;
        answer->known = occupancy_compute(gpu, input, &answer->occupancy, NULL);
        g_hash_table_add(assessor->answers, answer);
    }
    return answer;
}

/* The resource that is asked about is UNKNOWN in the question. */
static int32_t find_bound(struct assessor *assessor, struct question question)
{
    void *remembered;
    if (g_hash_table_lookup_extended(assessor->bounds, &question, NULL, &remembered))
        return GPOINTER_TO_INT(remembered);
    int32_t most =
        question.input.registers == UNKNOWN
            ? occupancy_most_registers(question.gpu, &question.input, (int)question.warps)
            : occupancy_most_smem(question.gpu, &question.input, (int)question.warps);
    if (g_hash_table_size(assessor->bounds) < BOUNDS_REMEMBERED_MAX)
        g_hash_table_insert(assessor->bounds, g_memdup2(&question, sizeof question),
                            GINT_TO_POINTER(most));
    return most;
}

int32_t assessor_most_registers(struct assessor *assessor, const struct gpu *gpu,
                                const struct occupancy_input *input, int warps)
{
    struct question question = {gpu, *input, warps};
    question.input.registers = UNKNOWN;
    return find_bound(assessor, question);
}

int32_t assessor_most_smem(struct assessor *assessor, const struct gpu *gpu,
                           const struct occupancy_input *input, int warps)
{
    struct question question = {gpu, *input, warps};
    question.input.static_smem = question.input.dynamic_smem = UNKNOWN;
    return find_bound(assessor, question);
}

const struct occupancy *assessor_occupancy(struct assessor *assessor, const struct gpu *gpu,
                                           const struct occupancy_input *input)
{
    const struct answer *answer = find_answer(assessor, gpu, input);
    return answer->known ? &answer->occupancy : NULL;
}

static struct assessment assess(struct assessor *assessor, const struct record *record,
                                const struct kernel_runs *runs)
{
    const struct gpu *gpus[POLICY_TARGETS_MAX];
    if (assessor_gpus(assessor, record, gpus) == 0)
        return (struct assessment){0};
    struct settings settings = policy_settings(assessor->policy, record);
    struct assessment assessment =
        assessor_launch(assessor, record, &settings, runs ? runs->launches : NULL);
    const struct occupancy *occupancy = assessor_occupancy(assessor, gpus[0], &assessment.input);
    if (!occupancy)
        return (struct assessment){0};
    assessment.gpu = gpus[0];
    const struct gpu *asked = assessor->asked[0];
    assessment.unusable_gpu = asked != assessment.gpu ? asked : NULL;
    assessment.occupancy = *occupancy;
    assessment.headroom = (struct headroom){UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN};
    return assessment;
}

struct assessment assessor_assess_briefly(struct assessor *assessor, const struct record *record)
{
    return assess(assessor, record, runs_of(assessor, record));
}

struct assessment assessor_assess(struct assessor *assessor, const struct record *record)
{
    return assessor_assess_at(assessor, record, runs_of(assessor, record));
}

struct assessment assessor_assess_at(struct assessor *assessor, const struct record *record,
                                     const struct kernel_runs *runs)
{
    struct assessment assessment = assess(assessor, record, runs);
    if (!assessment.gpu)
        return assessment;
    struct answer *answer = find_answer(assessor, assessment.gpu, &assessment.input);
    if (!answer->has_headroom)
        answer->headroom = occupancy_headroom(assessment.gpu, &assessment.input);
    answer->has_headroom = true;
    assessment.headroom = answer->headroom;
    return assessment;
}

/* The launch shape depends on the name, so every shape that the policy has is tried. */
static bool may_lack_occupancy(struct assessor *assessor, const struct record *record)
{
    const struct policy *policy = assessor->policy;
    const struct gpu *gpus[POLICY_TARGETS_MAX];
    size_t gpu_count = assessor_gpus(assessor, record, gpus);
    if (assessor->profile || !policy->block_sizes || gpu_count == 0)
        return true;
    for (size_t g = 0; g < gpu_count; g++) {
        /* Whether such a GPU loads the record depends on the kernel's other records. */
        if (*assessor_targets(assessor) && gpu_has_choice_of_code(gpus[g]))
            return true;
        for (size_t i = 0; i < policy->block_sizes->len; i++) {
            struct settings shape = {.block_size = g_array_index(policy->block_sizes, int32_t, i),
                                     .dynamic_smem = policy->most_dynamic_smem};
            struct assessment launch = assessor_launch(assessor, record, &shape, NULL);
            const struct occupancy *occupancy =
                assessor_occupancy(assessor, gpus[g], &launch.input);
            if (!occupancy ||
                occupancy->fraction * OCCUPANCY_FULL < policy->tightest_limits[METRIC_OCCUPANCY])
                return true;
        }
    }
    return false;
}

bool assessor_may_break_budget(struct assessor *assessor, const struct record *record)
{
    const int32_t *limits = assessor->policy->tightest_limits;
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        /* A budget that cannot be judged is reported too. */
        if (limits[metric] != UNKNOWN && metric != METRIC_OCCUPANCY &&
            record->kind == RECORD_KERNEL && metric_read_limited(record, metric) == UNKNOWN)
            return true;
        int32_t value = limits[metric] == UNKNOWN ? UNKNOWN : metric_read_limited(record, metric);
        if (value != UNKNOWN && !metric_is_within(metric, value, limits[metric]))
            return true;
    }
    return limits[METRIC_OCCUPANCY] != UNKNOWN && record->kind == RECORD_KERNEL &&
           may_lack_occupancy(assessor, record);
}
