#include "lib/verdict/remedy.h"

static int32_t total_smem(const struct occupancy_input *input)
{
    return (int32_t)MIN((int64_t)input->static_smem + MAX(input->dynamic_smem, 0), INT32_MAX);
}

struct occupancy_input remedy_apply(struct remedy remedy, struct occupancy_input input)
{
    input.registers = remedy.registers;
    input.static_smem = total_smem(&input) - remedy.smem_cut;
    input.dynamic_smem = 0;
    return input;
}

static bool cut_registers(const struct remedy_request *request, struct remedy *remedy)
{
    for (size_t i = 0; i < request->goals->len; i++) {
        const struct occupancy_goal *goal =
            &g_array_index(request->goals, struct occupancy_goal, i);
        struct occupancy_input input = remedy_apply(*remedy, goal->input);
        int32_t most = assessor_most_registers(request->assessor, goal->gpu, &input, goal->warps);
        if (most == UNKNOWN)
            return false;
        remedy->registers = MIN(remedy->registers, most);
    }
    return true;
}

static bool cut_smem(const struct remedy_request *request, struct remedy *remedy)
{
    for (size_t i = 0; i < request->goals->len; i++) {
        const struct occupancy_goal *goal =
            &g_array_index(request->goals, struct occupancy_goal, i);
        struct occupancy_input input = remedy_apply(*remedy, goal->input);
        int32_t most = assessor_most_smem(request->assessor, goal->gpu, &input, goal->warps);
        if (most == UNKNOWN)
            return false;
        remedy->smem_cut = MAX(remedy->smem_cut, total_smem(&goal->input) - most);
    }
    return remedy->smem_cut <= request->smem_cut_max;
}

/* Finds the registers as if `smem_cut` were given up, and then the cut that those need. */
static bool cut_both(const struct remedy_request *request, int32_t smem_cut, struct remedy *remedy)
{
    *remedy = request->least;
    remedy->smem_cut = CLAMP(smem_cut, request->least.smem_cut, request->smem_cut_max);
    if (!cut_registers(request, remedy))
        return false;
    remedy->smem_cut = request->least.smem_cut;
    return cut_smem(request, remedy);
}

bool remedy_find(const struct remedy_request *request, struct remedy *remedy)
{
    *remedy = request->least;
    if (request->smem_growth > 0 && !request->registers_grew && cut_smem(request, remedy))
        return true;
    return cut_both(request, 0, remedy) || cut_both(request, request->smem_growth, remedy) ||
           cut_both(request, request->smem_cut_max, remedy);
}
