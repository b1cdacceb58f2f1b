#include "lib/verdict/assess.h"

#include "lib/base/hash.h"

#include <string.h>

struct assessor {
    const struct policy *policy;
    struct launch_overrides overrides;
    GHashTable *answers; /* a set of struct answer */
};

struct answer {
    const struct gpu *gpu;
    struct occupancy_input input;
    bool known;
    bool has_headroom;
    struct occupancy occupancy;
    struct headroom headroom;
};

static guint answer_hash(const void *key)
{
    const struct answer *answer = key;
    return (guint)hash_bytes(&answer->input, sizeof answer->input, (uintptr_t)answer->gpu);
}

static gboolean answer_equal(const void *left_key, const void *right_key)
{
    const struct answer *left = left_key, *right = right_key;
    return left->gpu == right->gpu && memcmp(&left->input, &right->input, sizeof left->input) == 0;
}

struct assessor *assessor_new(const struct policy *policy, const struct launch_overrides *overrides)
{
    struct assessor *assessor = g_new(struct assessor, 1);
    *assessor = (struct assessor){
        .policy = policy,
        .overrides = overrides ? *overrides : (struct launch_overrides){NULL, UNKNOWN, UNKNOWN},
        .answers = g_hash_table_new_full(answer_hash, answer_equal, g_free, NULL)};
    return assessor;
}

void assessor_free(struct assessor *assessor)
{
    if (assessor)
        g_hash_table_unref(assessor->answers);
    g_free(assessor);
}

const struct policy *assessor_policy(const struct assessor *assessor)
{
    return assessor->policy;
}

size_t assessor_gpus(const struct assessor *assessor, const struct record *record,
                     const struct gpu *gpus[POLICY_TARGETS_MAX])
{
    if (record->kind != RECORD_KERNEL || record->metrics[METRIC_REGISTERS] == UNKNOWN)
        return 0;
    const struct gpu *const flagged[] = {assessor->overrides.gpu, NULL};
    size_t count = 0;
    for (const struct gpu *const *gpu = *flagged ? flagged : assessor->policy->targets; *gpu; gpu++)
        if (!record->arch || gpu_runs(*gpu, record->arch))
            gpus[count++] = *gpu;
    if (count == 0 && record->arch && (gpus[0] = gpu_find(record->arch, NULL)))
        count = 1;
    return count;
}

struct assessment assessor_launch(const struct assessor *assessor, const struct record *record,
                                  const struct settings *settings)
{
    const struct launch_overrides *flags = &assessor->overrides;
    struct assessment launch = {.input = {.registers = record->metrics[METRIC_REGISTERS],
                                          .static_smem = record_static_smem(record),
                                          .barriers = record->metrics[METRIC_BARRIERS],
                                          .max_threads = record->metrics[METRIC_MAX_THREADS],
                                          .dynamic_smem = flags->dynamic_smem != UNKNOWN
                                                              ? flags->dynamic_smem
                                                              : settings->dynamic_smem}};
    const int32_t sizes[] = {[BLOCK_SIZE_FLAG] = flags->block_size,
                             [BLOCK_SIZE_POLICY] = settings->block_size,
                             [BLOCK_SIZE_LAUNCH_BOUNDS] = launch.input.max_threads,
                             [BLOCK_SIZE_BEST] = UNKNOWN};
    while (launch.block_size_source < BLOCK_SIZE_BEST && sizes[launch.block_size_source] == UNKNOWN)
        launch.block_size_source++;
    launch.input.block_size = sizes[launch.block_size_source];
    return launch;
}

static struct answer *find_answer(struct assessor *assessor, const struct gpu *gpu,
                                  const struct occupancy_input *input)
{
    struct answer question = {.gpu = gpu, .input = *input};
    struct answer *answer = g_hash_table_lookup(assessor->answers, &question);
    if (!answer) {
        answer = g_memdup2(&question, sizeof question);
        answer->known = occupancy_compute(gpu, input, &answer->occupancy, NULL);
        g_hash_table_add(assessor->answers, answer);
    }
    return answer;
}

const struct occupancy *assessor_occupancy(struct assessor *assessor, const struct gpu *gpu,
                                           const struct occupancy_input *input)
{
    const struct answer *answer = find_answer(assessor, gpu, input);
    return answer->known ? &answer->occupancy : NULL;
}

struct assessment assessor_assess_briefly(struct assessor *assessor, const struct record *record)
{
    const struct gpu *gpus[POLICY_TARGETS_MAX];
    if (assessor_gpus(assessor, record, gpus) == 0)
        return (struct assessment){0};
    struct settings settings = policy_settings(assessor->policy, record);
    struct assessment assessment = assessor_launch(assessor, record, &settings);
    const struct occupancy *occupancy = assessor_occupancy(assessor, gpus[0], &assessment.input);
    if (!occupancy)
        return (struct assessment){0};
    assessment.gpu = gpus[0];
    assessment.occupancy = *occupancy;
    assessment.headroom = (struct headroom){UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN};
    return assessment;
}

struct assessment assessor_assess(struct assessor *assessor, const struct record *record)
{
    struct assessment assessment = assessor_assess_briefly(assessor, record);
    if (!assessment.gpu)
        return assessment;
    struct answer *answer = find_answer(assessor, assessment.gpu, &assessment.input);
    if (!answer->has_headroom)
        answer->headroom = occupancy_headroom(assessment.gpu, &assessment.input);
    answer->has_headroom = true;
    assessment.headroom = answer->headroom;
    return assessment;
}
