#include "lib/advice/explanation.h"

#include "lib/code/stack_access.h"
#include "lib/kernel/packed_code.h"

#include <stdlib.h>

/* The function's loads and stores in local memory that are not marked as spills. */
static GArray *find_array_accesses(const struct cubin_function *function, int arch)
{
    g_autoptr(GHashTable) marked = g_hash_table_new(NULL, NULL);
    for (guint i = 0; function->spills && i < function->spills->len; i++)
        g_hash_table_add(marked,
                         GUINT_TO_POINTER(g_array_index(function->spills, struct spill, i).offset));
    GArray *accesses = g_array_new(false, false, sizeof(struct spill));
    for (uint64_t at = instruction_first(function->start, arch); at < function->end;
         at = instruction_next(at, arch)) {
        struct access access;
        if (instruction_read_access(function->code, at, arch, &access) && !access.is_shared &&
            !g_hash_table_contains(marked, GUINT_TO_POINTER(at)))
            g_array_append_vals(accesses,
                                &(struct spill){(uint32_t)at, access.bytes, access.is_store}, 1);
    }
    return accesses;
}

static bool function_has_spills_of(const struct cubin_function *function,
                                   const struct record *record)
{
    int64_t bytes = 0;
    for (guint i = 0; function->spills && i < function->spills->len; i++)
        bytes += g_array_index(function->spills, struct spill, i).bytes;
    return bytes == record_spills(record);
}

struct explanation *explanation_new(const struct record *record, const struct lined_cubin *cubin,
                                    const char *symbol)
{
    struct explanation made = {record, .cubin = cubin, .peak.registers = UNKNOWN};
    /* A function is copied into each kernel that calls it, and may spill in only some of them. */
    for (guint i = 0; i < cubin->functions->len; i++) {
        const struct cubin_function *each =
            &g_array_index(cubin->functions, struct cubin_function, i);
        if (g_str_equal(each->symbol, symbol) &&
            (!made.function || function_has_spills_of(each, record)))
            made.function = each;
    }
    if (!made.function)
        return NULL;
    made.own = line_table_find_function(cubin->table, made.function->section, made.function->start);
    made.census = census_take(cubin, made.function);
    int arch = cubin_arch_number(cubin->file);
    g_autoptr(GArray) arrays = find_array_accesses(made.function, arch);
    for (int list = 0; list < LINE_LIST_COUNT; list++) {
        g_autoptr(GArray) uses =
            line_uses_sum(cubin->table, made.function, arch,
                          list == LINES_ARRAYS ? arrays : made.function->spills,
                          list == LINES_SHARED_SPILLS, LINE_INNERMOST);
        made.lists[list] = g_array_new(false, false, sizeof(struct explained_line));
        for (guint i = 0; i < uses->len; i++)
            g_array_append_vals(
                made.lists[list],
                &(struct explained_line){g_array_index(uses, struct line_use, i), UNKNOWN}, 1);
    }
    return g_memdup2(&made, sizeof made);
}

void explanation_free(struct explanation *explanation)
{
    if (!explanation)
        return;
    for (int list = 0; list < LINE_LIST_COUNT; list++)
        g_array_unref(explanation->lists[list]);
    census_change_free(explanation->change);
    census_free(explanation->census);
    g_free(explanation->disassembly);
    g_free(explanation);
}

static bool is_same_file(const char *left, const char *right)
{
    return source_file_compare(left, right) == 0;
}

struct extent {
    int first;
    int last;
};

/* The first and last lines of a file that the function has code from. */
static struct extent extent_in(const struct explanation *explanation, const char *file)
{
    const struct cubin_function *function = explanation->function;
    int arch = cubin_arch_number(explanation->cubin->file);
    struct extent extent = {INT_MAX, 0};
    for (uint64_t at = instruction_first(function->start, arch); at < function->end;
         at = instruction_next(at, arch)) {
        struct inline_chain chain =
            line_table_find(explanation->cubin->table, function->section, (uint32_t)at);
        for (int i = 0; i < chain.depth; i++)
            if (is_same_file(chain.frames[i].file, file))
                extent = (struct extent){MIN(extent.first, chain.frames[i].line),
                                         MAX(extent.last, chain.frames[i].line)};
    }
    return extent;
}

/* The earlier source is not at hand. But a line above an edit has moved as far as the first line of
 * its file has, or as the kernel's own; and one below it as far as the last. */
struct shifts {
    int lines[3];
};

static const struct shifts *find_shifts(GHashTable *known, const struct explanation *now,
                                        const struct explanation *earlier, const char *file)
{
    struct shifts *shifts = g_hash_table_lookup(known, file);
    if (shifts)
        return shifts;
    shifts = g_new0(struct shifts, 1);
    struct extent is = extent_in(now, file), was = extent_in(earlier, file);
    if (is.last && was.last)
        *shifts =
            (struct shifts){{is.first - was.first, is.last - was.last,
                             is_same_file(now->own.file, file) ? now->own.line - earlier->own.line
                                                               : is.first - was.first}};
    g_hash_table_insert(known, (char *)file, shifts);
    return shifts;
}

static int32_t bytes_of(const struct explained_line *line)
{
    return line->use.store_bytes + line->use.load_bytes;
}

/* Gives each earlier line's bytes to the one line that it has most likely become. */
static void inherit_bytes(struct explanation *now, const struct explanation *earlier,
                          enum line_list list, GHashTable *known_shifts)
{
    for (guint i = 0; i < earlier->lists[list]->len; i++) {
        const struct explained_line *old =
            &g_array_index(earlier->lists[list], struct explained_line, i);
        const struct shifts *shifts = find_shifts(known_shifts, now, earlier, old->use.place.file);
        struct explained_line *heir = NULL;
        for (guint j = 0; j < now->lists[list]->len; j++) {
            struct explained_line *line =
                &g_array_index(now->lists[list], struct explained_line, j);
            int moved = line->use.place.line - old->use.place.line;
            bool fits =
                moved == shifts->lines[0] || moved == shifts->lines[1] || moved == shifts->lines[2];
            if (fits && line->earlier_bytes == 0 &&
                is_same_file(line->use.place.file, old->use.place.file) &&
                (!heir ||
                 abs(bytes_of(line) - bytes_of(old)) < abs(bytes_of(heir) - bytes_of(old))))
                heir = line;
        }
        if (heir)
            heir->earlier_bytes = bytes_of(old);
    }
}

static int novelty(const struct explained_line *line)
{
    return (line->earlier_bytes == 0) + (line->earlier_bytes < bytes_of(line));
}

static int compare_novelty(const void *left_line, const void *right_line)
{
    const struct explained_line *left = left_line, *right = right_line;
    int order = novelty(right) - novelty(left);
    return order ? order : line_use_compare(&left->use, &right->use);
}

void explanation_compare(struct explanation *explanation, const struct record *before,
                         const struct explanation *earlier)
{
    explanation->before = before;
    if (earlier && earlier->census && explanation->census &&
        code_change_between(before, explanation->record) != CODE_SAME)
        explanation->change = census_compare(earlier->census, explanation->census);
    g_autoptr(GHashTable) known_shifts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (int list = 0; list < LINE_LIST_COUNT; list++) {
        bool had_none = !before || (list == LINES_SPILLS && record_spills(before) == 0) ||
                        (list == LINES_ARRAYS && record_local_memory(before) == 0);
        bool can_compare = earlier && !earlier->own.file == !explanation->own.file &&
                           earlier->function->spills_known == explanation->function->spills_known;
        if (!had_none && !can_compare)
            continue;
        for (guint i = 0; i < explanation->lists[list]->len; i++)
            g_array_index(explanation->lists[list], struct explained_line, i).earlier_bytes = 0;
        if (!had_none)
            inherit_bytes(explanation, earlier, list, known_shifts);
        g_array_sort(explanation->lists[list], compare_novelty);
    }
}

bool explanation_has_same_code(const struct explanation *explanation)
{
    return explanation->before &&
           code_change_between(explanation->before, explanation->record) == CODE_SAME;
}

void explanation_read_peak(struct explanation *explanation, struct span listing)
{
    const struct cubin_function *function = explanation->function;
    /* An instruction's line has its offset in a C comment, and then "// | REGISTERS | ...". */
    while (!span_empty(listing)) {
        struct span line = span_trim(span_take_field(&listing, '\n'));
        uint64_t offset = 0;
        int32_t registers;
        if (!span_take(&line, "/*"))
            continue;
        for (; !span_empty(line) && g_ascii_isxdigit(*line.at); line.at++)
            offset = offset * 16 + (uint64_t)g_ascii_xdigit_value(*line.at);
        if (offset < function->start || offset >= function->end || !span_take_past(&line, "// |"))
            continue;
        span_skip_blanks(&line);
        if (span_take_number(&line, &registers) && registers > explanation->peak.registers)
            explanation->peak =
                (struct peak){registers, line_table_find(explanation->cubin->table,
                                                         function->section, (uint32_t)offset)};
    }
}
