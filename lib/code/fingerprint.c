#include "lib/code/fingerprint.h"

#include "lib/base/hash.h"
#include "lib/code/bank_reads.h"
#include "lib/code/encoding.h"
#include "lib/code/roles.h"
#include "lib/code/variable_digest.h"

/* Sections and variables form a graph. Each node has a digest of its own contents, and a list of
 * the nodes that it refers to. A kernel's fingerprint walks the graph from its section, and knows a
 * node only by when the walk first met it. Stored fingerprints are compared with new ones, so any
 * change to what goes in makes every kernel look changed once. */

#define STEPS_PER_BYTE 16 /* that all kernels together may take, for a byte of the file */

/* Symbols are numbered first, then sections, and last two nodes for what is in doubt: all that a
 * pointer may call, and all initial values that an index may reach. */
struct node {
    bool is_described;
    uint64_t digest;
    uint32_t first_edge, edge_count;
    uint32_t walk;  /* the last that met it */
    uint32_t place; /* in that walk */
};

struct fingerprinter {
    const struct code_module *module;
    struct node *nodes;
    GArray *edges; /* numbers of nodes */
    GArray *met;   /* the same, in the order of the current walk */
    uint32_t walk;
    int64_t budget;
    struct bank_reads found;
};

static uint32_t node_of_section(const struct code_module *module, uint32_t section)
{
    return module->symbols->len + section;
}

static uint32_t node_of_pointer_targets(const struct code_module *module)
{
    return module->symbols->len + module->sections->len;
}

static uint32_t node_of_initial_values(const struct code_module *module)
{
    return node_of_pointer_targets(module) + 1;
}

struct fingerprinter *fingerprinter_new(const struct code_module *module)
{
    struct fingerprinter *printer = g_new0(struct fingerprinter, 1);
    printer->module = module;
    printer->nodes = g_new0(struct node, node_of_initial_values(module) + 1);
    printer->edges = g_array_new(false, false, sizeof(uint32_t));
    printer->met = g_array_new(false, false, sizeof(uint32_t));
    printer->budget = (int64_t)module->byte_count * STEPS_PER_BYTE;
    bank_reads_init(&printer->found);
    return printer;
}

void fingerprinter_free(struct fingerprinter *printer)
{
    if (!printer)
        return;
    g_free(printer->nodes);
    g_array_unref(printer->edges);
    g_array_unref(printer->met);
    bank_reads_clear(&printer->found);
    g_free(printer);
}

static void mix(uint64_t *digest, uint64_t number)
{
    number = GUINT64_TO_LE(number);
    *digest = digest_bytes(&number, sizeof number, *digest);
}

static void refer(struct fingerprinter *printer, struct node *node, uint32_t target,
                  uint64_t offset)
{
    mix(&node->digest, offset);
    g_array_append_val(printer->edges, target);
    printer->budget--;
}

static void refer_to_place(struct fingerprinter *printer, struct node *node, uint32_t section,
                           uint64_t offset)
{
    const struct code_module *module = printer->module;
    const struct code_section *holder = code_module_section(module, section);
    const struct code_symbol *variable =
        holder->use == SECTION_CODE ? NULL : code_section_variable_at(holder, offset);
    if (variable)
        refer(printer, node, code_module_symbol_number(module, variable),
              offset - variable->offset);
    else
        refer(printer, node, node_of_section(module, section), offset);
}

static void refer_by_relocation(struct fingerprinter *printer, struct node *node,
                                const struct code_relocation *relocation)
{
    const struct code_symbol *symbol = code_module_symbol(printer->module, relocation->symbol);
    mix(&node->digest, relocation->type);
    if (symbol->section && (symbol->is_function || symbol->is_section))
        refer_to_place(printer, node, symbol->section, symbol->offset + relocation->addend);
    else
        refer(printer, node, relocation->symbol, relocation->addend);
}

static void add_relocations(struct fingerprinter *printer, struct node *node,
                            const struct code_section *section, uint64_t start, uint64_t size)
{
    for (const struct code_relocation *relocation =
             code_section_relocation_in(section, start, size);
         relocation && relocation < section->relocations + section->relocation_count &&
         relocation->offset - start < size;
         relocation++) {
        mix(&node->digest, relocation->offset - start);
        refer_by_relocation(printer, node, relocation);
    }
}

static void add_bank_read(struct fingerprinter *printer, struct node *node, struct bank_read read)
{
    const struct code_section *bank = code_module_section(printer->module, read.bank);
    if (read.offset == WHOLE_BANK) {
        refer(printer, node, node_of_section(printer->module, read.bank), 0);
        return;
    }
    const struct code_relocation *address =
        code_section_relocation_in(bank, read.offset - read.offset % ADDRESS_BYTES, 1);
    if (code_section_variable_at(bank, read.offset)) {
        refer_to_place(printer, node, read.bank, read.offset);
    } else if (address) {
        mix(&node->digest, read.offset % ADDRESS_BYTES);
        refer_by_relocation(printer, node, address);
    } else if (read.offset < span_length(bank->bytes)) {
        size_t rest = span_length(bank->bytes) - read.offset;
        node->digest =
            digest_bytes(bank->bytes.at + read.offset, MIN(rest, ADDRESS_BYTES), node->digest);
    }
}

static void describe_code(struct fingerprinter *printer, struct node *node, uint32_t number)
{
    const struct code_module *module = printer->module;
    const struct code_section *section = code_module_section(module, number);
    struct bank_reads *found = &printer->found;
    bank_reads_find(module, number, found);
    node->digest = digest_bytes(found->code->data, found->code->len, 0);
    mix(&node->digest, section->launch_digest);
    add_relocations(printer, node, section, 0, UINT64_MAX);
    for (guint i = 0; i < found->reads->len; i++)
        add_bank_read(printer, node, g_array_index(found->reads, struct bank_read, i));
    if (found->may_read_any_variable)
        refer(printer, node, node_of_initial_values(module), 0);
    if (found->calls_through_pointers)
        refer(printer, node, node_of_pointer_targets(module), 0);
    if (!section->constants)
        return;
    const struct code_section *own = code_module_section(module, section->constants);
    node->digest = digest_bytes(found->constants->data, found->constants->len, node->digest);
    add_relocations(printer, node, own, 0, UINT64_MAX);
    for (uint32_t more = own->constants; more; more = code_module_section(module, more)->constants)
        refer(printer, node, node_of_section(module, more), 0);
}

static bool takes_address_of_function(const struct code_module *module,
                                      const struct code_relocation *relocation)
{
    const struct code_symbol *symbol = code_module_symbol(module, relocation->symbol);
    const struct code_section *from = code_module_section(module, relocation->section);
    const struct code_section *to = code_module_section(module, symbol->section);
    if (to->use != SECTION_CODE || to == from || to->symbol_count == 0 || to->symbols[0]->is_kernel)
        return false;
    uint64_t index = relocation->offset / INSTRUCTION_BYTES;
    return from->use != SECTION_CODE || index >= from->size / INSTRUCTION_BYTES ||
           encoding_operation(encoding_at(from->bytes.at, index)) != OPERATION_CALL_ABSOLUTE;
}

static void describe_pointer_targets(struct fingerprinter *printer, struct node *node)
{
    const struct code_module *module = printer->module;
    g_autofree bool *is_taken = g_new0(bool, module->sections->len);
    for (guint i = 0; i < module->relocations->len; i++) {
        const struct code_relocation *relocation =
            &g_array_index(module->relocations, struct code_relocation, i);
        if (takes_address_of_function(module, relocation))
            is_taken[code_module_symbol(module, relocation->symbol)->section] = true;
    }
    for (guint i = 0; i < module->sections->len; i++)
        if (is_taken[i])
            refer(printer, node, node_of_section(module, i), 0);
}

static bool has_initial_value(const struct code_section *bank, const struct code_symbol *variable)
{
    uint64_t held = span_length(bank->bytes);
    for (uint64_t at = variable->offset; at < held && at - variable->offset < variable->size; at++)
        if (bank->bytes.at[at])
            return true;
    return code_section_relocation_in(bank, variable->offset, variable->size) != NULL;
}

/* Most constants are filled by the host, so those are left out and may come and go. */
static void describe_initial_values(struct fingerprinter *printer, struct node *node)
{
    const struct code_module *module = printer->module;
    const struct code_section *bank = code_module_section(module, module->banks[BANK_VARIABLES]);
    for (uint32_t i = 0; i < bank->symbol_count && printer->budget > 0; i++) {
        printer->budget -= (int64_t)MIN(bank->symbols[i]->size, span_length(bank->bytes));
        if (has_initial_value(bank, bank->symbols[i]))
            refer(printer, node, code_module_symbol_number(module, bank->symbols[i]), 0);
    }
}

static void describe_section(struct fingerprinter *printer, struct node *node, uint32_t number)
{
    const struct code_section *section = code_module_section(printer->module, number);
    if (section->use == SECTION_CODE) {
        describe_code(printer, node, number);
    } else if (section->use != SECTION_OTHER) {
        node->digest = digest_bytes(section->bytes.at, span_length(section->bytes), 0);
        add_relocations(printer, node, section, 0, UINT64_MAX);
    }
}

static void describe_variable(struct fingerprinter *printer, struct node *node, uint32_t number)
{
    const struct code_symbol *variable = code_module_symbol(printer->module, number);
    const struct code_section *section = code_module_section(printer->module, variable->section);
    node->digest = variable_digest(printer->module, variable);
    printer->budget -= (int64_t)MIN(variable->size, span_length(section->bytes));
    add_relocations(printer, node, section, variable->offset, variable->size);
}

static const struct node *describe(struct fingerprinter *printer, uint32_t number)
{
    const struct code_module *module = printer->module;
    struct node *node = &printer->nodes[number];
    if (node->is_described)
        return node;
    node->is_described = true;
    node->first_edge = printer->edges->len;
    if (number < module->symbols->len)
        describe_variable(printer, node, number);
    else if (number < node_of_pointer_targets(module))
        describe_section(printer, node, number - module->symbols->len);
    else if (number == node_of_pointer_targets(module))
        describe_pointer_targets(printer, node);
    else
        describe_initial_values(printer, node);
    node->edge_count = printer->edges->len - node->first_edge;
    return node;
}

static uint32_t meet(struct fingerprinter *printer, uint32_t number)
{
    struct node *node = &printer->nodes[number];
    if (node->walk != printer->walk) {
        node->walk = printer->walk;
        node->place = printer->met->len;
        g_array_append_val(printer->met, number);
    }
    return node->place;
}

bool fingerprint_kernel(struct fingerprinter *printer, uint32_t section, uint64_t *digest)
{
    const struct code_module *module = printer->module;
    if (section >= module->sections->len ||
        code_module_section(module, section)->use != SECTION_CODE)
        return false;
    printer->walk++;
    g_array_set_size(printer->met, 0);
    meet(printer, node_of_section(module, section));
    *digest = module->arch;
    for (guint i = 0; i < printer->met->len && printer->budget > 0; i++) {
        const struct node *node = describe(printer, g_array_index(printer->met, uint32_t, i));
        mix(digest, node->digest);
        for (uint32_t edge = node->first_edge; edge < node->first_edge + node->edge_count; edge++)
            mix(digest, meet(printer, g_array_index(printer->edges, uint32_t, edge)));
        printer->budget -= node->edge_count + 1;
    }
    return printer->budget > 0;
}

bool fingerprint_lacks_definitions(const struct fingerprinter *printer)
{
    const struct code_module *module = printer->module;
    for (guint i = 0; module->is_relocatable && i < printer->met->len; i++) {
        uint32_t number = g_array_index(printer->met, uint32_t, i);
        if (number < module->symbols->len && is_in_another_file(code_module_symbol(module, number)))
            return true;
    }
    return false;
}
