#include "lib/input/binary/cubin_origin.h"

#include "lib/base/limits.h"
#include "lib/code/opcodes.h"

#define FIRST_HEADER_TOOLKIT 50 /* 5.0 */
#define LAST_HEADER_TOOLKIT 129
#define ENOUGH_ARITHMETIC 64
#define ENOUGH_INSTRUCTIONS 256
#define CLEAR_MAJORITY 3 /* to one */

bool cubin_find_in_tool_note(const struct elf_file *file, const char *text, struct span *after)
{
    const struct elf_section *note = elf_file_find(file, ".note.nv.tkinfo");
    if (!note || span_empty(note->contents))
        return false;
    *after = note->contents;
    return span_take_past(after, text);
}

const char *cubin_toolkit(const struct elf_file *file, struct facts *facts)
{
    struct span rest;
    if (cubin_find_in_tool_note(file, ", V", &rest)) {
        const char *version = rest.at;
        while (span_at_digit(rest) || span_starts(rest, "."))
            rest.at++;
        bool is_version = rest.at > version && rest.at - version < LIMIT_LABEL_BYTES;
        return is_version ? facts_text(facts, version, rest.at - version) : NULL;
    }
    unsigned number = file->header.e_version;
    if (file->header.e_ident[EI_ABIVERSION] > LAST_OLD_ABI || number < FIRST_HEADER_TOOLKIT ||
        number > LAST_HEADER_TOOLKIT)
        return NULL;
    g_autofree char *version = g_strdup_printf("%u.%u", number / 10, number % 10);
    return facts_text(facts, version, -1);
}

/* The note of a linked cubin holds the options of every object, so it cannot tell a kernel's. */
static int32_t max_registers(const struct elf_file *file, bool is_linked)
{
    struct span rest;
    int32_t count = UNKNOWN;
    if (!cubin_find_in_tool_note(file, "ptxas", &rest))
        return UNKNOWN;
    if (!span_take_past(&rest, "-maxrregcount "))
        return 0;
    return !is_linked && span_take_number(&rest, &count) ? count : UNKNOWN;
}

struct code_summary cubin_flags(const struct elf_file *file)
{
    struct code_summary summary = code_summary_blank(0);
    struct span rest;
    bool is_linked = cubin_find_in_tool_note(file, "nvlink", &rest);
    if (is_linked || file->header.e_type == ET_REL)
        summary.flags[COMPILED_RELOCATABLE] = FLAG_ON;
    else if (cubin_find_in_tool_note(file, "ptxas", &rest))
        summary.flags[COMPILED_RELOCATABLE] = FLAG_OFF;
    /* Only -G tells a debugger where registers are. -lineinfo has other sections. */
    summary.flags[COMPILED_DEBUG] =
        elf_file_find(file, ".nv_debug_info_reg_sass") ? FLAG_ON : FLAG_OFF;
    summary.max_registers = max_registers(file, is_linked);
    return summary;
}

/* Exact roots mix both kinds, so only a clear majority counts. */
enum flag_state kernel_fast_math(const struct routine *kernel)
{
    int64_t flushing = 0, exact = 0, reciprocals = 0;
    if (!(kernel->kinds & KIND_BIT(KIND_FP32)))
        return FLAG_UNKNOWN;
    for (uint32_t i = 0; i < kernel->instruction_count && flushing + exact < ENOUGH_ARITHMETIC;
         i++) {
        const struct instruction *each = &kernel->instructions[i];
        unsigned operation = each->opcode % OPERATION_COUNT;
        reciprocals += (each->traits & TRAIT_RECIPROCAL) != 0;
        if (operation != OPERATION_FMUL && operation != OPERATION_FADD &&
            operation != OPERATION_FFMA)
            continue;
        if (each->traits & TRAIT_FLUSHES_TO_ZERO)
            flushing++;
        else
            exact++;
    }
    /* An FP64 division tests its result with an FFMA that never flushes. */
    if (kernel->kinds & KIND_BIT(KIND_FP64))
        exact = MAX(exact - reciprocals, 0);
    if (flushing > exact * CLEAR_MAJORITY)
        return FLAG_ON;
    return exact > flushing * CLEAR_MAJORITY ? FLAG_OFF : FLAG_UNKNOWN;
}

bool cubin_lacks_fast_math(const struct elf_file *file, const struct code_module *module)
{
    struct span rest;
    if (cubin_find_in_tool_note(file, "nvlink", &rest))
        return false;
    int64_t counts[FLAG_ON + 1] = {0};
    for (guint i = 0; i < module->sections->len; i++) {
        const struct code_section *section = code_module_section(module, i);
        if (section->use != SECTION_CODE || !section->symbol_count ||
            !section->symbols[0]->is_kernel)
            continue;
        uint64_t bytes = section->symbol_count > 1 ? section->symbols[1]->offset : section->size;
        struct instruction instructions[ENOUGH_INSTRUCTIONS];
        struct routine start = {.instructions = instructions,
                                .instruction_count =
                                    MIN(bytes / INSTRUCTION_BYTES, ENOUGH_INSTRUCTIONS)};
        start.kinds = instructions_decode(section->bytes.at, start.instruction_count, module->arch,
                                          instructions);
        counts[kernel_fast_math(&start)]++;
    }
    return counts[FLAG_OFF] > 0 && counts[FLAG_OFF] >= counts[FLAG_ON];
}
