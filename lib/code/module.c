#include "lib/code/module.h"

struct code_module *code_module_new(int arch, uint64_t byte_count)
{
    struct code_module *module = g_new0(struct code_module, 1);
    module->arch = arch;
    module->byte_count = byte_count;
    module->sections = g_array_new(false, false, sizeof(struct code_section));
    module->symbols = g_array_new(false, false, sizeof(struct code_symbol));
    module->relocations = g_array_new(false, false, sizeof(struct code_relocation));
    module->placed_symbols = g_ptr_array_new();
    return module;
}

void code_module_free(struct code_module *module)
{
    if (!module)
        return;
    g_array_unref(module->sections);
    g_array_unref(module->symbols);
    g_array_unref(module->relocations);
    g_ptr_array_unref(module->placed_symbols);
    g_free(module);
}

static int compare_numbers(uint64_t left, uint64_t right)
{
    return (left > right) - (left < right);
}

static int compare_relocations(const void *left_item, const void *right_item)
{
    const struct code_relocation *left = left_item, *right = right_item;
    int order = compare_numbers(left->section, right->section);
    order = order ? order : compare_numbers(left->offset, right->offset);
    return order ? order : compare_numbers(left->type, right->type);
}

/* Of those that start together, the largest comes last, where a search finds it. */
static int compare_symbols(const void *left_item, const void *right_item)
{
    const struct code_symbol *left = *(void *const *)left_item, *right = *(void *const *)right_item;
    int order = compare_numbers(left->section, right->section);
    order = order ? order : compare_numbers(left->offset, right->offset);
    order = order ? order : left->is_kernel - right->is_kernel;
    return order ? order : compare_numbers(left->size, right->size);
}

static void index_symbols(struct code_module *module)
{
    for (guint i = 0; i < module->symbols->len; i++) {
        const struct code_symbol *symbol = code_module_symbol(module, i);
        const struct code_section *section = code_module_section(module, symbol->section);
        if (section->use != SECTION_OTHER && !symbol->is_section &&
            symbol->is_function == (section->use == SECTION_CODE) &&
            symbol->offset <= section->size)
            g_ptr_array_add(module->placed_symbols, (void *)symbol);
    }
    g_ptr_array_sort(module->placed_symbols, compare_symbols);
    const struct code_symbol *const *placed = (const void *)module->placed_symbols->pdata;
    for (guint i = 0; i < module->placed_symbols->len; i++) {
        struct code_section *section = code_module_section(module, placed[i]->section);
        if (section->symbol_count++ == 0)
            section->symbols = &placed[i];
    }
}

void code_module_index(struct code_module *module)
{
    index_symbols(module);
    g_array_sort(module->relocations, compare_relocations);
    for (guint i = 0; i < module->relocations->len; i++) {
        const struct code_relocation *relocation =
            &g_array_index(module->relocations, struct code_relocation, i);
        struct code_section *section = code_module_section(module, relocation->section);
        if (section->relocation_count++ == 0)
            section->relocations = relocation;
    }
    for (guint i = 0; i < module->sections->len; i++) {
        struct code_section *section = code_module_section(module, i);
        struct code_section *owner = code_module_section(module, section->owner);
        if (section->use == SECTION_CONSTANTS && !section->owner) {
            module->banks[section->bank] = i;
        } else if (section->bank != BANK_PARAMETERS && owner->use == SECTION_CODE) {
            section->constants = owner->constants;
            owner->constants = i;
        }
    }
}

const struct code_symbol *code_section_symbol_before(const struct code_section *section,
                                                     uint64_t offset)
{
    uint32_t low = 0;
    for (uint32_t high = section->symbol_count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (section->symbols[middle]->offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? section->symbols[low - 1] : NULL;
}

const struct code_symbol *code_section_variable_at(const struct code_section *section,
                                                   uint64_t offset)
{
    const struct code_symbol *symbol = code_section_symbol_before(section, offset);
    return symbol && offset - symbol->offset < symbol->size ? symbol : NULL;
}

const struct code_relocation *code_section_relocation_in(const struct code_section *section,
                                                         uint64_t offset, uint64_t size)
{
    uint32_t low = 0;
    for (uint32_t high = section->relocation_count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (section->relocations[middle].offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low < section->relocation_count && section->relocations[low].offset - offset < size
               ? &section->relocations[low]
               : NULL;
}
