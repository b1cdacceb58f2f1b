#include "bench/world.h"

#include "lib/kernel/code_summary.h"
#include "lib/kernel/packed_code.h"

#include <stdio.h>
#include <string.h>

#define KERNELS_PER_FILE 50
#define FAMILY_SIZE_MAX 24
#define ONE_IN_CHANGED 200
#define ONE_IN_RENAMED 20
#define ONE_IN_RECODED 50
#define ONE_IN_LONG 60

static const char *const archs[] = {"sm_80", "sm_90"};

struct usage {
    int registers;
    int smem;
    int spills;
    struct code_summary code;
};

struct kernel {
    char *symbol; /* a shared GRefString */
    char *source;
    int family;
    int instance;
    int nesting; /* of a CUTLASS-like argument, which makes names of several KB */
    int extra_parameters;
    int extra_arguments;
    struct usage usage[2];
};

struct world {
    GRand *random;
    GArray *kernels;
    enum world_code code;
};

static int between(struct world *world, int low, int high)
{
    return g_rand_int_range(world->random, low, high + 1);
}

static struct kernel *kernel_at(const struct world *world, size_t index)
{
    return &g_array_index(world->kernels, struct kernel, index);
}

static void mangle(struct kernel *kernel)
{
    static const char *const stems[] = {
        "flash_attention_forward", "rms_norm", "softmax_rows", "dequantize_block", "gemm_tile",
        "segmented_scan",          "rope"};
    static const char *const types[] = {"f", "6__half", "13__nv_bfloat16", "d"};
    g_autofree char *name =
        g_strdup_printf("%s_%d", stems[kernel->family % G_N_ELEMENTS(stems)], kernel->family);
    g_autoptr(GString) symbol = g_string_new(NULL);
    g_string_printf(symbol, "_ZN5torus6detail%zu%sI%sLi%dELb%dE", strlen(name), name,
                    types[kernel->instance % G_N_ELEMENTS(types)], 32 * (1 + kernel->instance / 8),
                    kernel->instance / 4 % 2);
    for (int level = 0; level < kernel->nesting; level++)
        g_string_append_printf(symbol, "N7cutlass4gemm9GemmShapeILi%dELi%dELi32EEE", 16 + level,
                               64 + level);
    for (int i = 0; i < kernel->extra_arguments; i++)
        g_string_append(symbol, "Lb0E");
    g_string_append(symbol, "EEvPKT_PKfPfN5torus12TensorLayoutEiiiff");
    for (int i = 0; i < kernel->extra_parameters; i++)
        g_string_append_c(symbol, 'l');
    g_clear_pointer(&kernel->symbol, g_ref_string_release);
    kernel->symbol = g_ref_string_new(symbol->str);
}

static void clear_kernel(void *data)
{
    g_ref_string_release(((struct kernel *)data)->symbol);
    g_ref_string_release(((struct kernel *)data)->source);
}

static struct world *world_empty(uint32_t seed)
{
    struct world *world = g_new(struct world, 1);
    *world = (struct world){g_rand_new_with_seed(seed),
                            g_array_new(false, false, sizeof(struct kernel))};
    g_array_set_clear_func(world->kernels, clear_kernel);
    return world;
}

static void add_family(struct world *world, int family, size_t size, int nesting)
{
    g_autofree char *source =
        g_strdup_printf("src/kernels/unit_%u.cu", world->kernels->len / KERNELS_PER_FILE);
    int registers = 16 + between(world, 0, 10) * between(world, 0, 14);
    int smem = between(world, 0, 1) * 256 * between(world, 1, 96);
    for (size_t instance = 0; instance < size; instance++) {
        struct kernel kernel = {NULL, g_ref_string_new(source), family, (int)instance, nesting};
        for (size_t arch = 0; arch < G_N_ELEMENTS(archs); arch++)
            kernel.usage[arch] =
                (struct usage){registers + between(world, 0, 12), smem,
                               between(world, 0, 49) ? 0 : 4 * between(world, 1, 60)};
        mangle(&kernel);
        g_array_append_val(world->kernels, kernel);
    }
}

struct world *world_new(size_t record_count, uint32_t seed)
{
    struct world *world = world_empty(seed);
    size_t kernel_count = record_count / G_N_ELEMENTS(archs);
    for (int family = 0; world->kernels->len < kernel_count; family++) {
        bool is_long = between(world, 1, ONE_IN_LONG) == 1;
        size_t size = between(world, 1, is_long ? 3 : FAMILY_SIZE_MAX);
        add_family(world, family, MIN(size, kernel_count - world->kernels->len),
                   is_long ? between(world, 50, 120) : between(world, 0, 3) == 0);
    }
    return world;
}

struct world *world_new_template(size_t record_count, uint32_t seed)
{
    struct world *world = world_empty(seed);
    add_family(world, 0, record_count / G_N_ELEMENTS(archs), 0);
    return world;
}

struct world *world_branch(struct world *world)
{
    struct world *branch = world_empty(g_rand_int(world->random));
    branch->code = world->code;
    g_array_append_vals(branch->kernels, world->kernels->data, world->kernels->len);
    for (size_t i = 0; i < branch->kernels->len; i++) {
        g_ref_string_acquire(kernel_at(branch, i)->symbol);
        g_ref_string_acquire(kernel_at(branch, i)->source);
    }
    return branch;
}

void world_free(struct world *world)
{
    g_rand_free(world->random);
    g_array_unref(world->kernels);
    g_free(world);
}

static uint64_t new_fingerprint(struct world *world)
{
    return (uint64_t)g_rand_int(world->random) << 32 | g_rand_int(world->random);
}

/* As in real libraries, most kinds of instruction are absent from most kernels. */
void world_give_code(struct world *world, enum world_code code)
{
    world->code = code;
    for (size_t i = 0; i < world->kernels->len * G_N_ELEMENTS(archs); i++) {
        struct code_summary *summary = &kernel_at(world, i / 2)->usage[i % 2].code;
        *summary = (struct code_summary){new_fingerprint(world), {FLAG_OFF, FLAG_OFF, FLAG_OFF}};
        for (int count = 0; count < CODE_COUNTS; count++)
            summary->counts[count] = between(world, 0, 4) < 2 ? between(world, 1, 200) : 0;
        summary->counts[COUNT_TOTAL] = 8 * between(world, 8, 400);
    }
}

static void change_code(struct world *world, struct code_summary *code)
{
    code->fingerprint = new_fingerprint(world);
    for (int count = 0; world->code == WORLD_COUNTS_CHANGE && count < CODE_COUNTS; count++) {
        int step = count == COUNT_TOTAL   ? 8 * between(world, -2, 2)
                   : between(world, 0, 2) ? 0
                                          : between(world, -3, 3);
        if (code->counts[count] && code->counts[count] + step > 0)
            code->counts[count] += step;
    }
}

static void change_usage(struct world *world, struct usage *usage)
{
    if (world->code)
        change_code(world, &usage->code);
    int step = between(world, 1, 4);
    bool grows = usage->registers < 20 || (usage->registers < 250 && between(world, 0, 1));
    usage->registers += grows ? step : -step;
    if (between(world, 0, 9) == 0 && usage->smem)
        usage->smem = 256 * between(world, 1, 96);
    if (between(world, 0, usage->spills ? 1 : 99) == 0)
        usage->spills = usage->spills ? 0 : 4 * between(world, 1, 60);
}

void world_advance(struct world *world)
{
    int record_count = (int)(world->kernels->len * G_N_ELEMENTS(archs));
    int budget = MAX(1, record_count / ONE_IN_CHANGED);
    for (int i = budget; world->code && i < record_count / ONE_IN_RECODED; i++) {
        int index = between(world, 0, record_count - 1);
        change_code(world, &kernel_at(world, index / 2)->usage[index % 2].code);
    }
    while (budget > 0) {
        struct kernel *kernel = kernel_at(world, between(world, 0, (int)world->kernels->len - 1));
        bool renames = between(world, 1, ONE_IN_RENAMED * (int)G_N_ELEMENTS(archs)) == 1;
        if (renames) {
            kernel->extra_parameters++;
            mangle(kernel);
        }
        change_usage(world, &kernel->usage[between(world, 0, 1)]);
        budget -= renames ? (int)G_N_ELEMENTS(archs) : 1;
    }
}

void world_recompile_all(struct world *world)
{
    for (size_t i = 0; i < world->kernels->len * G_N_ELEMENTS(archs); i++) {
        struct usage *usage = &kernel_at(world, i / 2)->usage[i % 2];
        usage->registers += 9;
        change_code(world, &usage->code);
    }
}

void world_rename_all(struct world *world)
{
    for (size_t i = 0; i < world->kernels->len; i++) {
        kernel_at(world, i)->extra_arguments++;
        change_usage(world, &kernel_at(world, i)->usage[0]);
        mangle(kernel_at(world, i));
    }
}

static int parameter_bytes(const struct kernel *kernel)
{
    return 420 + 8 * kernel->extra_parameters;
}

struct facts *world_facts(const struct world *world)
{
    struct facts *facts = facts_new();
    for (size_t i = 0; i < world->kernels->len * G_N_ELEMENTS(archs); i++) {
        const struct kernel *kernel = kernel_at(world, i / 2);
        const struct usage *usage = &kernel->usage[i % 2];
        struct record record = record_blank(RECORD_KERNEL);
        record.symbol = kernel->symbol;
        record.source = kernel->source;
        record.arch = archs[i % 2];
        record.metrics[METRIC_REGISTERS] = usage->registers;
        record.metrics[METRIC_BARRIERS] = usage->smem != 0;
        record.metrics[METRIC_SMEM] = usage->smem ? usage->smem : UNKNOWN;
        record.metrics[METRIC_CUMULATIVE_STACK] = usage->spills ? usage->spills : UNKNOWN;
        record.metrics[METRIC_STACK_FRAME] = record.metrics[METRIC_SPILL_STORES] =
            record.metrics[METRIC_SPILL_LOADS] = usage->spills;
        if (i % 2 == 0)
            cmem_set(&record.cmem, 0, parameter_bytes(kernel));
        if (world->code) {
            record.code = code_pack(facts, &usage->code);
            record.metrics[METRIC_CODE_SIZE] = 16 * usage->code.counts[COUNT_TOTAL];
            record.object_read = true;
        }
        facts_add(facts, &record);
    }
    return facts;
}

static void write_record(FILE *log, const struct kernel *kernel, size_t arch)
{
    const struct usage *usage = &kernel->usage[arch];
    fprintf(log,
            "ptxas info    : Compiling entry function '%s' for '%s'\n"
            "ptxas info    : Function properties for %s\n"
            "    %d bytes stack frame, %d bytes spill stores, %d bytes spill loads\n"
            "ptxas info    : Used %d registers, used %d barriers",
            kernel->symbol, archs[arch], kernel->symbol, usage->spills, usage->spills,
            usage->spills, usage->registers, usage->smem != 0);
    if (usage->spills)
        fprintf(log, ", %d bytes cumulative stack size", usage->spills);
    if (usage->smem)
        fprintf(log, ", %d bytes smem", usage->smem);
    if (arch == 0)
        fprintf(log, ", %d bytes cmem[0]", parameter_bytes(kernel));
    fprintf(log, "\nptxas info    : Compile time = %d.%03d ms\n", usage->registers,
            kernel->family % 1000);
}

static void write_other_text(FILE *log, size_t bytes)
{
    for (long left = (long)bytes; left > 0;)
        left -= fprintf(log,
                        "src/host/plan.cpp:%ld:17: note: expected 'const Layout &', and the "
                        "candidate template was ignored\n",
                        left);
}

void world_write_log(const struct world *world, const char *path, size_t other_bytes)
{
    FILE *log = fopen(path, "w");
    if (!log)
        g_error("cannot write %s", path);
    for (size_t start = 0, end = 0; start < world->kernels->len; start = end) {
        const char *source = kernel_at(world, start)->source;
        while (end < world->kernels->len && strcmp(kernel_at(world, end)->source, source) == 0)
            end++;
        fprintf(log, "[%3zu%%] Building CUDA object CMakeFiles/torus.dir/%s.o\n",
                100 * end / world->kernels->len, source);
        for (size_t arch = 0; arch < G_N_ELEMENTS(archs); arch++) {
            fputs("ptxas info    : 0 bytes gmem\n", log);
            for (size_t i = start; i < end; i++)
                write_record(log, kernel_at(world, i), arch);
            write_other_text(log, other_bytes * (end - start));
        }
    }
    if (fclose(log) != 0)
        g_error("cannot write %s", path);
}

const char *world_symbol(const struct world *world, size_t kernel_index)
{
    return kernel_at(world, kernel_index)->symbol;
}
