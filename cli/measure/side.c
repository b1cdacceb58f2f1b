#include "cli/measure/side.h"

#include "cli/profiler/profiled_run.h"
#include "lib/base/error.h"

#include <sys/wait.h>

struct side side_start(const char *label, const char *command, const char *cupti)
{
    return (struct side){label,
                         command,
                         cupti,
                         .launched = g_ptr_array_new(),
                         .total_ns = g_array_new(false, false, sizeof(double)),
                         .runs = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref),
                         .problems = g_ptr_array_new_with_free_func(g_free)};
}

void side_clear(struct side *side)
{
    g_clear_pointer(&side->kernels, loaded_kernels_free);
    profile_free(side->profile);
    g_ptr_array_unref(side->launched);
    g_array_unref(side->total_ns);
    g_ptr_array_unref(side->runs);
    g_ptr_array_unref(side->problems);
}

static bool require_launches(const struct side *side, const struct profiled_run *run,
                             GError **error)
{
    int status = run->result.wait_status;
    bool has_launches = run->profile->total_ns > 0;
    if (status == 0 && has_launches)
        return true;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "the %s command, `%.200s`, ", side->label, side->command);
    if (WIFSIGNALED(status))
        g_string_append_printf(text, "was killed: %s", g_strsignal(WTERMSIG(status)));
    else if (status)
        g_string_append_printf(text, "failed with status %d", WEXITSTATUS(status));
    else
        g_string_append(text, "gave nothing to time");
    g_autofree char *output = g_strstrip(g_utf8_make_valid(run->last_output->str, -1));
    if (*output)
        g_string_append_printf(text, ". Its output ends: \"%s\"",
                               g_strdelimit(output, "\r\n", ' '));
    /* A shell's own statuses say that no program was started, so the GPU is not the cause. */
    bool never_started = WIFEXITED(status) && (WEXITSTATUS(status) | 1) == 127;
    if (!has_launches && !never_started && run->problems->len)
        g_string_append_printf(text, "; %s", (const char *)run->problems->pdata[0]);
    return fail(error, ERROR_UNUSABLE, "%s", text->str);
}

struct sample_target {
    GArray *samples; /* NULL for a kernel that the first run did not have */
    GQuark shape;
};

static struct sample_target open_target(struct side *side, GHashTable *by_kernel,
                                        const struct observation *seen)
{
    const struct record *kernel = loaded_kernels_find(side->kernels, seen);
    GArray *samples = g_hash_table_lookup(by_kernel, kernel);
    if (kernel && !samples) {
        samples = g_array_new(false, false, sizeof(struct sample));
        g_hash_table_insert(by_kernel, (void *)kernel, samples);
        if (side->runs->len == 0)
            g_ptr_array_add(side->launched, (void *)kernel);
    }
    g_autofree char *shape = g_strdup_printf("%" G_GINT64_FORMAT " %d %d", seen->launch.grid_blocks,
                                             seen->launch.block_size, seen->launch.dynamic_smem);
    return (struct sample_target){samples, g_quark_from_string(shape)};
}

static void add_samples(struct side *side, const struct launch_sequence *sequence)
{
    GHashTable *by_kernel = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    g_autofree struct sample_target *targets = g_new0(struct sample_target, sequence->shapes->len);
    for (guint i = 0; i < sequence->launches->len; i++) {
        const struct timed_launch *launch =
            &g_array_index(sequence->launches, struct timed_launch, i);
        struct sample_target *target = &targets[launch->shape];
        if (!target->shape)
            *target =
                open_target(side, by_kernel,
                            &g_array_index(sequence->shapes, struct observation, launch->shape));
        struct sample sample = {target->shape, launch->duration_ns, launch->own_ns};
        if (target->samples)
            g_array_append_val(target->samples, sample);
    }
    g_ptr_array_add(side->runs, by_kernel);
}

static double sum_overlaps(const struct launch_sequence *sequence)
{
    double overlap_ns = 0;
    for (guint i = 0; i < sequence->launches->len; i++) {
        const struct timed_launch *launch =
            &g_array_index(sequence->launches, struct timed_launch, i);
        overlap_ns += launch->duration_ns - launch->own_ns;
    }
    return overlap_ns;
}

bool side_run(struct side *side, bool is_warm_up, GError **error)
{
    struct profiling_request request = {
        .command = (char *[]){"/bin/sh", "-c", (char *)side->command, NULL},
        .cupti = side->cupti,
        .wants_code = !is_warm_up && !side->kernels,
        .wants_sequence = !is_warm_up,
        .is_quiet = true};
    g_autoptr(profiled_run_t) run = profiled_run_start(&request, error);
    if (run && run->result.interrupted_by)
        process_raise(run->result.interrupted_by);
    if (!run || !require_launches(side, run, error))
        return false;
    if (is_warm_up)
        return true;
    if (!side->kernels)
        side->kernels = g_steal_pointer(&run->kernels);
    add_samples(side, run->sequence);
    double total_ns = (double)run->profile->total_ns - sum_overlaps(run->sequence);
    g_array_append_val(side->total_ns, total_ns);
    for (guint i = 0; i < run->problems->len; i++)
        if (!g_ptr_array_find_with_equal_func(side->problems, run->problems->pdata[i], g_str_equal,
                                              NULL))
            g_ptr_array_add(side->problems, g_strdup(run->problems->pdata[i]));
    if (!side->profile || run->profile->total_ns < side->profile->total_ns) {
        profile_free(side->profile);
        side->profile = g_steal_pointer(&run->profile);
    }
    return true;
}

const GArray *side_samples(const struct side *side, int run, const struct record *kernel)
{
    return g_hash_table_lookup(side->runs->pdata[run], kernel);
}
