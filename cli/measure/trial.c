#include "cli/measure/trial.h"

#include "cli/measure/paired_times.h"
#include "cli/progress.h"
#include "lib/base/error.h"
#include "lib/kernel/name.h"
#include "lib/kernel/packed_code.h"
#include "lib/verdict/time_rules.h"

#define RUNS_TO_DECIDE_MIN 3
/* A kernel that is both briefer and smaller moves with the caches and the timer's step, and says
 * nothing about the GPU. */
#define CONTROL_LAUNCH_NS_MIN 10000
#define CONTROL_SHARE_MIN 0.02
/* Below this part of its time to itself, a kernel moves with those that run beside it. */
#define CONTROL_OWN_PART_MIN 0.9
/* A loop that runs for a set time has shown by then that its number of launches varies. */
#define RUNS_TO_SEE_COUNTS_VARY 5
#define UNPAIRED_NAMES_SHOWN 3

static struct kernel_runs list_launches(const struct side *side, const struct record *kernel,
                                        struct profile *owner)
{
    GArray *launches = g_array_new(false, false, sizeof(struct launch));
    for (guint i = 0; i < side->profile->observations->len; i++) {
        const struct observation *seen = side->profile->observations->pdata[i];
        if (g_str_equal(seen->name, kernel->symbol) &&
            loaded_kernels_find(side->kernels, seen) == kernel)
            g_array_append_val(launches, seen->launch);
    }
    launches_sort_by_cost((struct launch *)launches->data, launches->len);
    struct kernel_runs runs = {(struct launch *)launches->data, launches->len};
    g_ptr_array_add(owner->owned, g_array_free(launches, false));
    return runs;
}

static struct timing make_timing(const struct trial *trial, const struct match *pair,
                                 const struct paired_times *paired, int tests)
{
    const struct side *sides = trial->sides;
    struct timing timing = {.before_symbol = pair->before->symbol,
                            .after_symbol = pair->after->symbol,
                            .before_code = timed_code_of(pair->before),
                            .after_code = timed_code_of(pair->after),
                            .time = interval_estimate(&paired->times[0], &paired->times[1],
                                                      (int)sides->runs->len, tests),
                            .paired_count = paired->count,
                            .before_count = side_samples(&sides[0], 0, pair->before)->len,
                            .after_count = side_samples(&sides[1], 0, pair->after)->len,
                            .shapes_differ = paired->shapes_differ,
                            .is_paired_by_place = pair->tier == MATCH_NONE,
                            .before_runs = list_launches(&sides[0], pair->before, trial->profile)};
    timing.time.before_ns = MAX(timing.time.before_ns / (double)paired->count, 1);
    timing.time.after_ns = MAX(timing.time.after_ns / (double)paired->count, 1);
    return timing;
}

static void widen(struct time_ratio *time, double factor)
{
    time->low *= MIN(factor, 1);
    time->high *= MAX(factor, 1);
}

/* A launch's time is not all that a kernel costs, and a verdict must hold however that is counted.
 */
static void allow_for_other_readings(struct time_ratio *time, const struct paired_times *paired,
                                     double repeats)
{
    /* A kernel that shares the GPU with more others takes longer, and costs no more. */
    widen(time, paired->own_part[1] / paired->own_part[0]);
    /* The same work may have been cut into other pieces, as far as the number of repeats does not
     * explain the difference. A number that varies from run to run comes of a clock instead. */
    if (paired->counts_differ && !paired->counts_vary) {
        double ratio = time->after_ns / time->before_ns;
        double pieces = MAX(paired->whole_ns[1], 1) / MAX(paired->whole_ns[0], 1) / ratio;
        widen(time, CLAMP(pieces / repeats, MIN(pieces, 1), MAX(pieces, 1)));
    }
}

static struct time_ratio estimate_total(const struct side sides[2], int runs)
{
    struct run_times times[2];
    for (int side = 0; side < 2; side++) {
        times[side] = (struct run_times){(double *)sides[side].total_ns->data, G_MAXDOUBLE};
        for (int run = 0; run < runs; run++)
            times[side].best_ns = MIN(times[side].best_ns, times[side].total_ns[run]);
    }
    return interval_estimate(&times[0], &times[1], runs, 1);
}

static bool is_control(const struct match *pair)
{
    return code_change_between(pair->before, pair->after) == CODE_SAME;
}

/* How much more often the kernels with the same code were launched, as in a timed loop. */
static double count_repeats(const struct trial *trial)
{
    const GArray *pairs = trial->pairs->timed;
    double before = 0, after = 0;
    for (guint i = 0; i < pairs->len; i++) {
        const struct match *pair = &g_array_index(pairs, struct match, i);
        if (is_control(pair)) {
            before += side_samples(&trial->sides[0], 0, pair->before)->len;
            after += side_samples(&trial->sides[1], 0, pair->after)->len;
        }
    }
    return before > 0 ? after / before : 1;
}

static bool is_telling(const struct paired_times *control, const struct time_ratio *total)
{
    if (MIN(control->own_part[0], control->own_part[1]) < CONTROL_OWN_PART_MIN)
        return false;
    return control->shapes_differ ||
           control->times[0].best_ns >= CONTROL_LAUNCH_NS_MIN * (double)control->count ||
           control->whole_ns[0] >= CONTROL_SHARE_MIN * total->before_ns;
}

static struct unpaired list_unpaired(const struct side *side, GHashTable *timed,
                                     struct profile *owner)
{
    struct unpaired unpaired = {0};
    g_autoptr(GString) names = g_string_new(NULL);
    int count = 0;
    for (guint i = 0; i < side->launched->len; i++) {
        const struct record *kernel = side->launched->pdata[i];
        if (g_hash_table_contains(timed, kernel))
            continue;
        const GArray *samples = side_samples(side, 0, kernel);
        double total_ns = 0;
        for (guint launch = 0; launch < samples->len; launch++)
            total_ns += g_array_index(samples, struct sample, launch).duration_ns;
        unpaired.total_ns += total_ns;
        if (count++ >= UNPAIRED_NAMES_SHOWN)
            continue;
        g_string_append_printf(names, "%s%.100s (", count > 1 ? ", " : "",
                               kernel->name->short_name);
        duration_append(names, total_ns);
        g_string_append_c(names, ')');
    }
    if (count > UNPAIRED_NAMES_SHOWN)
        g_string_append_printf(names, " and %d more", count - UNPAIRED_NAMES_SHOWN);
    unpaired.description = count ? profile_text(owner, names->str) : NULL;
    return unpaired;
}

static void start_profile(struct trial *trial)
{
    profile_free(trial->profile);
    trial->profile = loaded_kernels_label(trial->sides[1].kernels, trial->sides[1].profile);
    for (const struct side *side = trial->sides; side < trial->sides + 2; side++)
        profile_add_missing(trial->profile, side->problems->len ? side->problems->pdata[0] : NULL);
}

static bool is_undecided(const struct timing *timing, const struct settings *settings)
{
    return !settings->ignore && !timing_is_control(timing) &&
           timing_outcome(timing, time_threshold(settings)) == TIMING_UNDECIDED;
}

/* A kernel that was timed, and its interval as far as noise alone sets it. */
struct timed_kernel {
    const struct record *record;
    struct time_ratio launch_time;
};

/* More runs only lessen noise. */
static int count_needing_runs(const struct measurement *measurement, const GArray *timed,
                              const struct policy *policy)
{
    int count = 0;
    for (guint i = 0; i < timed->len; i++) {
        const struct timed_kernel *kernel = &g_array_index(timed, struct timed_kernel, i);
        const struct timing *timing = &g_array_index(measurement->timings, struct timing, i);
        struct timing without_doubts = *timing;
        without_doubts.time = kernel->launch_time;
        struct settings settings = policy_settings(policy, kernel->record);
        count += is_undecided(timing, &settings) && (measurement->runs < RUNS_TO_SEE_COUNTS_VARY ||
                                                     is_undecided(&without_doubts, &settings));
    }
    return count;
}

/* Makes the trial's profile anew from all runs so far. Returns how many kernels need more. */
static int conclude(struct trial *trial, const struct policy *policy)
{
    const GArray *pairs = trial->pairs->timed;
    int runs = (int)trial->sides->runs->len, changed_count = 0;
    for (guint i = 0; i < pairs->len; i++)
        changed_count += !is_control(&g_array_index(pairs, struct match, i));
    start_profile(trial);
    struct measurement *measurement = measurement_new();
    measurement->runs = runs;
    measurement->missing = trial->profile->missing;
    measurement->total = estimate_total(trial->sides, runs);

    g_auto(paired_times_t) alike = paired_times_empty(runs);
    g_auto(paired_times_t) reshaped = paired_times_empty(runs);
    g_autoptr(GArray) timed = g_array_new(false, false, sizeof(struct timed_kernel));
    g_autoptr(GHashTable) paired_kernels = g_hash_table_new(NULL, NULL);
    double repeats = count_repeats(trial);
    for (guint i = 0; i < pairs->len; i++) {
        const struct match *pair = &g_array_index(pairs, struct match, i);
        g_auto(paired_times_t) paired = paired_times_of(trial->sides, pair, runs);
        if (!paired.count)
            continue;
        struct timing timing =
            make_timing(trial, pair, &paired, is_control(pair) ? (int)pairs->len : changed_count);
        g_array_append_vals(timed, &(struct timed_kernel){pair->after, timing.time}, 1);
        allow_for_other_readings(&timing.time, &paired, repeats);
        g_array_append_val(measurement->timings, timing);
        g_hash_table_add(paired_kernels, (void *)pair->before);
        g_hash_table_add(paired_kernels, (void *)pair->after);
        if (is_control(pair) && is_telling(&paired, &measurement->total))
            paired_times_add(paired.shapes_differ ? &reshaped : &alike, &paired, runs);
        measurement->control_shapes_differ |= is_control(pair) && paired.shapes_differ;
    }
    /* A new shape may be the change itself, so it shows the workload only where nothing else does.
     */
    const struct paired_times *control = alike.count ? &alike : &reshaped;
    if (control->count)
        measurement->control = interval_estimate(&control->times[0], &control->times[1], runs, 1);
    measurement->only_before = list_unpaired(&trial->sides[0], paired_kernels, trial->profile);
    measurement->only_after = list_unpaired(&trial->sides[1], paired_kernels, trial->profile);
    profile_add_measurement(trial->profile, measurement);
    return count_needing_runs(measurement, timed, policy);
}

/* Who goes first alternates, so that a GPU that warms up or cools down favours neither. */
static bool run_both(struct trial *trial, int round, bool is_warm_up, struct progress *progress,
                     double fraction, int undecided_count, GError **error)
{
    for (int turn = 0; turn < 2; turn++) {
        struct side *side = &trial->sides[(round + turn) % 2];
        g_autoptr(GString) step = g_string_new(NULL);
        g_string_printf(step, "%s %d", is_warm_up ? "warm-up" : "run", round + 1);
        if (undecided_count)
            g_string_append_printf(step, " (%d undecided)", undecided_count);
        progress->next_us = 0;
        progress_show(progress, g_string_append_c(step, ':')->str, side->command, fraction);
        if (!side_run(side, is_warm_up, error))
            return false;
    }
    return true;
}

static bool require_one_gpu(const struct side sides[2], GError **error)
{
    const char *old = sides[0].profile->gpu, *new = sides[1].profile->gpu;
    return g_strcmp0(old, new) == 0 ||
           fail(error, ERROR_UNUSABLE,
                "the commands ran on different GPUs, %s and %s: choose one with "
                "CUDA_VISIBLE_DEVICES",
                old ? old : "several", new ? new : "several");
}

static bool run_rounds(struct trial *trial, const struct trial_request *request,
                       struct progress *progress, GError **error)
{
    int64_t start_us = g_get_monotonic_time();
    for (int round = 0; round < request->warm_ups; round++)
        if (!run_both(trial, round, true, progress, 0, 0, error))
            return false;
    int undecided_count = 0;
    for (int round = 0; round < request->runs_max; round++) {
        double time_used = (double)(g_get_monotonic_time() - start_us) / G_USEC_PER_SEC /
                           (double)request->seconds_max;
        if ((round >= INTERVAL_RUNS_MIN && time_used >= 1) ||
            (round >= RUNS_TO_DECIDE_MIN && !undecided_count))
            break;
        double fraction = MIN(MAX(time_used, (double)round / request->runs_max), 1);
        if (!run_both(trial, round, false, progress, fraction, undecided_count, error) ||
            !require_one_gpu(trial->sides, error))
            return false;
        if (!trial->pairs &&
            !(trial->pairs = kernel_pairs_find(trial->sides, request->policy, error)))
            return false;
        if (round + 1 >= INTERVAL_RUNS_MIN)
            undecided_count = conclude(trial, request->policy);
    }
    return true;
}

struct trial *trial_run(const struct trial_request *request, GError **error)
{
    g_autoptr(trial_t) trial = g_new0(struct trial, 1);
    trial->sides[0] = side_start("old", request->commands[0], request->cupti);
    trial->sides[1] = side_start("new", request->commands[1], request->cupti);
    struct progress progress = progress_start();
    bool done = run_rounds(trial, request, &progress, error);
    progress_end(&progress);
    return done ? g_steal_pointer(&trial) : NULL;
}

void trial_free(struct trial *trial)
{
    profile_free(trial->profile);
    g_clear_pointer(&trial->pairs, kernel_pairs_free);
    side_clear(&trial->sides[0]);
    side_clear(&trial->sides[1]);
    g_free(trial);
}
