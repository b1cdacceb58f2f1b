#include "lib/code/program.h"

#include "lib/code/flow.h"
#include "lib/code/operands.h"
#include "lib/code/roles.h"

#define INSTRUCTIONS_PER_BYTE 32 /* that all kernels together may reach, for a byte of the file */
#define MOST_INSTRUCTIONS_TO_ADDRESS 256

/* What the program knows of a routine, beside what its users see. */
struct progress {
    bool is_decoded;
    uint32_t unknown_count;
    GArray *calls; /* indexes of the instructions that call a known routine; NULL if none do */
    /* For the search from one kernel. */
    uint32_t visit;
    uint32_t calls_tried;
    uint32_t caller;
    uint32_t place; /* among the routines that the kernel reaches */
};

struct program {
    const struct code_module *module;
    GArray *routines; /* struct routine: those of each section in a row */
    struct progress *progress;
    uint32_t *routine_of_symbol;
    uint64_t budget;
    uint32_t visit;
    GArray *reached;
    struct kernel_code kernel;
};

static struct routine *routine_at(const struct program *program, uint32_t number)
{
    return &g_array_index(program->routines, struct routine, number);
}

static void add_routine(struct program *program, const struct code_symbol *symbol, uint64_t end)
{
    struct routine routine = {
        .symbol = symbol->name,
        .role = role_of_symbol(symbol),
        .section = symbol->section,
        .offset = (uint32_t)symbol->offset,
        .instruction_count = end > symbol->offset ? (end - symbol->offset) / INSTRUCTION_BYTES : 0,
    };
    program->routine_of_symbol[code_module_symbol_number(program->module, symbol)] =
        program->routines->len;
    g_array_append_val(program->routines, routine);
}

static void list_routines(struct program *program)
{
    const struct code_module *module = program->module;
    for (guint i = 0; i < module->symbols->len; i++) {
        const struct code_symbol *symbol = code_module_symbol(module, i);
        program->routine_of_symbol[i] = NO_INDEX;
        if (symbol->is_function && !symbol->section)
            add_routine(program, symbol, 0);
    }
    for (guint number = 0; number < module->sections->len; number++) {
        const struct code_section *section = code_module_section(module, number);
        for (uint32_t i = 0; section->use == SECTION_CODE && i < section->symbol_count; i++)
            add_routine(program, section->symbols[i],
                        i + 1 < section->symbol_count ? section->symbols[i + 1]->offset
                                                      : section->size);
    }
}

struct program *program_new(const struct code_module *module)
{
    if (!instruction_arch_is_known(module->arch))
        return NULL;
    struct program *program = g_new0(struct program, 1);
    program->module = module;
    program->routines = g_array_new(false, false, sizeof(struct routine));
    program->routine_of_symbol = g_new(uint32_t, module->symbols->len);
    program->budget = module->byte_count * INSTRUCTIONS_PER_BYTE;
    program->reached = g_array_new(false, false, sizeof(struct reached_routine));
    list_routines(program);
    program->progress = g_new0(struct progress, program->routines->len);
    return program;
}

static void forget(struct program *program, uint32_t number)
{
    routine_clear(routine_at(program, number));
    g_clear_pointer(&program->progress[number].calls, g_array_unref);
    program->progress[number] = (struct progress){0};
}

void program_free(struct program *program)
{
    if (!program)
        return;
    for (guint i = 0; i < program->routines->len; i++)
        forget(program, i);
    g_array_unref(program->routines);
    g_array_unref(program->reached);
    g_free(program->progress);
    g_free(program->routine_of_symbol);
    g_free(program);
}

static uint32_t routine_in(const struct program *program, uint32_t section, uint64_t offset)
{
    const struct code_symbol *symbol =
        code_section_symbol_before(code_module_section(program->module, section), offset);
    return symbol ? program->routine_of_symbol[code_module_symbol_number(program->module, symbol)]
                  : NO_INDEX;
}

static uint32_t routine_of_relocation(const struct program *program,
                                      const struct code_relocation *relocation)
{
    if (!relocation)
        return NO_INDEX;
    const struct code_symbol *symbol = code_module_symbol(program->module, relocation->symbol);
    return symbol->section
               ? routine_in(program, symbol->section, symbol->offset + relocation->addend)
               : program->routine_of_symbol[relocation->symbol];
}

/* The last load of a constant or of an immediate into the register before `index`, or NO_INDEX. */
static uint32_t find_load(const struct routine *routine, const char *bytes, uint32_t index,
                          unsigned target, bool of_constant)
{
    for (uint32_t i = index; i-- > 0 && index - i <= MOST_INSTRUCTIONS_TO_ADDRESS;) {
        struct encoding encoding = encoding_at(bytes, i);
        uint8_t kind = routine->instructions[i].kind;
        if (encoding_result(encoding) == target && kind != KIND_UNIFORM &&
            (of_constant ? kind == KIND_CONSTANT_LOAD : operands_is_immediate_move(encoding)))
            return i;
    }
    return NO_INDEX;
}

/* Linked code calls printf and the like through an address that it loads from a bank. */
static uint32_t find_callee_in_bank(const struct program *program, const struct routine *routine,
                                    const char *bytes, uint32_t call)
{
    const struct code_module *module = program->module;
    uint32_t load =
        find_load(routine, bytes, call, encoding_first_source(encoding_at(bytes, call)), true);
    struct constant_operand slot;
    if (load == NO_INDEX || !operands_find_constant(encoding_at(bytes, load), module->arch, &slot))
        return NO_INDEX;
    if (slot.index_register != NO_REGISTER) {
        uint32_t move = find_load(routine, bytes, load, slot.index_register, false);
        if (move == NO_INDEX)
            return NO_INDEX;
        slot.offset += encoding_immediate(encoding_at(bytes, move));
    }
    const struct code_section *bank = code_module_section(module, module->banks[slot.bank]);
    return routine_of_relocation(program,
                                 code_section_relocation_in(bank, slot.offset, ADDRESS_BYTES));
}

static uint32_t find_callee(const struct program *program, const struct routine *routine,
                            const char *bytes, uint32_t index)
{
    const struct instruction *call = &routine->instructions[index];
    const struct code_relocation *relocation = code_section_relocation_in(
        code_module_section(program->module, routine->section),
        routine->offset + (uint64_t)index * INSTRUCTION_BYTES, INSTRUCTION_BYTES);
    if (relocation)
        return routine_of_relocation(program, relocation);
    if (call->traits & TRAIT_INDIRECT)
        return find_callee_in_bank(program, routine, bytes, index);
    return routine_in(program, routine->section,
                      (uint32_t)(routine->offset + call->target * INSTRUCTION_BYTES));
}

static void settle_call(struct program *program, uint32_t number, const char *bytes, uint32_t index)
{
    const struct routine *routine = routine_at(program, number);
    struct instruction *call = &routine->instructions[index];
    call->target = find_callee(program, routine, bytes, index);
    if (call->target == NO_INDEX)
        return;
    call->traits &= ~TRAIT_INDIRECT;
    enum routine_role role = routine_at(program, call->target)->role;
    if (role == ROLE_SLOW_PATH || role == ROLE_ASSERT)
        call->traits |= TRAIT_COLD;
    GArray **calls = &program->progress[number].calls;
    if (!*calls)
        *calls = g_array_new(false, false, sizeof index);
    g_array_append_val(*calls, index);
}

static void decode(struct program *program, uint32_t number)
{
    struct routine *routine = routine_at(program, number);
    struct progress *progress = &program->progress[number];
    if (progress->is_decoded || routine->instruction_count == 0)
        return;
    progress->is_decoded = true;
    const char *bytes =
        code_module_section(program->module, routine->section)->bytes.at + routine->offset;
    routine->instructions = g_new(struct instruction, routine->instruction_count);
    routine->kinds = instructions_decode(bytes, routine->instruction_count, program->module->arch,
                                         routine->instructions);
    struct instruction *instructions = routine->instructions;
    for (uint32_t i = 0, count = routine->instruction_count; i < count; i++) {
        struct instruction *instruction = &instructions[i];
        if (instruction->kind != KIND_UNKNOWN && instruction->kind < KIND_BRANCH)
            continue;
        progress->unknown_count += instruction->kind == KIND_UNKNOWN;
        instruction_settle_branch(instruction, routine->instruction_count);
        if (instruction->kind == KIND_CALL)
            settle_call(program, number, bytes, i);
    }
    flow_analyze(routine, bytes);
}

static const struct instruction *call_at(const struct program *program, uint32_t number,
                                         uint32_t call)
{
    const GArray *calls = program->progress[number].calls;
    return calls && call < calls->len
               ? &routine_at(program, number)->instructions[g_array_index(calls, uint32_t, call)]
               : NULL;
}

static uint32_t enter(struct program *program, uint32_t number, uint32_t caller)
{
    decode(program, number);
    struct progress *progress = &program->progress[number];
    progress->visit = program->visit;
    progress->calls_tried = 0;
    progress->caller = caller;
    program->budget -= MIN(program->budget, routine_at(program, number)->instruction_count + 1);
    program->kernel.unknown_count += progress->unknown_count;
    return number;
}

/* Appends the routines that are not yet reached, each after its callees. */
static void reach_from(struct program *program, uint32_t root)
{
    if (program->progress[root].visit == program->visit)
        return;
    for (uint32_t number = enter(program, root, NO_INDEX); number != NO_INDEX;) {
        const struct instruction *call =
            call_at(program, number, program->progress[number].calls_tried++);
        if (!call) {
            struct reached_routine reached = {routine_at(program, number), .is_cold = true};
            g_array_append_val(program->reached, reached);
            number = program->progress[number].caller;
        } else if (program->progress[call->target].visit != program->visit) {
            number = enter(program, call->target, number);
        }
    }
}

static uint32_t number_of(const struct program *program, const struct routine *routine)
{
    return (uint32_t)(routine - routine_at(program, 0));
}

static void reverse_reached(struct program *program)
{
    struct reached_routine *all = (void *)program->reached->data;
    for (guint left = 0, right = program->reached->len - 1; left < right; left++, right--) {
        struct reached_routine swapped = all[left];
        all[left] = all[right];
        all[right] = swapped;
    }
}

static void pass_on_heat(struct program *program)
{
    struct reached_routine *all = (void *)program->reached->data;
    for (guint i = 0; i < program->reached->len; i++)
        program->progress[number_of(program, all[i].routine)].place = i;
    all[0].is_cold = false;
    for (guint i = 0; i < program->reached->len; i++) {
        uint32_t number = number_of(program, all[i].routine);
        const struct instruction *call;
        for (uint32_t n = 0; !all[i].is_cold && (call = call_at(program, number, n)); n++) {
            uint32_t place = program->progress[call->target].place;
            if (place <= i || call->traits & TRAIT_COLD)
                continue;
            all[place].is_cold = false;
            all[place].depth = MIN(MAX(all[place].depth, all[i].depth + call->depth), UINT8_MAX);
        }
    }
}

/* No other kernel needs what is in a kernel's own section. */
static void forget_last_kernel(struct program *program)
{
    const struct reached_routine *all = (void *)program->reached->data;
    for (guint i = 0; i < program->reached->len; i++)
        if (all[i].routine->section == all[0].routine->section)
            forget(program, number_of(program, all[i].routine));
    g_array_set_size(program->reached, 0);
}

const struct kernel_code *program_kernel(struct program *program, uint32_t section)
{
    forget_last_kernel(program);
    uint32_t kernel = routine_in(program, section, 0);
    if (kernel == NO_INDEX || program->budget == 0)
        return NULL;
    program->visit++;
    program->kernel =
        (struct kernel_code){program->module->arch, .routines = routine_at(program, 0)};
    reach_from(program, kernel);
    reverse_reached(program);
    /* The rest of its section is called through pointers, if at all. */
    for (uint32_t i = kernel + 1;
         i < program->routines->len && routine_at(program, i)->section == section; i++)
        reach_from(program, i);
    pass_on_heat(program);
    program->kernel.reached = (void *)program->reached->data;
    program->kernel.reached_count = program->reached->len;
    return &program->kernel;
}
