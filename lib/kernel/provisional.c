#include "lib/kernel/provisional.h"

#include "lib/base/hash.h"
#include "lib/kernel/link.h"

/* A kernel of a symbol that the linker reported. */
struct member {
    guint group;
    guint index;
};

struct linking {
    struct facts *facts;
    bool *merged; /* by index: a linker's record that now lives in the compile step's place */
    GPtrArray *compiled, *linked;
};

static int compare_numbers(const struct record *left, const struct record *right)
{
    struct record elsewhere = *right;
    elsewhere.source = left->source;
    return record_compare(left, &elsewhere);
}

static bool all_agree(const GPtrArray *records)
{
    for (size_t i = 1; i < records->len; i++)
        if (compare_numbers(records->pdata[0], records->pdata[i]) != 0)
            return false;
    return true;
}

static void flag_all(const GPtrArray *records)
{
    for (size_t i = 0; i < records->len; i++)
        ((struct record *)records->pdata[i])->ambiguous = true;
}

static void note_doubt(struct facts *facts)
{
    facts_note(facts, "The linker's numbers fit several compiled kernels of one name, which are "
                      "marked ambiguous. Give each link its own variant, or the kernels distinct "
                      "names.");
}

/* A template compiled in several files is linked once, and a library may be linked many times.
 * Only kernels that differ and share a name cannot be told apart. */
static void replace(struct linking *linking)
{
    GPtrArray *compiled = linking->compiled, *linked = linking->linked;
    if (!compiled->len || !linked->len)
        return;
    bool links_agree = all_agree(linked);
    if (compiled->len > 1 && !(links_agree && all_agree(compiled))) {
        flag_all(compiled);
        note_doubt(linking->facts);
    }
    const struct record *first = facts_at(linking->facts, RECORD_KERNEL, 0);
    for (size_t i = linked->len; i-- > 0;) {
        struct record *record = linked->pdata[i];
        if (i < compiled->len || links_agree) {
            linking->merged[record - first] = true;
            continue;
        }
        struct record further_link = *record;
        *record = *(const struct record *)compiled->pdata[compiled->len - 1];
        link_apply(record, &further_link);
    }
    for (size_t i = 0; i < compiled->len; i++)
        link_apply(compiled->pdata[i], linked->pdata[MIN(i, linked->len - 1)]);
}

static struct record *kernel_of(const struct linking *linking, const struct member *member)
{
    return facts_at(linking->facts, RECORD_KERNEL, member->index);
}

static void select_kernels(struct linking *linking, const struct member *from,
                           const struct member *to, enum record_tool tool, GPtrArray *selected)
{
    g_ptr_array_set_size(selected, 0);
    for (; from < to; from++)
        if (kernel_of(linking, from)->tool == tool)
            g_ptr_array_add(selected, kernel_of(linking, from));
}

/* The members are in order of architecture, with unknown ones first. */
static void link_symbol(struct linking *linking, const struct member *from, const struct member *to)
{
    const struct member *named = from;
    while (named < to && !kernel_of(linking, named)->arch)
        named++;
    for (const struct member *run = named, *end = named; run < to; run = end) {
        while (end < to &&
               g_str_equal(kernel_of(linking, end)->arch, kernel_of(linking, run)->arch))
            end++;
        select_kernels(linking, run, end, TOOL_PTXAS, linking->compiled);
        select_kernels(linking, run, end, TOOL_LINKER, linking->linked);
        replace(linking);
    }

    /* A link for one target does not name it. */
    GPtrArray *compiled = linking->compiled;
    select_kernels(linking, from, to, TOOL_PTXAS, compiled);
    select_kernels(linking, from, named, TOOL_LINKER, linking->linked);
    if (!compiled->len || !linking->linked->len)
        return;
    const struct record *first = compiled->pdata[0], *last = compiled->pdata[compiled->len - 1];
    if (g_strcmp0(first->arch, last->arch) == 0) {
        replace(linking);
        return;
    }
    flag_all(compiled);
    flag_all(linking->linked);
    note_doubt(linking->facts);
}

static int compare_members(const void *left_member, const void *right_member, void *linking)
{
    const struct member *left = left_member, *right = right_member;
    if (left->group != right->group)
        return left->group < right->group ? -1 : 1;
    return g_strcmp0(kernel_of(linking, left)->arch, kernel_of(linking, right)->arch);
}

static GArray *find_members(const struct facts *facts)
{
    g_autoptr(GHashTable) groups = hash_table_of_text(NULL, NULL);
    guint count = facts_count(facts, RECORD_KERNEL);
    for (guint i = 0; i < count; i++) {
        const struct record *kernel = facts_at(facts, RECORD_KERNEL, i);
        if (kernel->tool == TOOL_LINKER && kernel->symbol && !kernel->linked)
            g_hash_table_insert(groups, (char *)kernel->symbol, GUINT_TO_POINTER(i + 1));
    }
    GArray *members = g_array_new(false, false, sizeof(struct member));
    for (guint i = 0; g_hash_table_size(groups) && i < count; i++) {
        const char *symbol = facts_at(facts, RECORD_KERNEL, i)->symbol;
        struct member member = {symbol ? GPOINTER_TO_UINT(g_hash_table_lookup(groups, symbol)) : 0,
                                i};
        if (member.group && !facts_at(facts, RECORD_KERNEL, i)->linked)
            g_array_append_val(members, member);
    }
    return members;
}

void provisional_replace(struct facts *facts)
{
    g_autoptr(GArray) members = find_members(facts);
    if (!members->len)
        return;
    g_ptr_array_remove(facts->notes, (char *)facts_label(facts, PROVISIONAL_NOTE));
    size_t count = facts_count(facts, RECORD_KERNEL);
    g_autofree bool *merged = g_new0(bool, count);
    g_autoptr(GPtrArray) compiled = g_ptr_array_new();
    g_autoptr(GPtrArray) linked = g_ptr_array_new();
    struct linking linking = {facts, merged, compiled, linked};

    g_array_sort_with_data(members, compare_members, &linking);
    const struct member *all_end = &g_array_index(members, struct member, members->len);
    for (const struct member *run = (void *)members->data, *end = run; run < all_end; run = end) {
        while (end < all_end && end->group == run->group)
            end++;
        link_symbol(&linking, run, end);
    }

    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!merged[i])
            *facts_at(facts, RECORD_KERNEL, kept++) = *facts_at(facts, RECORD_KERNEL, i);
    g_array_set_size(facts->records[RECORD_KERNEL], kept);
}
