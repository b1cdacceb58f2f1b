#include "lib/code/bank_reads.h"

#include "lib/code/index_check.h"
#include "lib/code/operands.h"

/* An indexed read gets its variable's offset in one of two ways: as its displacement, or as a term
 * of the sum in its index register. So the search follows sums through the registers, in the order
 * of the instructions. What it finds is then checked over all ways through the code. */

#define LONGEST_STEP 64 /* of an unrolled loop, whose variable may be shorter */
#define MOST_CHOICES 2  /* of the variable, as in `(flag ? a : b)[i]` */

/* A number in the code, or in its own constants, that is the offset of a variable. */
struct base {
    uint8_t *bytes; /* NULL if there is none */
    uint32_t offset;
    uint32_t instruction;
};

struct register_value {
    struct base bases[MOST_CHOICES];
    struct base number; /* all that it holds, if that is an immediate */
    bool walks_first;   /* it has read the variable at offset 0, which needs no base */
};

struct read_search {
    const struct code_module *module;
    const struct code_section *section;
    const struct code_section *variables;
    struct bank_reads *found;
    struct register_value *registers; /* NULL until the first indexed read */
    uint32_t followed;                /* instructions that `registers` reflects */
    uint8_t *roles;                   /* enum index_role, for each instruction */
    bool reads_variables_by_index;
    int64_t unexplained_calls;
};

void bank_reads_init(struct bank_reads *found)
{
    *found = (struct bank_reads){g_array_new(false, false, sizeof(struct bank_read)),
                                 g_byte_array_new(), g_byte_array_new()};
}

void bank_reads_clear(struct bank_reads *found)
{
    g_array_unref(found->reads);
    g_byte_array_unref(found->code);
    g_byte_array_unref(found->constants);
}

static void add_read(const struct read_search *search, uint32_t bank, uint32_t offset)
{
    struct bank_read read = {search->module->banks[bank], offset};
    if (read.bank)
        g_array_append_val(search->found->reads, read);
}

static bool starts_variable(const struct code_section *bank, uint32_t offset)
{
    const struct code_symbol *variable = code_section_variable_at(bank, offset);
    return variable && variable->offset == offset;
}

static struct base immediate_of(const struct read_search *search, uint32_t index)
{
    struct encoding encoding = encoding_at(search->section->bytes.at, index);
    unsigned byte = operands_immediate_byte(encoding);
    return (struct base){search->found->code->data + (size_t)index * INSTRUCTION_BYTES + byte,
                         bit_field(encoding.low, 8 * (int)byte, 32), index};
}

static struct base own_constant_at(const struct read_search *search, uint32_t index,
                                   uint32_t offset)
{
    struct span bytes = code_module_section(search->module, search->section->constants)->bytes;
    uint32_t number;
    if (offset + sizeof number > span_length(bytes))
        return (struct base){0};
    memcpy(&number, bytes.at + offset, sizeof number);
    return (struct base){search->found->constants->data + offset, GUINT32_FROM_LE(number), index};
}

static struct base own_constant_of(const struct read_search *search, uint32_t index)
{
    struct encoding encoding = encoding_at(search->section->bytes.at, index);
    struct constant_operand operand;
    bool is_own =
        search->section->constants &&
        operands_find_constant(encoding, search->module->arch, &operand) &&
        operand.index_register == NO_REGISTER &&
        operand.bank == code_module_section(search->module, search->section->constants)->bank;
    return is_own ? own_constant_at(search, index, operand.offset) : (struct base){0};
}

/* Of two offsets in one sum, the smaller is a step within the other's variable. */
static void add_term(struct register_value *sum, const struct register_value *term, bool chooses)
{
    if (!term->bases[0].bytes)
        return;
    if (chooses && sum->bases[0].bytes)
        sum->bases[1] = term->bases[0];
    else if (term->bases[0].offset > sum->bases[0].offset)
        memcpy(sum->bases, term->bases, sizeof sum->bases);
}

static struct base number_of(const struct read_search *search, uint32_t index,
                             const struct sum_operands *sum)
{
    if (sum->adds_constant)
        return own_constant_of(search, index);
    return sum->adds_immediate ? immediate_of(search, index) : (struct base){0};
}

static bool is_base(const struct read_search *search, struct base number)
{
    return number.offset > 0 && starts_variable(search->variables, number.offset);
}

/* Whether the number moves a pointer on within its variable. */
static bool is_step_from(const struct read_search *search, const struct register_value *pointer,
                         struct base number)
{
    if (!pointer->bases[0].bytes && !pointer->walks_first)
        return false;
    const struct code_symbol *variable =
        code_section_variable_at(search->variables, pointer->bases[0].offset);
    return variable && MIN(number.offset, -number.offset) <= MAX(variable->size, LONGEST_STEP);
}

static void follow(struct read_search *search, uint32_t index, const struct opcode *opcodes)
{
    struct encoding encoding = encoding_at(search->section->bytes.at, index);
    const struct opcode *opcode = &opcodes[encoding_operation(encoding)];
    struct sum_operands sum = operands_of_sum(encoding, opcode, search->module->arch);
    if (sum.result == NO_REGISTER)
        return;
    struct register_value *old = &search->registers[sum.result], value = {0};
    struct base number = number_of(search, index, &sum);
    bool is_step = !sum.chooses && is_step_from(search, &search->registers[sum.terms[0]], number);
    value.walks_first = search->registers[sum.terms[0]].walks_first;
    if (number.bytes)
        search->roles[index] = !number.offset ? INDEX_ADDS_ZERO
                               : is_step      ? INDEX_ADDS_STEP
                                              : INDEX_ADDS_OTHER;
    if (!is_step && is_base(search, number))
        value.bases[0] = number;
    for (size_t i = 0; i < G_N_ELEMENTS(sum.terms); i++)
        add_term(&value, &search->registers[sum.terms[i]], sum.chooses);
    if (operands_is_immediate_move(encoding)) {
        value.number = number;
        if (encoding_guard(encoding) != ALWAYS)
            add_term(&value, old, true);
    }
    *old = value;
}

static void follow_up_to(struct read_search *search, uint32_t index)
{
    if (!search->registers) {
        search->registers = g_new0(struct register_value, REGISTER_COUNT + 1);
        search->roles = g_new0(uint8_t, search->found->code->len / INSTRUCTION_BYTES);
    }
    const struct opcode *opcodes = opcodes_of(search->module->arch);
    while (search->followed < index)
        follow(search, search->followed++, opcodes);
}

static void blank_offset(const struct read_search *search, uint32_t index,
                         const struct constant_operand *operand)
{
    uint64_t low = encoding_at(search->section->bytes.at, index).low & ~operand->offset_mask;
    low = GUINT64_TO_LE(low);
    memcpy(search->found->code->data + (size_t)index * INSTRUCTION_BYTES, &low, sizeof low);
}

static void take_base(const struct read_search *search, uint32_t bank, struct base base)
{
    memset(base.bytes, 0, sizeof base.offset);
    add_read(search, bank, base.offset);
}

static const struct code_relocation *address_at(const struct code_section *bank, uint32_t offset)
{
    return code_section_relocation_in(bank, offset - offset % ADDRESS_BYTES, 1);
}

static void read_variable_by_index(struct read_search *search, uint32_t index,
                                   const struct constant_operand *operand,
                                   struct register_value *value)
{
    uint32_t start = value->bases[0].bytes ? value->bases[0].offset : operand->offset;
    const struct code_symbol *variable = code_section_variable_at(search->variables, start);
    if (!variable) {
        add_read(search, BANK_VARIABLES, WHOLE_BANK);
        return;
    }
    search->reads_variables_by_index = true;
    bool *is_in_doubt = &search->found->may_read_any_variable;
    if (value->bases[0].bytes) {
        for (size_t i = 0; i < MOST_CHOICES && value->bases[i].bytes; i++) {
            take_base(search, BANK_VARIABLES, value->bases[i]);
            search->roles[value->bases[i].instruction] = INDEX_ADDS_BASE;
        }
        search->roles[index] = INDEX_READS_BY_BASE;
        *is_in_doubt |=
            (int16_t)operand->offset >= (int64_t)variable->size ||
            (operand->offset > INT16_MAX && starts_variable(search->variables, operand->offset));
    } else {
        blank_offset(search, index, operand);
        add_read(search, BANK_VARIABLES, start);
        search->roles[index] =
            variable->offset ? INDEX_READS_BY_DISPLACEMENT : INDEX_READS_FIRST_VARIABLE;
        /* `b[i - 1]` has a displacement in the variable before. */
        *is_in_doubt |= start != variable->offset && (variable->offset || !value->walks_first);
        value->walks_first |= start == 0;
    }
    *is_in_doubt |= variable->size <= operand->bytes;
}

static void read_by_index(struct read_search *search, uint32_t index,
                          const struct constant_operand *operand, const struct code_section *bank)
{
    follow_up_to(search, index);
    struct register_value *value = &search->registers[operand->index_register];
    const struct code_relocation *address =
        value->number.bytes && operand->offset == 0 ? address_at(bank, value->number.offset) : NULL;
    if (bank == search->variables) {
        read_variable_by_index(search, index, operand, value);
    } else if (address) {
        take_base(search, operand->bank, value->number);
        search->unexplained_calls -= !code_module_symbol(search->module, address->symbol)->section;
    } else {
        add_read(search, operand->bank, WHOLE_BANK);
    }
}

static void read_directly(const struct read_search *search, uint32_t index,
                          const struct constant_operand *operand, const struct code_section *bank)
{
    if (code_section_variable_at(bank, operand->offset) || address_at(bank, operand->offset))
        blank_offset(search, index, operand);
    /* A wide load may take in several variables. */
    for (uint32_t byte = 0; byte < operand->bytes; byte++)
        if (byte % 4 == 0 || starts_variable(bank, operand->offset + byte))
            add_read(search, operand->bank, operand->offset + byte);
}

/* The driver puts the generic address of the variables among a kernel's parameters. */
static uint32_t address_of_variables(int arch)
{
    return arch < 90 ? 0x50 : arch < 100 ? 0xd0 : 0x120;
}

static bool is_call(struct encoding encoding)
{
    unsigned operation = encoding_operation(encoding);
    return operation == OPERATION_CALL_ABSOLUTE || operation == OPERATION_CALL_RELATIVE;
}

static void examine(struct read_search *search, uint32_t index)
{
    const struct code_module *module = search->module;
    struct encoding encoding = encoding_at(search->section->bytes.at, index);
    unsigned number = encoding_bank(encoding);
    if (is_call(encoding))
        search->unexplained_calls += encoding_form(encoding) != FORM_IMMEDIATE;
    bool may_be_pointer = number == BANK_PARAMETERS && module->banks[BANK_VARIABLES] &&
                          bit_field(encoding.low, 38, 16) == address_of_variables(module->arch);
    struct constant_operand operand;
    if ((!module->banks[number] && !may_be_pointer) || module->is_relocatable ||
        !operands_find_constant(encoding, module->arch, &operand))
        return;
    const struct code_section *bank = code_module_section(module, module->banks[number]);
    if (may_be_pointer)
        add_read(search, BANK_VARIABLES, WHOLE_BANK);
    else if (operand.index_register == NO_REGISTER)
        read_directly(search, index, &operand, bank);
    else
        read_by_index(search, index, &operand, bank);
}

static void copy_bytes(GByteArray *copy, struct span bytes)
{
    g_byte_array_set_size(copy, 0);
    if (!span_empty(bytes))
        g_byte_array_append(copy, (const guint8 *)bytes.at, span_length(bytes));
}

void bank_reads_find(const struct code_module *module, uint32_t section, struct bank_reads *found)
{
    struct read_search search = {module, code_module_section(module, section),
                                 code_module_section(module, module->banks[BANK_VARIABLES]), found};
    g_array_set_size(found->reads, 0);
    found->may_read_any_variable = false;
    copy_bytes(found->code, search.section->bytes);
    copy_bytes(found->constants, code_module_section(module, search.section->constants)->bytes);
    if (!instruction_arch_is_known(module->arch)) {
        for (uint32_t bank = 0; bank < BANK_COUNT; bank++)
            add_read(&search, bank, WHOLE_BANK);
        found->calls_through_pointers = true;
        return;
    }
    uint32_t count = found->code->len / INSTRUCTION_BYTES;
    uint32_t banks = module->banks[BANK_VARIABLES] ? 1U << BANK_PARAMETERS : 0;
    for (uint32_t bank = 0; bank < BANK_COUNT; bank++)
        banks |= (uint32_t)(module->banks[bank] != 0) << bank;
    const char *bytes = search.section->bytes.at;
    for (uint32_t i = 0; i < count; i++) {
        struct encoding encoding = encoding_at(bytes, i);
        if (banks >> encoding_bank(encoding) & 1 || is_call(encoding))
            examine(&search, i);
    }
    if (search.reads_variables_by_index && !found->may_read_any_variable) {
        follow_up_to(&search, count);
        found->may_read_any_variable = !index_roles_hold(module, search.section, search.roles);
    }
    found->calls_through_pointers = search.unexplained_calls > 0;
    g_free(search.registers);
    g_free(search.roles);
}
