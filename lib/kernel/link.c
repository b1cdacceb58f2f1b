#include "lib/kernel/link.h"

#include "lib/base/hash.h"
#include "lib/kernel/source_name.h"

/* Bounds the work where a great many programs define one name. */
#define MAX_PAIRS_COMPARED 1000000

struct member {
    struct record *kernel;
    const struct link_file *file;
    guint symbol; /* a number for it, from 1; 0 where no result has it */
};

struct members {
    struct member *at, *end;
};

struct linking {
    GArray *parts, *results; /* struct member */
    GPtrArray *links;        /* struct link_file */
    GHashTable *used;        /* the results that a part now stands for */
    bool has_doubt;
};

/* A link adds the registers and stack of callees, and leaves the kernel's own code alone. */
static bool figures_fit(const struct record *linked, const struct record *compiled)
{
    static const enum metric kept[] = {METRIC_CODE_SIZE, METRIC_STACK_FRAME, METRIC_SPILL_STORES};
    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++) {
        int32_t before = compiled->metrics[kept[i]], after = linked->metrics[kept[i]];
        if (before != UNKNOWN && after != UNKNOWN && before != after)
            return false;
    }
    return linked->metrics[METRIC_REGISTERS] >= compiled->metrics[METRIC_REGISTERS];
}

bool link_adds_cost(const struct record *linked, const struct record *compiled)
{
    return figures_fit(linked, compiled) &&
           (linked->metrics[METRIC_REGISTERS] > compiled->metrics[METRIC_REGISTERS] ||
            record_local_memory(linked) > record_local_memory(compiled));
}

/* The kernel keeps its place in the build, and the figures that the link does not state. */
static void take_figures(struct record *kernel, const struct record *linked)
{
    for (int metric = 0; metric < METRIC_STORED_COUNT; metric++)
        if (linked->metrics[metric] != UNKNOWN)
            kernel->metrics[metric] = linked->metrics[metric];
    if (linked->cmem.count)
        kernel->cmem = linked->cmem;
    if (linked->lines)
        kernel->lines = linked->lines;
    if (linked->detail || !record_configuration(kernel))
        kernel->detail = linked->detail;
    /* If the linked code was not seen, it is unknown: the code from before lacks the callees. */
    kernel->code = linked->code;
    kernel->tool = linked->tool;
    kernel->linked = true;
    kernel->from_linked_code = linked->from_linked_code;
    kernel->object_read |= linked->object_read;
    kernel->ambiguous |= linked->ambiguous;
}

static bool may_come_of(const struct member *result, const struct member *part)
{
    const struct record *linked = result->kernel, *compiled = part->kernel;
    const char *own = record_configuration(compiled), *other = record_configuration(linked);
    if (linked->linked || (own && other && !g_str_equal(own, other)) ||
        (part->file && !link_may_include(result->file, part->file)))
        return false;
    if (linked->tool == TOOL_LINKER)
        return true;
    /* Final code in a binary need not come of a link, nor a log's kernel be relocatable. */
    if (linked->source && compiled->source && !source_stems_agree(linked->source, compiled->source))
        return false;
    if (!part->file)
        return result->file->is_program && link_adds_cost(linked, compiled);
    return figures_fit(linked, compiled) || (part->file->has_lto && result->file->links);
}

/* A library's kernel may call other code in each program, and is then a kernel in each. */
static void become_further_link(struct linking *linking, struct record *result,
                                const struct record *part)
{
    struct record linked = *result;
    *result = *part;
    take_figures(result, &linked);
    g_hash_table_remove(linking->used, result);
}

/* The results that a part may have led to. */
struct choice {
    struct record *part;
    GPtrArray *results;
};

/* Two targets' objects of one source name the same module, so figures that fit decide. */
static struct choice list_choice(struct linking *linking, const struct member *part,
                                 struct members results)
{
    struct choice choice = {part->kernel, g_ptr_array_new()};
    for (int must_fit = 1; must_fit >= 0 && !choice.results->len; must_fit--)
        for (const struct member *result = results.at; result < results.end; result++)
            if (may_come_of(result, part) &&
                (!must_fit || figures_fit(result->kernel, choice.part)))
                g_ptr_array_add(choice.results, result->kernel);
    for (guint i = 0; i < choice.results->len; i++)
        g_hash_table_add(linking->used, choice.results->pdata[i]);
    return choice;
}

static int compare_choices(const void *left, const void *right)
{
    return (int)((const struct choice *)left)->results->len -
           (int)((const struct choice *)right)->results->len;
}

/* Whether no result with these figures and this code was among `taken`, which it then joins. */
static bool take_if_new(GHashTable *taken, const struct record *result)
{
    struct record sourceless = *result;
    sourceless.source = NULL;
    return !g_hash_table_contains(taken, &sourceless) &&
           g_hash_table_add(taken, g_memdup2(&sourceless, sizeof sourceless));
}

/* One that no other part has taken, or else the first. */
static const struct record *choose_result(const GPtrArray *results, GHashTable *taken)
{
    for (guint i = 0; i < results->len; i++)
        if (take_if_new(taken, results->pdata[i]))
            return results->pdata[i];
    return results->pdata[0];
}

static void take_by_evidence(struct linking *linking, struct members parts, struct members results)
{
    g_autoptr(GArray) choices = g_array_new(false, false, sizeof(struct choice));
    ptrdiff_t results_max = MAX(MAX_PAIRS_COMPARED / (parts.end - parts.at), 1);
    results.end = results.at + MIN(results.end - results.at, results_max);
    for (const struct member *part = parts.at; part < parts.end; part++) {
        struct choice choice = list_choice(linking, part, results);
        g_array_append_val(choices, choice);
    }
    g_array_sort(choices, compare_choices);
    const struct choice *first = (void *)choices->data, *end = first + choices->len;
    GHashTable *taken = record_table_new();
    for (const struct choice *choice = first; choice < end; choice++)
        if (choice->results->len)
            take_figures(choice->part, choose_result(choice->results, taken));
    for (const struct choice *choice = first; choice < end; choice++) {
        for (guint i = 0; i < choice->results->len; i++) {
            struct record *result = choice->results->pdata[i];
            if (!result->linked && take_if_new(taken, result))
                become_further_link(linking, result, choice->part);
        }
        g_ptr_array_unref(choice->results);
    }
    g_list_free_full(g_hash_table_get_keys(taken), g_free);
    g_hash_table_unref(taken);
}

static bool all_agree(struct members members)
{
    for (const struct member *member = members.at; member < members.end; member++) {
        struct record elsewhere = *member->kernel;
        elsewhere.source = members.at->kernel->source;
        if (record_compare(members.at->kernel, &elsewhere) != 0)
            return false;
    }
    return true;
}

static void doubt_all(struct linking *linking, struct members members)
{
    for (const struct member *member = members.at; member < members.end; member++)
        member->kernel->ambiguous = linking->has_doubt = true;
}

/* A template compiled in several files is linked once, and a library may be linked many times.
 * Only kernels that differ and share a name cannot be told apart. */
static void take_in_order(struct linking *linking, struct members parts, struct members results)
{
    ptrdiff_t part_count = parts.end - parts.at, result_count = results.end - results.at;
    bool results_agree = all_agree(results);
    if (part_count > 1 && !(results_agree && all_agree(parts)))
        doubt_all(linking, parts);
    for (ptrdiff_t i = 0; i < part_count; i++)
        take_figures(parts.at[i].kernel, results.at[MIN(i, result_count - 1)].kernel);
    for (ptrdiff_t i = 0; i < result_count; i++) {
        g_hash_table_add(linking->used, results.at[i].kernel);
        if (i >= part_count && !results_agree)
            become_further_link(linking, results.at[i].kernel, parts.end[-1].kernel);
    }
}

/* Those that a log printed before `next`, whose records lie in the same array. */
static struct members printed_before(struct members members, const struct member *next)
{
    struct member *end = members.at;
    while (end < members.end && end->kernel < next->kernel)
        end++;
    return (struct members){members.at, end};
}

/* A file tells what went into its link. In a log only the order does: where compiles and links take
 * turns, as for two configurations, each link is of the compiles just before it. */
static void pair_up(struct linking *linking, struct members parts, struct members results)
{
    if (results.at->file) {
        take_by_evidence(linking, parts, results);
        return;
    }
    bool take_turns =
        parts.at->kernel < results.at->kernel && parts.end[-1].kernel < results.end[-1].kernel;
    while (parts.at < parts.end) {
        struct members compiled = take_turns ? printed_before(parts, results.at) : parts;
        struct members linked =
            compiled.end < parts.end ? printed_before(results, compiled.end) : results;
        take_in_order(linking, compiled, linked);
        parts.at = compiled.end;
        results.at = linked.end;
    }
}

/* Each order refines the one before it. */
typedef int member_order(const void *left, const void *right);

static int by_symbol(const void *left, const void *right)
{
    return (int)((const struct member *)left)->symbol - (int)((const struct member *)right)->symbol;
}

static int by_arch_number(const void *left_member, const void *right_member)
{
    const struct member *left = left_member, *right = right_member;
    int order = by_symbol(left, right);
    return order ? order : arch_number(left->kernel->arch) - arch_number(right->kernel->arch);
}

static int by_arch(const void *left_member, const void *right_member)
{
    const struct member *left = left_member, *right = right_member;
    int order = by_arch_number(left, right);
    return order ? order : g_strcmp0(left->kernel->arch, right->kernel->arch);
}

static struct member *first_from(struct members sorted, const struct member *like,
                                 member_order *order, int least)
{
    while (sorted.at < sorted.end) {
        struct member *middle = sorted.at + (sorted.end - sorted.at) / 2;
        if (order(middle, like) < least)
            sorted.at = middle + 1;
        else
            sorted.end = middle;
    }
    return sorted.at;
}

static struct members equal_to(struct members sorted, const struct member *like,
                               member_order *order)
{
    return (struct members){first_from(sorted, like, order, 0), first_from(sorted, like, order, 1)};
}

static void link_symbol(struct linking *linking, struct members parts, struct members results)
{
    struct members unpaired = {0};
    int unpaired_arch_count = 0;
    for (struct members run = {parts.at, parts.at}; run.end < parts.end;) {
        run = equal_to(parts, run.end, by_arch);
        struct members own = equal_to(results, run.at, by_arch);
        if (own.at == own.end)
            own = equal_to(results, run.at, by_arch_number);
        if (own.at < own.end && run.at->kernel->arch) {
            pair_up(linking, run, own);
        } else {
            unpaired = run;
            unpaired_arch_count++;
        }
    }
    /* A link for one target does not name it. */
    struct member without_arch = {&(struct record){0}, NULL, parts.at->symbol};
    results = equal_to(results, &without_arch, by_arch);
    if (results.at == results.end || unpaired_arch_count == 0)
        return;
    if (unpaired_arch_count == 1) {
        pair_up(linking, unpaired, results);
        return;
    }
    doubt_all(linking, results);
    for (struct member *part = parts.at; part < parts.end; part++)
        part->kernel->ambiguous |= !part->kernel->linked;
}

static struct members all_of(const GArray *members)
{
    struct member *first = (void *)members->data;
    return (struct members){first, members->len ? first + members->len : first};
}

static void number_symbols(struct members results, struct members parts)
{
    g_autoptr(GHashTable) numbers = hash_table_of_text(NULL, NULL);
    for (struct member *result = results.at; result < results.end; result++)
        g_hash_table_insert(numbers, (char *)result->kernel->symbol,
                            GUINT_TO_POINTER(result - results.at + 1));
    for (int side = 0; side < 2; side++) {
        struct members members = side ? parts : results;
        for (struct member *member = members.at; member < members.end; member++)
            member->symbol = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, member->kernel->symbol));
    }
}

static void link_all(struct linking *linking)
{
    struct members parts = all_of(linking->parts), results = all_of(linking->results);
    number_symbols(results, parts);
    g_array_sort(linking->parts, by_arch);
    g_array_sort(linking->results, by_arch);
    for (struct members run = {parts.at, parts.at}; run.end < parts.end;) {
        run = equal_to(parts, run.end, by_symbol);
        if (run.at->symbol)
            link_symbol(linking, run, equal_to(results, run.at, by_symbol));
    }
}

static bool is_named_by_a_link(const struct linking *linking, const struct link_file *part)
{
    for (guint i = 0; i < linking->links->len; i++)
        if (link_names_part(linking->links->pdata[i], part) &&
            link_may_include(linking->links->pdata[i], part))
            return true;
    return false;
}

/* A link drops the kernels that nothing launches, so their absence from it says nothing. */
static void note_provisional(const struct linking *linking, struct facts *facts)
{
    size_t count = 0;
    const char *example = NULL;
    struct members parts = all_of(linking->parts);
    for (const struct member *part = parts.at; part < parts.end; part++)
        if (part->file && !part->kernel->linked && !is_named_by_a_link(linking, part->file) &&
            count++ == 0)
            example = part->kernel->source ? part->kernel->source : part->file->label;
    if (count > 0)
        facts_note(facts,
                   "The numbers of %zu kernel(s) compiled with -rdc, as in %s, are provisional: no "
                   "device link of them was found, and it can raise registers and stack. Build the "
                   "program that links them too.",
                   count, example);
}

void linking_apply(struct linking *linking, struct facts *facts)
{
    if (linking->parts->len && linking->results->len)
        link_all(linking);
    if (g_hash_table_size(linking->used) > 0 || linking->has_doubt)
        g_ptr_array_remove(facts->notes, (char *)facts_label(facts, PROVISIONAL_NOTE));
    if (linking->has_doubt)
        facts_note(facts, "The linker's numbers fit several compiled kernels of one name, which "
                          "are marked ambiguous. Give each link its own variant, or the kernels "
                          "distinct names.");
    note_provisional(linking, facts);
}

struct linking *linking_new(void)
{
    struct linking linking = {g_array_new(false, false, sizeof(struct member)),
                              g_array_new(false, false, sizeof(struct member)), g_ptr_array_new(),
                              g_hash_table_new(NULL, NULL)};
    return g_memdup2(&linking, sizeof linking);
}

void linking_free(struct linking *linking)
{
    g_array_unref(linking->parts);
    g_array_unref(linking->results);
    g_ptr_array_unref(linking->links);
    g_hash_table_unref(linking->used);
    g_free(linking);
}

void linking_add_file(struct linking *linking, const struct link_file *file)
{
    if (file->links)
        g_ptr_array_add(linking->links, (void *)file);
}

void linking_add_part(struct linking *linking, struct record *kernel, const struct link_file *file)
{
    if (kernel->symbol)
        g_array_append_vals(linking->parts, &(struct member){kernel, file}, 1);
}

void linking_add_result(struct linking *linking, struct record *kernel,
                        const struct link_file *file)
{
    if (kernel->symbol)
        g_array_append_vals(linking->results, &(struct member){kernel, file}, 1);
}

bool linking_has_used(const struct linking *linking, const struct record *result)
{
    return g_hash_table_contains(linking->used, result);
}

void link_printed_kernels(struct facts *facts)
{
    g_autoptr(linking_t) linking = linking_new();
    size_t count = facts_count(facts, RECORD_KERNEL), kept = 0;
    for (size_t i = 0; i < count; i++) {
        struct record *kernel = facts_at(facts, RECORD_KERNEL, i);
        if (kernel->tool == TOOL_LINKER && !kernel->linked)
            linking_add_result(linking, kernel, NULL);
    }
    if (!linking->results->len)
        return;
    for (size_t i = 0; i < count; i++)
        if (facts_at(facts, RECORD_KERNEL, i)->tool == TOOL_PTXAS)
            linking_add_part(linking, facts_at(facts, RECORD_KERNEL, i), NULL);
    linking_apply(linking, facts);
    for (size_t i = 0; i < count; i++)
        if (!linking_has_used(linking, facts_at(facts, RECORD_KERNEL, i)))
            *facts_at(facts, RECORD_KERNEL, kept++) = *facts_at(facts, RECORD_KERNEL, i);
    g_array_set_size(facts->records[RECORD_KERNEL], kept);
}
