#include "lib/advice/tuning.h"

#include "lib/kernel/usage.h"

/* Up to this much code, all steps together cost less than the compiler takes to start. */
#define SMALL_CODE_BYTES (24 * 1024)
/* A fixed number, so that the table does not depend on the machine. */
#define STEPS_AT_ONCE 2

struct tuning *tuning_new(struct assessor *assessor, const char *today, bool has_baseline)
{
    struct tuning tuning = {assessor, today, has_baseline,
                            g_array_new(false, true, sizeof(struct tuned_kernel)),
                            g_array_new(false, false, sizeof(int))};
    return g_memdup2(&tuning, sizeof tuning);
}

void tuning_free(struct tuning *tuning)
{
    for (guint i = 0; i < tuning->kernels->len; i++) {
        struct tuned_kernel *kernel = tuning_kernel(tuning, i);
        for (guint step = 0; step < tuning->steps->len; step++)
            g_free(kernel->tried[step].problem);
        g_free(kernel->tried);
        g_free(kernel->current.problem);
    }
    g_array_unref(tuning->kernels);
    g_array_unref(tuning->steps);
    g_free(tuning->text);
    g_free(tuning->refusal);
    g_free(tuning);
}

static int32_t known_spills(const struct record *record)
{
    return record ? MAX(record_spills(record), 0) : 0;
}

/* Launch bounds only move values between registers and local memory. */
static bool bounds_may_mend(const struct finding *finding)
{
    return finding->metric == METRIC_OCCUPANCY || finding->metric == METRIC_REGISTERS ||
           finding->metric == METRIC_SPILLS || finding->metric == METRIC_LOCAL_MEMORY ||
           finding_is_of(finding, RULE_LOCAL_TRAFFIC);
}

static void judge(const struct tuning *tuning, const struct tuned_kernel *kernel,
                  struct tried_kernel *tried)
{
    /* Without a baseline a kernel is held to what it is now, unless it is to be rid of its spills:
     * that is worth some occupancy. */
    bool mends_spills = !tuning->has_baseline && usage_is_spilling(kernel->now);
    const struct record *before = tuning->has_baseline ? kernel->before : kernel->now;
    g_autoptr(GArray) findings =
        judge_pair(tuning->assessor, tuning->today, mends_spills ? NULL : before, &tried->record);
    tried->known = true;
    tried->occupancy = assessor_assess_briefly(tuning->assessor, &tried->record).occupancy.fraction;
    for (guint i = 0; i < findings->len; i++) {
        const struct finding *finding = finding_at(findings, i);
        if (finding->severity == VERDICT_FAIL && finding_is_regression(finding) &&
            !bounds_may_mend(finding) && !tried->unmendable_rule)
            tried->unmendable_rule = finding->rule;
        if (finding->severity > tried->verdict && finding_is_regression(finding) &&
            !(mends_spills && finding_is_of(finding, RULE_SPILLS))) {
            tried->verdict = finding->severity;
            g_free(tried->problem);
            tried->problem = g_strdup(finding->message);
        }
    }
    if (before && record_spills(before) == UNKNOWN)
        before = kernel->now;
    tried->spills_more |= known_spills(&tried->record) > known_spills(before);
    if (tried->spills_more && !tried->problem)
        tried->problem = g_strdup("it, or a function that it calls, spills more");
}

static void choose_block_sizes(struct tuning *tuning)
{
    int32_t largest = 0, first_bound = tuning_kernel(tuning, 0)->now->metrics[METRIC_MAX_THREADS];
    bool bounds_vary = false, flag_differs = false;
    for (guint i = 0; i < tuning->kernels->len; i++) {
        struct tuned_kernel *kernel = tuning_kernel(tuning, i);
        struct assessment launch = assessor_assess_briefly(tuning->assessor, kernel->now);
        kernel->max_threads = kernel->now->metrics[METRIC_MAX_THREADS];
        bounds_vary |= kernel->max_threads != UNKNOWN && kernel->max_threads != first_bound;
        flag_differs |= launch.gpu && launch.block_size_source == BLOCK_SIZE_FLAG &&
                        launch.input.block_size != kernel->max_threads;
        largest = MAX(largest, launch.input.block_size);
        /* Bounds below any launch that was seen would make that launch fail. */
        const struct kernel_runs *runs = assessor_runs(tuning->assessor, kernel->now);
        for (size_t j = 0;
             runs && launch.block_size_source != BLOCK_SIZE_FLAG && j < runs->launch_count; j++)
            largest = MAX(largest, runs->launches[j].block_size);
    }
    /* Only a flag overrides the source: a policy's block size may be a mere default. And no one
     * number can replace bounds that follow a template's argument. */
    tuning->keeps_threads = first_bound != UNKNOWN && (bounds_vary || !flag_differs);
    tuning->assumes_threads = !tuning->keeps_threads && largest == 0;
    for (guint i = 0; !tuning->keeps_threads && i < tuning->kernels->len; i++)
        tuning_kernel(tuning, i)->max_threads = largest ? largest : ASSUMED_BLOCK_SIZE;
}

static int compare_steps(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

static void add_steps(struct tuning *tuning, const struct tuned_kernel *kernel)
{
    struct assessment launch = assessor_assess_briefly(tuning->assessor, kernel->now);
    if (!launch.gpu)
        return;
    struct occupancy_input input = launch.input;
    input.block_size = input.max_threads = kernel->max_threads;
    int warps = (kernel->max_threads + WARP_SIZE - 1) / WARP_SIZE;
    int32_t registers = occupancy_most_registers(launch.gpu, &input, warps);
    for (int blocks = 1; registers != UNKNOWN; blocks++) {
        int32_t next = occupancy_most_registers(launch.gpu, &input, (blocks + 1) * warps);
        if (next != registers &&
            !g_array_binary_search(tuning->steps, &blocks, compare_steps, NULL)) {
            g_array_append_val(tuning->steps, blocks);
            g_array_sort(tuning->steps, compare_steps);
        }
        if (registers < input.registers)
            tuning->present_blocks = MIN(tuning->present_blocks, blocks - 1);
        registers = next;
    }
}

void tuning_plan(struct tuning *tuning)
{
    choose_block_sizes(tuning);
    tuning->present_blocks = INT_MAX;
    for (guint i = 0; i < tuning->kernels->len; i++)
        if (tuning_kernel(tuning, i)->asked_for)
            add_steps(tuning, tuning_kernel(tuning, i));
    for (guint i = 0; i < tuning->kernels->len; i++) {
        struct tuned_kernel *kernel = tuning_kernel(tuning, i);
        kernel->tried = g_new0(struct tried_kernel, tuning->steps->len);
        kernel->current.record = *kernel->now;
        judge(tuning, kernel, &kernel->current);
    }
}

void tuning_set_result(struct tuning *tuning, struct tuned_kernel *kernel, guint step,
                       const struct record *compiled, const struct packed_code *code,
                       bool callees_spill_more, bool confirmed)
{
    static const enum metric changing[] = {METRIC_REGISTERS, METRIC_STACK_FRAME,
                                           METRIC_CUMULATIVE_STACK, METRIC_SPILL_STORES,
                                           METRIC_SPILL_LOADS};
    struct tried_kernel *tried = &kernel->tried[step];
    g_free(tried->problem);
    *tried = (struct tried_kernel){
        .confirmed = confirmed, .record = *kernel->now, .spills_more = callees_spill_more};
    for (size_t i = 0; i < G_N_ELEMENTS(changing); i++)
        tried->record.metrics[changing[i]] = compiled->metrics[changing[i]];
    tried->record.metrics[METRIC_MAX_THREADS] = kernel->max_threads;
    tried->record.object_read = true;
    tried->record.ambiguous = false;
    tried->record.code = code;
    judge(tuning, kernel, tried);
    tried->record.code = NULL;
}

/* All kernels at one step, or as they are. */
struct score {
    bool acceptable;
    bool spills_more;
    enum verdict verdict;
    int64_t spill_bytes; /* these two of the kernels that are asked for */
    double occupancy;
};

#define AS_THEY_ARE G_MAXUINT

static struct score score_step(const struct tuning *tuning, guint step)
{
    struct score score = {.acceptable = true};
    for (guint i = 0; i < tuning->kernels->len; i++) {
        const struct tuned_kernel *kernel = tuning_kernel(tuning, i);
        const struct tried_kernel *tried =
            step == AS_THEY_ARE ? &kernel->current : &kernel->tried[step];
        score.acceptable &= tried->known || !kernel->asked_for;
        if (!tried->known || kernel->untouched || (step == AS_THEY_ARE && !kernel->asked_for))
            continue;
        score.spills_more |= tried->spills_more;
        score.verdict = MAX(score.verdict, tried->verdict);
        score.spill_bytes += kernel->asked_for ? known_spills(&tried->record) : 0;
        score.occupancy += kernel->asked_for ? tried->occupancy : 0;
    }
    score.acceptable &= !score.spills_more && score.verdict != VERDICT_FAIL;
    return score;
}

static bool is_small(const struct tuning *tuning)
{
    const char *arch = tuning_kernel(tuning, 0)->now->arch;
    int64_t bytes = 0;
    for (guint i = 0; i < tuning->kernels->len; i++) {
        const struct tuned_kernel *kernel = tuning_kernel(tuning, i);
        if (kernel->asked_for && g_str_equal(kernel->now->arch, arch))
            bytes += MAX(kernel->now->metrics[METRIC_CODE_SIZE], 0);
    }
    return bytes <= SMALL_CODE_BYTES;
}

/* Tighter bounds on a kernel that spills cannot beat ones that pass with no spills. */
static bool tighter_may_help(const struct tuning *tuning, guint loosest, guint tightest)
{
    struct score loose = score_step(tuning, loosest), tight = score_step(tuning, tightest);
    bool is_mended = loose.acceptable && loose.verdict == VERDICT_PASS && loose.spill_bytes == 0;
    return !tight.spills_more && !(is_mended && tight.spill_bytes > 0);
}

/* From the present step outwards: tighter until it spills more, and looser until it no longer
 * spills. */
bool tuning_widen(const struct tuning *tuning, guint *first, guint *end)
{
    guint count = tuning->steps->len;
    if (*first == *end && is_small(tuning)) {
        *end = count;
    } else if (*first == *end) {
        while (*first + 1 < count &&
               g_array_index(tuning->steps, int, *first + 1) <= tuning->present_blocks)
            ++*first;
        *first -= *first > 0 && score_step(tuning, AS_THEY_ARE).spill_bytes > 0;
        *end = MIN(count, *first + STEPS_AT_ONCE);
    } else if (*first > 0 && (score_step(tuning, *first).spill_bytes > 0 ||
                              score_step(tuning, *first).spills_more)) {
        *first -= MIN(*first, STEPS_AT_ONCE);
    } else if (*end < count && tighter_may_help(tuning, *first, *end - 1)) {
        *end = MIN(count, *end + STEPS_AT_ONCE);
    } else {
        return false;
    }
    return count > 0;
}

static bool is_better(const struct tuning *tuning, struct score left, struct score right)
{
    if (left.verdict != right.verdict || tuning->has_baseline)
        return left.verdict < right.verdict;
    return left.spill_bytes != right.spill_bytes ? left.spill_bytes < right.spill_bytes
                                                 : left.occupancy > right.occupancy;
}

/* Siblings are compiled only at the steps that might be chosen. Where one of them takes too many
 * registers, it would take as many with looser bounds. */
static guint first_possible_step(const struct tuning *tuning)
{
    guint first = 0;
    for (guint i = 0; i < tuning->kernels->len; i++) {
        const struct tuned_kernel *kernel = tuning_kernel(tuning, i);
        for (guint step = first;
             !kernel->asked_for && !kernel->untouched && step < tuning->steps->len; step++)
            if (kernel->tried[step].verdict == VERDICT_FAIL &&
                !usage_is_spilling(&kernel->tried[step].record))
                first = step + 1;
    }
    return first;
}

void tuning_choose(struct tuning *tuning)
{
    struct score best = score_step(tuning, AS_THEY_ARE);
    bool passes = best.verdict != VERDICT_FAIL;
    tuning->outcome = passes ? TUNING_NOT_NEEDED : TUNING_NONE_PASSES;
    for (guint step = first_possible_step(tuning); step < tuning->steps->len; step++) {
        struct score score = score_step(tuning, step);
        /* Of bounds that give the same, the tightest keep it so when the kernel grows. */
        bool is_same = tuning->outcome == TUNING_SUGGESTS && score.verdict == best.verdict &&
                       score.spill_bytes == best.spill_bytes && score.occupancy == best.occupancy;
        if (score.acceptable && (is_same || is_better(tuning, score, best))) {
            best = score;
            tuning->outcome = TUNING_SUGGESTS;
            tuning->chosen = step;
        }
    }
}

bool tuning_find_near_miss(const struct tuning *tuning, guint *step)
{
    for (*step = 0; *step < tuning->steps->len; ++*step)
        if (score_step(tuning, *step).spills_more)
            return true;
    return false;
}
