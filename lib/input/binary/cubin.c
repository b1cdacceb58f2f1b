#include "lib/input/binary/cubin.h"

#include "lib/base/error.h"
#include "lib/base/limits.h"
#include "lib/input/binary/cubin_code.h"
#include "lib/input/binary/cubin_function.h"
#include "lib/input/binary/cubin_origin.h"
#include "lib/input/binary/line_uses.h"

#define OLD_ABI_ARCH_SPECIFIC 0x800
/* Routines such as division, which ptxas adds by itself and leaves out of its report. */
#define BUILT_IN_PREFIX "__cuda_"

char *cubin_arch(const struct elf_file *file)
{
    int number = cubin_arch_number(file);
    g_autofree char *option = g_strdup_printf("-arch sm_%d", number);
    const char *suffix = "";
    struct span rest;
    if (file->header.e_ident[EI_ABIVERSION] <= LAST_OLD_ABI)
        suffix = file->header.e_flags & OLD_ABI_ARCH_SPECIFIC ? "a" : "";
    else if (cubin_find_in_tool_note(file, option, &rest))
        suffix = span_starts(rest, "a") ? "a" : span_starts(rest, "f") ? "f" : "";
    return g_strdup_printf("sm_%d%s", number, suffix);
}

int32_t cubin_reserved_smem(const char *arch)
{
    return arch_number(arch) >= 90 ? 1024 : 0;
}

static int32_t as_bytes(uint64_t number)
{
    return (int32_t)MIN(number, INT32_MAX);
}

static int64_t sum_spills(const struct cubin_function *function, bool stores, bool shared)
{
    int64_t bytes = 0;
    for (guint i = 0; function->spills && i < function->spills->len; i++) {
        const struct spill *spill = &g_array_index(function->spills, struct spill, i);
        bytes += spill->is_store == stores && spill->is_shared == shared ? spill->bytes : 0;
    }
    return bytes;
}

/* ptxas counts all of a callee's spills as the callee's, and then takes all that went to shared
 * memory, whoever's they were, off the kernel's count. That can leave it negative. */
static int32_t spill_bytes(const struct cubin_function *function, const struct cubin_function *end,
                           bool stores)
{
    if (!function->spills_known)
        return UNKNOWN;
    int64_t bytes = sum_spills(function, stores, false);
    if (!function->is_kernel)
        bytes += sum_spills(function, stores, true);
    for (const struct cubin_function *copy = function + 1;
         function->is_kernel && copy < end && copy->is_copy; copy++)
        bytes -= sum_spills(copy, stores, true);
    return (int32_t)CLAMP(bytes, -INT32_MAX, INT32_MAX);
}

static struct record blank(enum record_kind kind, const char *arch)
{
    struct record record = record_blank(kind);
    record.arch = arch;
    record.tool = TOOL_BINARY;
    return record;
}

static void describe_kernel(struct record *kernel, const struct cubin_function *function)
{
    kernel->object_read = true;
    kernel->metrics[METRIC_REGISTERS] = function->registers;
    kernel->metrics[METRIC_CUMULATIVE_STACK] = function->stack_bytes;
    kernel->metrics[METRIC_BARRIERS] = function->barriers;
    kernel->metrics[METRIC_MAX_THREADS] = function->max_threads;
    kernel->metrics[METRIC_CODE_SIZE] = as_bytes(span_length(function->code));
    kernel->metrics[METRIC_SMEM] = kernel->metrics[METRIC_LMEM] = 0;
}

/* `kernels` gets, at the number of each kernel's section, its index in `facts` plus 1. */
static bool add_functions(const struct elf_file *file, const GArray *functions, const char *arch,
                          struct facts *facts, size_t *kernels, GError **error)
{
    g_autoptr(line_table_t) table = line_table_read(file);
    g_autoptr(cubin_code_t) code = cubin_code_new(file);
    const struct cubin_function *all = (const void *)functions->data;
    for (guint i = 0; i < functions->len; i++) {
        const struct cubin_function *function = &all[i];
        if (!function->is_kernel && g_str_has_prefix(function->symbol, BUILT_IN_PREFIX))
            continue;
        if (!*function->symbol || (function->is_kernel && function->registers == UNKNOWN))
            return fail(error, ERROR_INVALID, "a cubin's function has no name or no registers");
        struct record record = blank(function->is_kernel ? RECORD_KERNEL : RECORD_FUNCTION, arch);
        if (facts_count(facts, record.kind) >= LIMIT_RECORDS)
            return fail(error, ERROR_TOO_LARGE, "it has over %d functions", LIMIT_RECORDS);
        record.symbol = facts_text(facts, function->symbol, -1);
        record.lines = function_source_lines(table, function, cubin_arch_number(file), facts);
        record.metrics[METRIC_STACK_FRAME] = function->frame_bytes;
        record.metrics[METRIC_SPILL_STORES] = spill_bytes(function, all + functions->len, true);
        record.metrics[METRIC_SPILL_LOADS] = spill_bytes(function, all + functions->len, false);
        if (function->is_kernel) {
            describe_kernel(&record, function);
            record.code = cubin_code_pack(code, function, facts);
            kernels[function->section] = facts_count(facts, RECORD_KERNEL) + 1;
        }
        facts_add(facts, &record);
    }
    return true;
}

/* A kernel's sections of memory point to the section of its code. The others are the module's. */
static void add_memory(const struct elf_file *file, const char *arch, struct facts *facts,
                       const size_t *kernels)
{
    int32_t reserved = file->header.e_type == ET_REL ? 0 : cubin_reserved_smem(arch);
    struct record module = blank(RECORD_MODULE, arch);
    struct record_detail detail = record_detail_blank();
    detail.gmem_bytes = 0;
    for (guint i = 0; i < file->sections->len; i++) {
        const struct elf_section *section = elf_file_section(file, i);
        size_t place =
            section->header.sh_info < file->sections->len ? kernels[section->header.sh_info] : 0;
        struct record *kernel = place ? facts_at(facts, RECORD_KERNEL, place - 1) : NULL;
        struct span name = span_of(section->name);
        int32_t bytes = as_bytes(section->header.sh_size), bank;
        if (kernel && span_starts(name, ".nv.shared."))
            kernel->metrics[METRIC_SMEM] = bytes >= reserved ? bytes - reserved : bytes;
        else if (kernel && span_starts(name, ".nv.local."))
            kernel->metrics[METRIC_LMEM] = bytes;
        else if (span_is(name, ".nv.global") || span_is(name, ".nv.global.init"))
            detail.gmem_bytes += (int64_t)MIN(section->header.sh_size, UINT64_C(1) << 40);
        else if (span_take(&name, ".nv.constant") && span_take_number(&name, &bank) &&
                 (kernel || span_empty(name)))
            cmem_set(kernel ? &kernel->cmem : &module.cmem, bank, bytes);
    }
    module.detail = facts_detail(facts, &detail);
    facts_add(facts, &module);
}

bool cubin_read(const struct elf_file *file, const char *arch, struct facts *facts, GError **error)
{
    g_autoptr(GArray) functions = cubin_functions(file, error);
    g_autofree size_t *kernels = g_new0(size_t, file->sections->len);
    arch = facts_label(facts, arch);
    if (!functions || !add_functions(file, functions, arch, facts, kernels, error))
        return false;
    add_memory(file, arch, facts, kernels);
    if (!facts->toolkit)
        facts->toolkit = cubin_toolkit(file, facts);
    return true;
}
