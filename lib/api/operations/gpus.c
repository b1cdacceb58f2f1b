/* The architectures that occupancy can be computed for. */
#include "lib/api/api.h"
#include "lib/occupancy/calculator.h"

static json_t *architecture_json(const struct gpu *gpu)
{
    g_auto(GStrv) names = gpu_names(gpu);
    json_t *name_array = json_array();
    for (char **name = names; *name; name++)
        json_array_append_new(name_array, json_string(*name));

    json_t *row = json_object();
    json_put_text(row, "arch", gpu->arch);
    json_put_text(row, "generation", gpu->generation);
    json_put(row, "names", name_array);
    json_put_text(row, "method", calculator_method(gpu));
    json_put_bool(row, "supported", calculator_knows(gpu));
    json_put_int(row, "threads_per_sm", gpu->threads_per_sm);
    json_put_int(row, "blocks_per_sm", gpu->blocks_per_sm);
    json_put_int(row, "registers_per_sm", gpu->registers_per_sm);
    json_put_int(row, "registers_per_block", gpu->registers_per_block);
    json_put_int(row, "registers_per_thread", gpu->registers_per_thread);
    json_put_int(row, "threads_per_block", gpu_threads_per_block(gpu));
    json_put_int(row, "smem_per_sm", gpu->smem_bytes_per_sm);
    json_put_int(row, "smem_per_block", gpu_smem_bytes_per_block(gpu));
    return row;
}

static json_t *run(G_GNUC_UNUSED const struct api_request *request, G_GNUC_UNUSED GError **error)
{
    json_t *rows = json_array();
    for (const struct gpu *gpu = gpu_architectures(); gpu->name; gpu++)
        json_array_append_new(rows, architecture_json(gpu));
    return json_pack("{so}", "gpus", rows);
}

static const struct column columns[] = {
    {"arch", "ARCH", COLUMN_TEXT},
    {"generation", "GENERATION", COLUMN_TEXT, 2},
    {"threads_per_sm", "THREADS/SM", COLUMN_NUMBER},
    {"blocks_per_sm", "BLOCKS/SM", COLUMN_NUMBER},
    {"registers_per_sm", "REGISTERS/SM", COLUMN_NUMBER, 1},
    {"registers_per_block", NULL, COLUMN_NUMBER},
    {"registers_per_thread", NULL, COLUMN_NUMBER},
    {"threads_per_block", NULL, COLUMN_NUMBER},
    {"smem_per_sm", "SMEM/SM", COLUMN_NUMBER},
    {"smem_per_block", NULL, COLUMN_NUMBER},
    {"method", NULL, COLUMN_TEXT},
    {"supported", NULL, COLUMN_TEXT},
    {"names", "NAMES", COLUMN_NAME},
    {0},
};

const struct operation gpus_operation = {
    .name = "gpus",
    .method = "GET",
    .path = "/api/v1/gpus",
    .summary = "List the architectures, their limits and their GPUs' names",
    .access = ACCESS_READ,
    .stateless = true,
    .parameters = (const struct parameter[]){{0}},
    .run = run,
    .rows = "gpus",
    .columns = columns,
};
