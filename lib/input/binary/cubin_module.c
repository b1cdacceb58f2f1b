#include "lib/input/binary/cubin_module.h"

#include "lib/base/hash.h"
#include "lib/input/binary/attribute.h"
#include "lib/input/binary/cubin_function.h"

#define SYMBOL_IS_SHARED 0x40 /* in st_other */

#define READ_FIELD(bytes, type, field)                                                             \
    span_number(bytes, offsetof(type, field), sizeof((type *)0)->field)

static struct code_section describe_section(const struct elf_file *file,
                                            const struct elf_section *source)
{
    struct code_section section = {.bytes = source->contents, .size = source->header.sh_size};
    struct span name = span_of(source->name);
    int32_t bank;
    if (span_starts(name, ".text.")) {
        section.use = SECTION_CODE;
        section.size = span_length(section.bytes);
    } else if (span_is(name, ".nv.global") || span_is(name, ".nv.global.init")) {
        section.use = SECTION_GLOBALS;
        /* In a relocatable cubin the first has a type of its own, and still takes no room. */
        if (span_is(name, ".nv.global"))
            section.bytes = (struct span){0};
    } else if (span_take(&name, ".nv.constant") && span_take_number(&name, &bank) &&
               bank < BANK_COUNT &&
               (span_empty(name) || elf_file_section(file, source->header.sh_info))) {
        section.use = SECTION_CONSTANTS;
        section.bank = bank;
        section.owner = span_empty(name) ? 0 : source->header.sh_info;
    }
    return section;
}

static bool add_symbols(struct code_module *module, const struct elf_file *file, uint64_t *budget)
{
    const struct elf_section *table = elf_file_find(file, ".symtab");
    const struct elf_section *names = table ? elf_file_section(file, table->header.sh_link) : NULL;
    if (!names || span_empty(names->contents) || names->contents.end[-1] != '\0')
        return false;
    const struct elf_section *large_numbers = elf_file_find(file, ".symtab_shndx");
    struct span entry;
    for (size_t i = 0; span_part(table->contents, i * sizeof(Elf64_Sym), sizeof(Elf64_Sym), &entry);
         i++) {
        uint64_t name = READ_FIELD(entry, Elf64_Sym, st_name);
        uint64_t section = READ_FIELD(entry, Elf64_Sym, st_shndx);
        if (section == SHN_XINDEX && large_numbers)
            section = span_number(large_numbers->contents, i * 4, 4);
        if (name >= span_length(names->contents))
            return false;
        unsigned type = ELF64_ST_TYPE(READ_FIELD(entry, Elf64_Sym, st_info));
        struct code_symbol symbol = {
            .name = names->contents.at + name,
            .section = section < module->sections->len ? section : 0,
            .offset = READ_FIELD(entry, Elf64_Sym, st_value),
            .size = READ_FIELD(entry, Elf64_Sym, st_size),
            .is_function = type == STT_FUNC,
            .is_kernel =
                type == STT_FUNC && READ_FIELD(entry, Elf64_Sym, st_other) & SYMBOL_IS_ENTRY,
            .is_shared = READ_FIELD(entry, Elf64_Sym, st_other) & SYMBOL_IS_SHARED,
            .is_section = type == STT_SECTION,
        };
        if (!budget_spend(budget, strlen(symbol.name), NULL))
            return false;
        g_array_append_val(module->symbols, symbol);
    }
    return true;
}

static bool add_relocations(struct code_module *module, const struct elf_section *table,
                            uint64_t *budget)
{
    uint32_t target = table->header.sh_info;
    if ((table->header.sh_type != SHT_REL && table->header.sh_type != SHT_RELA) ||
        target >= module->sections->len ||
        code_module_section(module, target)->use == SECTION_OTHER)
        return true;
    if (!budget_spend(budget, span_length(table->contents), NULL))
        return false;
    size_t size = table->header.sh_type == SHT_REL ? sizeof(Elf64_Rel) : sizeof(Elf64_Rela);
    struct span entry;
    for (size_t at = 0; span_part(table->contents, at, size, &entry); at += size) {
        uint64_t info = READ_FIELD(entry, Elf64_Rela, r_info);
        struct code_relocation relocation = {target, ELF64_R_SYM(info), ELF64_R_TYPE(info),
                                             READ_FIELD(entry, Elf64_Rela, r_offset),
                                             (int64_t)READ_FIELD(entry, Elf64_Rela, r_addend)};
        if (relocation.symbol >= module->symbols->len)
            return false;
        g_array_append_val(module->relocations, relocation);
    }
    return true;
}

static uint64_t digest_launch_attributes(struct span list)
{
    uint64_t sum = 0;
    for (struct attribute attribute; attribute_take(&list, &attribute);)
        switch (attribute.code) {
        case ATTRIBUTE_MAX_THREADS:
        case ATTRIBUTE_REQUIRED_THREADS:
        case ATTRIBUTE_PARAMETER_BYTES:
        case ATTRIBUTE_CLUSTER_SIZE:
        case ATTRIBUTE_NEEDS_CLUSTER:
        case ATTRIBUTE_MAX_CLUSTER_SIZE:
            sum += digest_bytes(attribute.data.at, span_length(attribute.data),
                                attribute.code << 16 | attribute.value);
            break;
        default:
            break;
        }
    return sum;
}

/* Equal instructions run differently in another cluster, or with more shared memory. The parts
 * are summed, since their order is arbitrary. */
static bool add_launch(struct code_module *module, const struct elf_section *source,
                       uint64_t *budget)
{
    if (source->header.sh_info >= module->sections->len)
        return true;
    struct code_section *code = code_module_section(module, source->header.sh_info);
    if (g_str_has_prefix(source->name, ".nv.shared.")) {
        code->launch_digest += source->header.sh_size;
    } else if (g_str_has_prefix(source->name, ".nv.info.")) {
        if (!budget_spend(budget, span_length(source->contents), NULL))
            return false;
        code->launch_digest += digest_launch_attributes(source->contents);
    }
    return true;
}

struct code_module *cubin_module_read(const struct elf_file *file)
{
    if (file->header.e_ident[EI_CLASS] != ELFCLASS64 || file->sections->len == 0)
        return NULL;
    g_autoptr(code_module_t) module =
        code_module_new(cubin_arch_number(file), span_length(file->bytes));
    module->is_relocatable = file->header.e_type == ET_REL;
    uint64_t budget = budget_for(file->bytes);
    g_array_append_val(module->sections, (struct code_section){0});
    for (guint i = 1; i < file->sections->len; i++) {
        struct code_section section = describe_section(file, elf_file_section(file, i));
        if (section.use != SECTION_OTHER &&
            !budget_spend(&budget, span_length(section.bytes), NULL))
            return NULL;
        g_array_append_val(module->sections, section);
    }
    if (!add_symbols(module, file, &budget))
        return NULL;
    for (guint i = 0; i < file->sections->len; i++)
        if (!add_relocations(module, elf_file_section(file, i), &budget) ||
            !add_launch(module, elf_file_section(file, i), &budget))
            return NULL;
    code_module_index(module);
    return g_steal_pointer(&module);
}
