/* The occupancy calculator: one launch shape, from numbers alone. */
#include "lib/api/api.h"
#include "lib/report/kernel_json.h"
#include "lib/report/record_json.h"
#include "lib/verdict/assess.h"

static int32_t number_or_unknown(const json_t *params, const char *name)
{
    return (int32_t)json_get_int(params, name, UNKNOWN);
}

static struct assessment read_launch(const struct gpu *gpu, const json_t *params)
{
    int32_t max_threads = number_or_unknown(params, "max_threads");
    struct assessment launch = {
        .gpu = gpu,
        .block_size_source = BLOCK_SIZE_FLAG,
        .input = {.registers = number_or_unknown(params, "registers"),
                  .static_smem = (int32_t)json_get_int(params, "smem", 0),
                  .barriers = number_or_unknown(params, "barriers"),
                  .max_threads = max_threads > 0 ? max_threads : UNKNOWN,
                  .block_size = number_or_unknown(params, "block_size"),
                  .dynamic_smem = (int32_t)json_get_int(params, "dynamic_smem", 0)},
    };
    if (launch.input.block_size == UNKNOWN) {
        launch.input.block_size = launch.input.max_threads;
        launch.block_size_source = max_threads > 0 ? BLOCK_SIZE_LAUNCH_BOUNDS : BLOCK_SIZE_BEST;
    }
    return launch;
}

/* For a variation on input that has been accepted. */
static struct occupancy what_if(const struct gpu *gpu, struct occupancy_input input)
{
    struct occupancy occupancy = {0};
    occupancy_compute(gpu, &input, &occupancy, NULL);
    return occupancy;
}

static json_t *limit_json(int blocks)
{
    return number_json(blocks == NO_BLOCK_LIMIT ? UNKNOWN : blocks);
}

static json_t *block_limits_json(const struct block_limits *limits)
{
    return json_pack("{so so so so so}", "warps", limit_json(limits->warps), "registers",
                     limit_json(limits->registers), "smem", limit_json(limits->smem), "blocks",
                     limit_json(limits->blocks), "barriers", limit_json(limits->barriers));
}

static json_t *resources_json(const struct assessment *launch, const json_t *params, json_t *notes)
{
    const struct gpu *gpu = launch->gpu;
    const struct occupancy_input *input = &launch->input;
    int threads = launch->occupancy.block_size;
    const struct {
        const char *name;
        json_int_t used;
        int limit;
    } resources[] = {
        {"registers_per_thread", input->registers, gpu->registers_per_thread},
        {"registers_per_block", calculator_block_registers(gpu, threads, input->registers),
         gpu->registers_per_block},
        {"threads_per_block", threads, gpu_threads_per_block(gpu)},
        {"smem_per_block", (json_int_t)input->static_smem + input->dynamic_smem,
         gpu_smem_bytes_per_block(gpu)},
        {"barriers", input->barriers, BARRIERS_PER_BLOCK},
        {"cmem", number_or_unknown(params, "cmem"), CMEM_BYTES_PER_BANK},
        {"local_memory", number_or_unknown(params, "local_memory"),
         gpu_local_bytes_per_thread(gpu)},
    };
    json_t *rows = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(resources); i++) {
        json_t *used = resources[i].used == UNKNOWN ? json_null() : json_integer(resources[i].used);
        json_array_append_new(rows, json_pack("{ss so si}", "resource", resources[i].name, "used",
                                              used, "limit", resources[i].limit));
        if (resources[i].used > resources[i].limit)
            json_array_append_new(
                notes, json_sprintf("%s is over the limit of %d on %s, so the kernel cannot run",
                                    resources[i].name, resources[i].limit, gpu->name));
    }
    return rows;
}

static void note_assumptions(const struct assessment *launch, json_t *notes)
{
    const struct occupancy_input *input = &launch->input;
    if (input->static_smem > SMEM_BYTES_WITHOUT_OPT_IN)
        json_array_append_new(
            notes, json_string("static shared memory over 48 KB does not compile, except for a "
                               "target such as sm_90a: make it "
                               "dynamic, and set cudaFuncAttributeMaxDynamicSharedMemorySize"));
    else if (launch->occupancy.blocks_per_sm > 0 && input->dynamic_smem > 0 &&
             input->static_smem + input->dynamic_smem > SMEM_BYTES_WITHOUT_OPT_IN)
        json_array_append_new(notes, json_string("over 48 KB of shared memory, the kernel must set "
                                                 "cudaFuncAttributeMaxDynamicSharedMemorySize"));
}

static int add_point(json_t *curve, int value, const struct gpu *gpu, struct occupancy_input input)
{
    struct occupancy point = what_if(gpu, input);
    json_array_append_new(curve, json_pack("{si si si sf}", "value", value, "blocks_per_sm",
                                           point.blocks_per_sm, "warps_per_sm", point.warps_per_sm,
                                           "occupancy", point.fraction));
    return point.warps_per_sm;
}

static json_t *block_size_curve(const struct gpu *gpu, struct occupancy_input input)
{
    json_t *curve = json_array();
    for (input.block_size = WARP_SIZE; input.block_size <= gpu_threads_per_block(gpu);
         input.block_size += WARP_SIZE)
        add_point(curve, input.block_size, gpu, input);
    return curve;
}

static json_t *register_curve(const struct gpu *gpu, struct occupancy_input input)
{
    json_t *curve = json_array();
    for (input.registers = 1; input.registers <= gpu->registers_per_thread; input.registers++)
        add_point(curve, input.registers, gpu, input);
    return curve;
}

/* Both ends of every step. */
static json_t *smem_curve(const struct gpu *gpu, struct occupancy_input input)
{
    json_t *curve = json_array();
    int limit = gpu_smem_bytes_per_block(gpu);
    input.dynamic_smem = 0;
    for (input.static_smem = 0; input.static_smem <= limit; input.static_smem++) {
        int warps = add_point(curve, input.static_smem, gpu, input);
        input.static_smem = warps ? occupancy_most_smem(gpu, &input, warps) : limit;
        add_point(curve, input.static_smem, gpu, input);
    }
    return curve;
}

static json_t *run(const struct api_request *request, GError **error)
{
    const struct gpu *gpu = gpu_find(json_get_text(request->params, "gpu"), error);
    if (!gpu)
        return NULL;
    struct assessment launch = read_launch(gpu, request->params);
    if (!occupancy_compute(gpu, &launch.input, &launch.occupancy, error))
        return NULL;
    launch.headroom = occupancy_headroom(gpu, &launch.input);
    struct occupancy_input any_size = launch.input;
    any_size.block_size = UNKNOWN;
    struct occupancy best = what_if(gpu, any_size);

    json_t *result = assessment_json(&launch);
    json_t *notes = json_array();
    json_put_text(result, "arch", gpu->arch);
    json_put_text(result, "method", calculator_method(gpu));
    json_put_int(result, "max_warps_per_sm", gpu->threads_per_sm / WARP_SIZE);
    json_put_int(result, "best_block_size", best.block_size);
    json_put(result, "best_occupancy", json_real(best.fraction));
    json_put(result, "block_limits", block_limits_json(&launch.occupancy.limits));
    json_put(result, "resources", resources_json(&launch, request->params, notes));
    note_assumptions(&launch, notes);
    json_put(result, "notes", notes);
    if (json_get_bool(request->params, "curves"))
        json_put(result, "curves",
                 json_pack("{so so so}", "block_size", block_size_curve(gpu, launch.input),
                           "registers", register_curve(gpu, launch.input), "smem",
                           smem_curve(gpu, launch.input)));
    return result;
}

const struct operation occupancy_operation = {
    .name = "occupancy",
    .method = "GET",
    .path = "/api/v1/occupancy",
    .summary = "Compute occupancy, its limiters and the headroom",
    .access = ACCESS_READ,
    .stateless = true,
    .parameters =
        (const struct parameter[]){
            {"gpu", PARAMETER_LABEL, "An architecture or a common name", true},
            {"registers", PARAMETER_NUMBER, "Registers per thread", true},
            {"smem", PARAMETER_NUMBER, "Bytes of static shared memory, as ptxas prints it"},
            {"barriers", PARAMETER_NUMBER, "Named barriers"},
            {"max_threads", PARAMETER_NUMBER, "The kernel's launch bounds"},
            {"block_size", PARAMETER_NUMBER, "Threads per block; else max_threads, else the best"},
            {"dynamic_smem", PARAMETER_NUMBER, "Bytes of dynamic shared memory per block"},
            {"cmem", PARAMETER_NUMBER, "Bytes in the fullest bank of constant memory"},
            {"local_memory", PARAMETER_NUMBER, "Bytes of local memory per thread"},
            {"curves", PARAMETER_FLAG, "Add occupancy against block size, registers and smem"},
            {0},
        },
    .run = run,
};
