#include "cli/client/client.h"
#include "cli/client/inputs.h"
#include "cli/client/params.h"
#include "cli/output.h"
#include "lib/api/parameters.h"
#include "lib/base/error.h"
#include "lib/kernel/name.h"
#include "lib/report/kernel_json.h"
#include "lib/report/occupancy_text.h"
#include "lib/report/record_json.h"

#include <stdio.h>

static const struct column csv_columns[] = {
    {"name"},
    {"source"},
    {"gpu"},
    {"arch"},
    {"block_size"},
    {"block_size_source"},
    {"dynamic_smem"},
    {"blocks_per_sm"},
    {"warps_per_sm"},
    {"occupancy"},
    {"limiters"},
    {"best_block_size"},
    {"headroom.registers_to_lose"},
    {"headroom.registers_to_gain"},
    {"headroom.smem_to_lose"},
    {"headroom.smem_to_gain"},
    {0},
};

/* `result` is the whole of the JSON output, and `answers` are the calculator's within it. */
static int print(const struct invocation *invocation, const json_t *result, const json_t *answers)
{
    if (output_data(invocation, NULL, result))
        return EXIT_DONE;
    bool csv = g_str_equal(invocation->format, "csv");
    if (csv)
        output_csv(answers, csv_columns);
    for (size_t i = 0; i < json_array_size(answers); i++) {
        g_autoptr(GString) text = g_string_new(i && !csv ? "\n" : "");
        if (!csv)
            occupancy_append_text(text, json_array_get(answers, i));
        fputs(text->str, stdout);
        output_notes(json_object_get(json_array_get(answers, i), "notes"));
    }
    return EXIT_DONE;
}

static int run_on_numbers(const struct invocation *invocation, const json_t *params, GError **error)
{
    if (!json_object_get(params, "gpu") || !json_object_get(params, "registers")) {
        fail(error, ERROR_INVALID, "give --gpu and --registers, or a kernel and its log");
        return EXIT_ERROR;
    }
    g_autoptr(json_t) answer = client_call(invocation, "occupancy", params, NULL, error);
    if (!answer)
        return EXIT_ERROR;
    g_autoptr(json_t) answers = json_pack("[O]", answer);
    return print(invocation, answer, answers);
}

static int32_t fullest_bank(const struct cmem *cmem, int32_t at_least)
{
    for (int i = 0; i < cmem->count; i++)
        at_least = MAX(at_least, cmem->bytes[i]);
    return at_least;
}

static bool may_be_same(const char *left, const char *right)
{
    return !left || !right || g_str_equal(left, right);
}

/* __constant__ data is counted for the whole module, and parameters for the kernel. Where a log
 * does not tell which module is the kernel's, this is an upper bound. */
static int32_t constant_bytes(const struct facts *facts, const struct record *kernel)
{
    int32_t bytes = fullest_bank(&kernel->cmem, UNKNOWN);
    for (size_t i = 0; i < facts_count(facts, RECORD_MODULE); i++) {
        const struct record *module = facts_at(facts, RECORD_MODULE, i);
        if (may_be_same(module->arch, kernel->arch) && may_be_same(module->source, kernel->source))
            bytes = fullest_bank(&module->cmem, bytes);
    }
    return bytes;
}

/* Whether the calculator must be told the block size, which it cannot find from the numbers. */
static bool has_own_block_size(const struct assessment *launch)
{
    return launch->block_size_source == BLOCK_SIZE_POLICY ||
           launch->block_size_source == BLOCK_SIZE_REQUIRED;
}

/* The calculator's parameters for a kernel, with the policy's GPU and launch shape. */
static json_t *kernel_params(const struct facts *facts, const struct record *kernel,
                             const struct assessment *launch)
{
    json_t *params = json_object();
    json_put_text(params, "gpu", launch->gpu ? launch->gpu->name : kernel->arch);
    json_put(params, "registers", number_json(kernel->metrics[METRIC_REGISTERS]));
    json_put(params, "smem",
             number_json(launch->gpu ? launch->input.static_smem : record_static_smem(kernel)));
    json_put(params, "barriers", number_json(kernel->metrics[METRIC_BARRIERS]));
    json_put(params, "max_threads", number_json(kernel->metrics[METRIC_MAX_THREADS]));
    json_put(params, "cmem", number_json(constant_bytes(facts, kernel)));
    json_put(params, "local_memory", number_json(record_local_memory(kernel)));
    if (launch->gpu)
        json_put(params, "dynamic_smem", number_json(launch->input.dynamic_smem));
    if (has_own_block_size(launch))
        json_put_int(params, "block_size", launch->input.block_size);
    return params;
}

static void describe_kernel(json_t *answer, const struct facts *facts, const struct record *kernel,
                            const struct assessment *launch)
{
    json_put_text(answer, "name", kernel->name ? kernel->name->short_name : NULL);
    json_put_text(answer, "source", kernel->source);
    json_put_text(answer, "compiled_for", kernel->arch);
    if (has_own_block_size(launch))
        json_put_text(answer, "block_size_source",
                      block_size_source_name(launch->block_size_source));
    record_json_put_labels(answer, kernel);
    json_t *notes = json_object_get(answer, "notes");
    if (kernel->ambiguous)
        json_array_append_new(notes, json_string("the log is interleaved, so these numbers may be "
                                                 "another kernel's: build through `ptxtrack cc`"));
    if (!kernel->source && kernel->tool != TOOL_BINARY && facts_count(facts, RECORD_MODULE) > 1)
        json_array_append_new(notes, json_string("the log does not name the kernel's file, so cmem "
                                                 "is that of the fullest module"));
}

static json_t *answers_for_inputs(const struct invocation *invocation, json_t *flags,
                                  GError **error)
{
    const char *pattern = invocation->arguments[0];
    if (!invocation->arguments[1])
        return fail_null(error, ERROR_INVALID,
                         "give a kernel (or '*') and then its log or build folder");
    struct launch_overrides overrides;
    g_autoptr(policy_t) policy = invocation_policy(invocation, false, error);
    if (!policy || !parameters_get_launch(flags, &overrides, error))
        return NULL;
    g_autoptr(facts_t) facts =
        inputs_load(invocation, (const char *const *)invocation->arguments + 1, error);
    if (!facts || !kernel_names_assign(facts, error))
        return NULL;

    const struct gpu *gpu = overrides.gpu;
    g_autoptr(assessor_t) assessor = assessor_new(policy, &overrides);
    assessor_use_build(assessor, facts);
    g_autoptr(json_t) answers = json_array();
    for (size_t i = 0; i < facts_count(facts, RECORD_KERNEL); i++) {
        const struct record *kernel = facts_at(facts, RECORD_KERNEL, i);
        bool named = g_str_equal(pattern, "*") || kernel_name_matches(kernel, pattern);
        if (!named || (gpu && kernel->arch && !gpu_runs(gpu, kernel->arch)))
            continue;
        struct assessment launch = assessor_assess(assessor, kernel);
        if (launch.unusable_gpu)
            continue;
        if (!launch.gpu && !gpu && !kernel->arch)
            return fail_null(error, ERROR_UNUSABLE, "the log names no architecture: give --gpu");
        g_autoptr(json_t) params = kernel_params(facts, kernel, &launch);
        json_object_update(params, flags);
        json_t *answer = client_call(invocation, "occupancy", params, NULL, error);
        if (!answer)
            return NULL;
        describe_kernel(answer, facts, kernel, &launch);
        json_array_append_new(answers, answer);
    }
    if (json_array_size(answers) == 0)
        return fail_null(error, ERROR_NOT_FOUND,
                         "no kernel%s%s matches '%s'; `ptxtrack parse` lists what the input has",
                         gpu ? " that runs on " : "", gpu ? gpu->name : "", pattern);
    return g_steal_pointer(&answers);
}

static int run(struct invocation *invocation, GError **error)
{
    g_autoptr(json_t) params = invocation_params(invocation, "occupancy", error);
    if (!params)
        return EXIT_ERROR;
    if (!invocation->arguments[0])
        return run_on_numbers(invocation, params, error);
    g_autoptr(json_t) answers = answers_for_inputs(invocation, params, error);
    if (!answers)
        return EXIT_ERROR;
    g_autoptr(json_t) result = json_pack("{sO}", "kernels", answers);
    return print(invocation, result, answers);
}

static const struct option_spec options[] = {
    {"gpu", PARAMETER_LABEL, "GPU", "An architecture (sm_90), a name (H100), or local"},
    {"registers", PARAMETER_NUMBER, "N", "Registers per thread"},
    {"smem", PARAMETER_NUMBER, "BYTES", "Static shared memory, as ptxas prints it"},
    {"barriers", PARAMETER_NUMBER, "N", "Named barriers"},
    {"max-threads", PARAMETER_NUMBER, "N", "The kernel's launch bounds"},
    {"block-size", PARAMETER_NUMBER, "N", "Threads per block (default: launch bounds, else best)"},
    {"dynamic-smem", PARAMETER_NUMBER, "BYTES", "Dynamic shared memory per block"},
    {"cmem", PARAMETER_NUMBER, "BYTES", "Constant memory in the fullest bank"},
    {"local-memory", PARAMETER_NUMBER, "BYTES", "Local memory per thread"},
    {"curves", PARAMETER_FLAG, NULL, "Add occupancy against block size, registers and smem"},
    {0},
};

const struct command occupancy_command = {
    .name = "occupancy",
    .arguments = "[KERNEL INPUT...]",
    .max_arguments = -1,
    .summary = "Compute occupancy, what limits it and how close it is to changing",
    .description =
        "Gives the blocks and warps per SM, the headroom both ways, and each resource "
        "against its hardware limit. The numbers come from the options, or from the "
        "kernels that match KERNEL in a log, binary or build folder, launched as the policy "
        "file says; options then replace single "
        "numbers, to ask \"what if\". A kernel that cannot launch has 0 blocks.\n\n"
        "  ptxtrack occupancy --gpu H100 --registers 72 --block-size 256\n"
        "  ptxtrack occupancy 'rms_norm*' build.log --block-size 1024",
    .options = {options, policy_options},
    .formats = "text,json,csv",
    .run = run,
};
