#include "lib/code/index_check.h"

#include "lib/code/operands.h"

#define MOST_PASSES 8

/* What may be true of a register, by some way through the code. */
enum possibility {
    LACKS_BASE = 1 << 0,
    HAS_OTHER_NUMBER = 1 << 1, /* such as a place in the middle of a variable */
    HAS_UNSEEN_TERM = 1 << 2,  /* one that was loaded or passed in, and so may be a base */
    IS_NEGATED = 1 << 3,       /* in part, so that it may lead to below its base */
};

#define STATE_BYTES (REGISTER_COUNT + 1)

struct index_check {
    const struct code_module *module;
    const char *bytes;
    const uint8_t *roles;
    uint32_t count;
    struct instruction *instructions;
    uint8_t **states; /* at each target of a branch, and NULL elsewhere */
    uint8_t state[STATE_BYTES];
    bool needs_another_pass;
};

static bool merge(uint8_t *into, const uint8_t *from)
{
    uint8_t gained = 0;
    for (size_t i = 0; i < STATE_BYTES; i++) {
        gained |= from[i] & ~into[i];
        into[i] |= from[i];
    }
    return gained != 0;
}

static void reset(struct index_check *check, uint8_t possibilities)
{
    memset(check->state, possibilities, STATE_BYTES);
    check->state[NO_REGISTER] = LACKS_BASE;
}

static uint8_t result_of(const uint8_t *state, const struct sum_operands *sum, uint8_t role)
{
    bool has_number = role >= INDEX_ADDS_ZERO && role <= INDEX_ADDS_OTHER;
    bool is_followed = has_number || sum->is_sum || sum->scaled != NO_REGISTER;
    uint8_t any = state[sum->scaled] & IS_NEGATED, all = role == INDEX_ADDS_BASE ? 0 : LACKS_BASE;
    for (size_t i = 0; i < G_N_ELEMENTS(sum->terms); i++) {
        any |= state[sum->terms[i]] & ~LACKS_BASE;
        all &= state[sum->terms[i]];
    }
    if (sum->chooses)
        all = LACKS_BASE &
              (state[sum->terms[0]] | (role == INDEX_ADDS_BASE ? 0 : state[sum->terms[1]]));
    return any | all | (role == INDEX_ADDS_OTHER ? HAS_OTHER_NUMBER : 0) |
           (sum->negates ? IS_NEGATED : 0) |
           (!is_followed || (sum->adds_constant && !has_number) ? HAS_UNSEEN_TERM : 0);
}

static bool read_holds(const struct index_check *check, struct encoding encoding, uint8_t role)
{
    struct constant_operand operand;
    if (role < INDEX_READS_BY_BASE ||
        !operands_find_constant(encoding, check->module->arch, &operand))
        return true;
    uint8_t doubts = HAS_OTHER_NUMBER | IS_NEGATED |
                     (role == INDEX_READS_BY_BASE          ? LACKS_BASE
                      : role == INDEX_READS_FIRST_VARIABLE ? HAS_UNSEEN_TERM
                                                           : 0);
    return !(check->state[operand.index_register] & doubts);
}

static void follow_control(struct index_check *check, uint32_t index)
{
    const struct instruction *instruction = &check->instructions[index];
    uint8_t *target = instruction->kind == KIND_BRANCH ? check->states[instruction->target] : NULL;
    if (target && merge(target, check->state))
        check->needs_another_pass |= instruction->target <= index;
    if (instruction->kind == KIND_CALL || instruction->traits & TRAIT_LISTED_AS_CALL) {
        /* The callee may return a base in any register that held none. */
        for (size_t i = 0; i < REGISTER_COUNT; i++)
            check->state[i] |= HAS_UNSEEN_TERM;
        return;
    }
    /* What no branch leads to is another function. */
    if (!(instruction->traits & (TRAIT_GUARDED | TRAIT_DIVERGENT | TRAIT_CONVERGENT)))
        reset(check, check->states[index + 1] ? 0 : LACKS_BASE | HAS_OTHER_NUMBER);
}

static bool pass_holds(struct index_check *check)
{
    const struct opcode *opcodes = opcodes_of(check->module->arch);
    check->needs_another_pass = false;
    reset(check, LACKS_BASE | HAS_UNSEEN_TERM);
    for (uint32_t i = 0; i < check->count; i++) {
        struct encoding encoding = encoding_at(check->bytes, i);
        if (check->states[i])
            merge(check->state, check->states[i]);
        if (!read_holds(check, encoding, check->roles[i]))
            return false;
        struct sum_operands sum =
            operands_of_sum(encoding, &opcodes[encoding_operation(encoding)], check->module->arch);
        if (check->instructions[i].kind >= KIND_BRANCH)
            follow_control(check, i);
        else if (sum.result != NO_REGISTER)
            check->state[sum.result] =
                result_of(check->state, &sum, check->roles[i]) |
                (encoding_guard(encoding) == ALWAYS ? 0 : check->state[sum.result]);
    }
    return true;
}

/* False if the target of a branch is not known. */
static bool find_targets(struct index_check *check)
{
    instructions_decode(check->bytes, check->count, check->module->arch, check->instructions);
    for (uint32_t i = 0; i < check->count; i++) {
        struct instruction *instruction = &check->instructions[i];
        if (instruction->kind >= KIND_BRANCH)
            instruction_settle_branch(instruction, check->count);
        if (instruction->kind != KIND_BRANCH)
            continue;
        if (instruction->target >= check->count)
            return false;
        if (!check->states[instruction->target])
            check->states[instruction->target] = g_new0(uint8_t, STATE_BYTES);
    }
    return true;
}

bool index_roles_hold(const struct code_module *module, const struct code_section *section,
                      const uint8_t *roles)
{
    uint32_t count = span_length(section->bytes) / INSTRUCTION_BYTES;
    g_autofree struct instruction *instructions = g_new(struct instruction, count);
    g_autofree uint8_t **states = g_new0(uint8_t *, count + 1);
    struct index_check check = {module, section->bytes.at,         roles, count, instructions,
                                states, .needs_another_pass = true};
    bool holds = find_targets(&check);
    for (int pass = 0; holds && check.needs_another_pass; pass++)
        holds = pass < MOST_PASSES && pass_holds(&check);
    for (uint32_t i = 0; i < count; i++)
        g_free(states[i]);
    return holds;
}
