#include "lib/input/binary/cubin_code.h"

#include "lib/code/fingerprint.h"
#include "lib/code/program.h"
#include "lib/code/summary.h"
#include "lib/input/binary/cubin_module.h"
#include "lib/input/binary/cubin_origin.h"

struct cubin_code {
    const struct elf_file *file;
    struct code_module *module;
    struct fingerprinter *fingerprinter;
    struct program *program; /* NULL if the architecture is unknown */
    struct code_summary flags;
    bool has_asked_of_fast_math, lacks_fast_math;
};

struct cubin_code *cubin_code_new(const struct elf_file *file)
{
    struct cubin_code *code = g_new0(struct cubin_code, 1);
    code->file = file;
    code->module = cubin_module_read(file);
    if (!code->module)
        return code;
    code->fingerprinter = fingerprinter_new(code->module);
    code->program = program_new(code->module);
    code->flags = cubin_flags(file);
    return code;
}

void cubin_code_free(struct cubin_code *code)
{
    if (!code)
        return;
    program_free(code->program);
    fingerprinter_free(code->fingerprinter);
    code_module_free(code->module);
    g_free(code);
}

static enum flag_state find_fast_math(struct cubin_code *code, const struct routine *kernel)
{
    enum flag_state state = kernel_fast_math(kernel);
    if (state != FLAG_ON)
        return state;
    if (!code->has_asked_of_fast_math)
        code->lacks_fast_math = cubin_lacks_fast_math(code->file, code->module);
    code->has_asked_of_fast_math = true;
    return code->lacks_fast_math ? FLAG_UNKNOWN : FLAG_ON;
}

const struct packed_code *cubin_code_pack(struct cubin_code *code,
                                          const struct cubin_function *kernel, struct facts *facts)
{
    struct code_summary summary = code->flags;
    summary.flags[COMPILED_STATIC] = kernel->is_static ? FLAG_ON : FLAG_OFF;
    if (!code->module ||
        !fingerprint_kernel(code->fingerprinter, kernel->section, &summary.fingerprint))
        return NULL;
    if (fingerprint_lacks_definitions(code->fingerprinter))
        summary.flags[COMPILED_INCOMPLETE] = FLAG_ON;
    const struct kernel_code *decoded =
        code->program ? program_kernel(code->program, kernel->section) : NULL;
    if (decoded) {
        code_summarize(decoded, &summary);
        summary.flags[COMPILED_FAST_MATH] = find_fast_math(code, decoded->reached[0].routine);
    }
    return code_pack(facts, &summary);
}
