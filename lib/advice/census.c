#include "lib/advice/census.h"

#include "lib/code/program.h"
#include "lib/input/binary/cubin_module.h"

#define USUAL_ACCESS_BYTES 4

int source_file_compare(const char *left, const char *right)
{
    return g_strcmp0(left ? basename(left) : NULL, right ? basename(right) : NULL);
}

int tally_weight(const struct tally *tally)
{
    switch (tally->kind) {
    case KIND_NOP:
    case KIND_MOVE:
    case KIND_INTEGER:
    case KIND_INTEGER_MULTIPLY:
    case KIND_UNIFORM:
    case KIND_CONSTANT_LOAD:
    case KIND_WAIT:
    case KIND_BRANCH:
    case KIND_RETURN:
    case KIND_EXIT:
        return 1;
    case KIND_FP16:
    case KIND_FP32:
        return 16;
    default:
        return 128;
    }
}

static void add_tally(GArray *tallies, struct tally tally)
{
    guint i = 0;
    while (i < tallies->len &&
           strcmp(g_array_index(tallies, struct tally, i).label, tally.label) < 0)
        i++;
    if (i == tallies->len || g_array_index(tallies, struct tally, i).label != tally.label)
        g_array_insert_val(tallies, i, tally);
    else if ((g_array_index(tallies, struct tally, i).count += tally.count) == 0)
        g_array_remove_index(tallies, i);
}

static GArray *tallies_new(void)
{
    return g_array_new(false, false, sizeof(struct tally));
}

GArray *tallies_subtract(const GArray *after, const GArray *before)
{
    GArray *difference = after ? g_array_copy((GArray *)after) : tallies_new();
    for (guint i = 0; before && i < before->len; i++) {
        struct tally lost = g_array_index(before, struct tally, i);
        lost.count = -lost.count;
        add_tally(difference, lost);
    }
    return difference;
}

static const char *label_of(const struct kernel_code *code, const struct instruction *instruction)
{
    static const char *const callees[ROLE_EXTERNAL + 1] = {
        [ROLE_SLOW_PATH] = " (slow path)", [ROLE_DIVISION] = " (division)",
        [ROLE_PRINTF] = " (printf)",       [ROLE_ASSERT] = " (assert)",
        [ROLE_HEAP] = " (malloc or free)",
    };
    const char *name = instruction_name(instruction, code->arch);
    g_autoptr(GString) label = g_string_new(name ? name : "unknown");
    if (instruction->traits & TRAIT_COMPARE_SWAP)
        g_string_append(label, ".CAS");
    if (instruction->traits & TRAIT_RECIPROCAL)
        g_string_append(label, ".RCP");
    if (instruction->kind == KIND_FP64_CONVERSION)
        g_string_append(label, ".F64");
    if (instruction->bytes && instruction->bytes != USUAL_ACCESS_BYTES)
        g_string_append_printf(label, ".%d", instruction->bytes * 8);
    if (instruction->kind == KIND_CALL && instruction->target != NO_INDEX &&
        callees[code->routines[instruction->target].role])
        g_string_append(label, callees[code->routines[instruction->target].role]);
    return g_intern_string(label->str);
}

static int compare_lines(const void *left_line, const void *right_line)
{
    const struct census_line *left = left_line, *right = right_line;
    int order = source_file_compare(left->place.file, right->place.file);
    return order ? order : left->place.line - right->place.line;
}

static struct census_line *find_line(GTree *lines, struct source_line place)
{
    struct census_line wanted = {place}, *line = g_tree_lookup(lines, &wanted);
    if (!line) {
        wanted.tallies = tallies_new();
        line = g_memdup2(&wanted, sizeof wanted);
        g_tree_insert(lines, line, line);
    }
    return line;
}

static bool is_padding(const struct instruction *instruction, uint32_t index)
{
    return instruction->kind == KIND_NOP ||
           (instruction->kind == KIND_BRANCH && instruction->target == index &&
            instruction->traits & TRAIT_COLD);
}

static void count_routine(struct census *census, GTree *lines, const struct lined_cubin *cubin,
                          const struct kernel_code *code, const struct reached_routine *reached)
{
    const struct routine *routine = reached->routine;
    if (routine->section && (routine->offset == 0 || census->sections->len == 0))
        g_array_append_val(census->sections, routine->section);
    for (uint32_t i = 0; i < routine->instruction_count; i++) {
        const struct instruction *instruction = &routine->instructions[i];
        if (is_padding(instruction, i))
            continue;
        struct tally one = {label_of(code, instruction), 1, instruction->kind};
        bool is_hot = !reached->is_cold && !(instruction->traits & TRAIT_COLD);
        int depth = is_hot ? MIN(reached->depth + instruction->depth, UINT8_MAX) : 0;
        add_tally(census->tallies, one);
        census->total++;
        census->in_loops += depth > 0;
        /* The compiler's own routines have no lines, and would seem to be on the last. */
        if (!cubin->table || (routine->role != ROLE_KERNEL && routine->role != ROLE_FUNCTION))
            continue;
        struct inline_chain chain = line_table_find(cubin->table, routine->section,
                                                    routine->offset + i * INSTRUCTION_BYTES);
        struct census_line *line = find_line(lines, inline_chain_users_line(&chain));
        add_tally(line->tallies, one);
        line->depth = MAX(line->depth, depth);
        line->is_hot |= is_hot;
    }
}

static gboolean move_line(void *line, void *unused, void *lines)
{
    (void)unused;
    g_array_append_vals(lines, line, 1);
    g_free(line);
    return false;
}

struct census *census_take(const struct lined_cubin *cubin, const struct cubin_function *function)
{
    g_autoptr(code_module_t) module = cubin_module_read(cubin->file);
    g_autoptr(program_t) program = module ? program_new(module) : NULL;
    const struct kernel_code *code = program ? program_kernel(program, function->section) : NULL;
    if (!code)
        return NULL;
    struct census census = {.tallies = tallies_new(),
                            .lines = g_array_new(false, false, sizeof(struct census_line)),
                            .sections = g_array_new(false, false, sizeof(uint32_t))};
    g_autoptr(GTree) lines = g_tree_new(compare_lines);
    for (uint32_t i = 0; i < code->reached_count; i++) {
        const struct routine *routine = code->reached[i].routine;
        /* A copy is counted alone, without the kernel whose section it is in. */
        if (!function->is_copy ||
            (routine->section == function->section && routine->offset == function->start))
            count_routine(&census, lines, cubin, code, &code->reached[i]);
    }
    g_tree_foreach(lines, move_line, census.lines);
    return g_memdup2(&census, sizeof census);
}

void census_free(struct census *census)
{
    if (!census)
        return;
    for (guint i = 0; i < census->lines->len; i++)
        g_array_unref(g_array_index(census->lines, struct census_line, i).tallies);
    g_array_unref(census->lines);
    g_array_unref(census->tallies);
    g_array_unref(census->sections);
    g_free(census);
}
