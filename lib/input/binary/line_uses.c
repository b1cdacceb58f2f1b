#include "lib/input/binary/line_uses.h"

#include "lib/code/flow.h"

static int compare_places(struct source_line left, struct source_line right)
{
    int order = left.file == right.file ? 0 : g_strcmp0(left.file, right.file);
    return order ? order : left.line - right.line;
}

static int compare_chains(const struct line_use *left, const struct line_use *right)
{
    int order = compare_places(left->place, right->place);
    order = order ? order : left->chain.depth - right->chain.depth;
    for (int i = 0; !order && i < left->chain.depth; i++)
        order = compare_places(left->chain.frames[i], right->chain.frames[i]);
    return order;
}

static int32_t total_bytes(const struct line_use *use)
{
    return use->store_bytes + use->load_bytes;
}

int line_use_compare(const struct line_use *left, const struct line_use *right)
{
    if (left->loop_bytes != right->loop_bytes)
        return left->loop_bytes > right->loop_bytes ? -1 : 1;
    int order = total_bytes(right) - total_bytes(left);
    return order ? order : compare_places(left->place, right->place);
}

static void add_bytes(struct line_use *sum, const struct line_use *part)
{
    sum->store_bytes += part->store_bytes;
    sum->load_bytes += part->load_bytes;
    if (sum->loop_bytes != UNKNOWN)
        sum->loop_bytes += part->loop_bytes;
}

struct by_line {
    GArray *lines;
    int32_t heaviest_bytes; /* of any one call of the last line */
};

/* Is given the calls in order of their lines. */
static gboolean add_call(void *key, void *unused, void *data)
{
    (void)unused;
    const struct line_use *call = key;
    struct by_line *sums = data;
    struct line_use *last = sums->lines->len
                                ? &g_array_index(sums->lines, struct line_use, sums->lines->len - 1)
                                : NULL;
    if (!last || compare_places(last->place, call->place) != 0) {
        g_array_append_vals(sums->lines, call, 1);
        sums->heaviest_bytes = total_bytes(call);
        return false;
    }
    add_bytes(last, call);
    last->call_count++;
    if (total_bytes(call) > sums->heaviest_bytes) {
        sums->heaviest_bytes = total_bytes(call);
        last->chain = call->chain;
    }
    return false;
}

static int compare_calls(const void *left, const void *right, void *unused)
{
    (void)unused;
    return compare_chains(left, right);
}

static int compare_lines(const void *left, const void *right)
{
    return line_use_compare(left, right);
}

GArray *line_uses_sum(struct line_table *table, const struct cubin_function *function, int arch,
                      const GArray *accesses, bool in_shared, enum line_choice choice)
{
    struct by_line sums = {g_array_new(false, false, sizeof(struct line_use))};
    if (!accesses || accesses->len == 0)
        return sums.lines;
    struct span own_code = {function->code.at + function->start, function->code.at + function->end};
    g_auto(routine_t) routine = flow_decode_alone(own_code, arch);
    g_autoptr(GTree) calls = g_tree_new_full(compare_calls, NULL, g_free, NULL);
    for (guint i = 0; i < accesses->len; i++) {
        const struct spill *access = &g_array_index(accesses, struct spill, i);
        if (access->is_shared != in_shared || access->offset < function->start ||
            access->offset >= function->end)
            continue;
        struct line_use use = {.chain = line_table_find(table, function->section, access->offset),
                               .call_count = 1,
                               .loop_bytes = UNKNOWN};
        use.place =
            choice == LINE_USERS ? inline_chain_users_line(&use.chain) : use.chain.frames[0];
        *(access->is_store ? &use.store_bytes : &use.load_bytes) = access->bytes;
        uint32_t index = (access->offset - function->start) / INSTRUCTION_BYTES;
        if (index < routine.instruction_count)
            use.loop_bytes = routine.instructions[index].depth > 0 ? access->bytes : 0;
        struct line_use *call = g_tree_lookup(calls, &use);
        if (call) {
            add_bytes(call, &use);
        } else {
            call = g_memdup2(&use, sizeof use);
            g_tree_insert(calls, call, call);
        }
    }
    g_tree_foreach(calls, add_call, &sums);
    g_array_sort(sums.lines, compare_lines);
    return sums.lines;
}

const struct source_lines *function_source_lines(struct line_table *table,
                                                 const struct cubin_function *function, int arch,
                                                 struct facts *facts)
{
    struct source_lines lines = {
        line_table_find_function(table, function->section, function->start)};
    if (!lines.own.file)
        return NULL;
    g_autoptr(GArray) uses =
        line_uses_sum(table, function, arch, function->spills, false, LINE_USERS);
    for (guint i = 0; i < uses->len && lines.spill_count < SPILL_LINES_KEPT; i++) {
        const struct line_use *use = &g_array_index(uses, struct line_use, i);
        if (use->place.file)
            lines.spills[lines.spill_count++] =
                (struct spill_line){use->place, use->store_bytes, use->load_bytes, use->loop_bytes};
    }
    return source_lines_copy(facts, &lines);
}
