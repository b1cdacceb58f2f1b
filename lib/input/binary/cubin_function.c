#include "lib/input/binary/cubin_function.h"

#include "lib/base/error.h"
#include "lib/code/stack_access.h"
#include "lib/input/binary/attribute.h"
#include "lib/input/binary/saved_registers.h"
#include "lib/kernel/metric.h"

#define FIRST_NEW_ABI 8 /* moved the architecture within e_flags */
#define FIRST_TOOLKIT_MARKING_SPILLS 126
#define ANNOTATION_BYTES 8 /* a kind and an offset */
#define ANNOTATION_IS_SPILL 1

/* What the cubin says of a symbol, in the module's own list of attributes. */
struct symbol_figures {
    int32_t registers, frame_bytes, stack_bytes;
};

struct reader {
    const struct elf_file *file;
    int arch;
    GArray *functions;
    uint64_t budget;
};

int cubin_arch_number(const struct elf_file *file)
{
    bool is_new = file->header.e_ident[EI_ABIVERSION] >= FIRST_NEW_ABI;
    return (int)((is_new ? file->header.e_flags >> 8 : file->header.e_flags) & 0xff);
}

static int32_t as_metric(uint64_t number)
{
    return number <= INT32_MAX ? (int32_t)number : UNKNOWN;
}

static bool check_consumed(struct span attributes, GError **error)
{
    return span_empty(attributes) || fail(error, ERROR_INVALID, "a cubin's attribute is cut off");
}

static bool read_symbol_figures(const struct elf_file *file, struct symbol_figures *figures,
                                size_t count, GError **error)
{
    for (size_t i = 0; i < count; i++)
        figures[i] = (struct symbol_figures){UNKNOWN, UNKNOWN, UNKNOWN};
    const struct elf_section *section = elf_file_find(file, ".nv.info");
    struct span list = section ? section->contents : (struct span){0};
    for (struct attribute attribute; attribute_take(&list, &attribute);) {
        uint64_t symbol = span_number(attribute.data, 0, 4);
        if (span_length(attribute.data) != 8 || symbol >= count)
            continue;
        int32_t value = as_metric(span_number(attribute.data, 4, 4));
        if (attribute.code == ATTRIBUTE_REGISTERS)
            figures[symbol].registers = value;
        else if (attribute.code == ATTRIBUTE_FRAME_SIZE)
            figures[symbol].frame_bytes = value;
        else if (attribute.code == ATTRIBUTE_STACK_SIZE)
            figures[symbol].stack_bytes = value;
    }
    return check_consumed(list, error);
}

static bool add_function(struct reader *reader, const GElf_Sym *symbol, size_t section_number,
                         struct span names, const struct symbol_figures *figures, GError **error)
{
    const struct elf_section *section = elf_file_section(reader->file, section_number);
    if (!section || symbol->st_name >= span_length(names) ||
        symbol->st_value > span_length(section->contents))
        return fail(error, ERROR_INVALID, "a cubin's symbol is damaged");
    struct cubin_function function = {
        .symbol = names.at + symbol->st_name,
        .section = section_number,
        .code = section->contents,
        .start = symbol->st_value,
        .end = span_length(section->contents),
        .is_kernel = symbol->st_other & SYMBOL_IS_ENTRY,
        .is_static = GELF_ST_BIND(symbol->st_info) == STB_LOCAL,
        .registers = figures->registers,
        .frame_bytes = figures->frame_bytes,
        .stack_bytes = figures->stack_bytes,
        /* Before there were attributes for them, both counts were spare bits of this header. */
        .barriers = (int32_t)(section->header.sh_flags >> 20 & 0x7f),
        .max_threads = UNKNOWN,
    };
    if (function.registers == UNKNOWN && section->header.sh_info >> 24)
        function.registers = (int32_t)(section->header.sh_info >> 24);
    g_array_append_val(reader->functions, function);
    return budget_spend(&reader->budget, strlen(function.symbol) + sizeof function, error);
}

static bool read_symbols(struct reader *reader, GError **error)
{
    const struct elf_section *table = elf_file_find(reader->file, ".symtab");
    if (!table)
        return true;
    const struct elf_section *names = elf_file_section(reader->file, table->header.sh_link);
    Elf_Data *symbols = elf_getdata(table->handle, NULL);
    if (!symbols || table->header.sh_type != SHT_SYMTAB || !names || span_empty(names->contents) ||
        names->contents.end[-1] != '\0')
        return fail(error, ERROR_INVALID, "a cubin's symbol table is damaged");
    const struct elf_section *large_numbers = elf_file_find(reader->file, ".symtab_shndx");

    size_t count = symbols->d_size / gelf_fsize(reader->file->elf, ELF_T_SYM, 1, EV_CURRENT);
    g_autofree struct symbol_figures *figures = g_new(struct symbol_figures, count);
    if (!read_symbol_figures(reader->file, figures, count, error))
        return false;
    GElf_Sym symbol;
    for (size_t i = 0; i < count && gelf_getsym(symbols, (int)i, &symbol); i++) {
        size_t section = symbol.st_shndx == SHN_XINDEX && large_numbers
                             ? span_number(large_numbers->contents, i * 4, 4)
                             : symbol.st_shndx;
        if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && section != SHN_UNDEF &&
            !add_function(reader, &symbol, section, names->contents, &figures[i], error))
            return false;
    }
    return true;
}

static int compare_places(const void *left_function, const void *right_function)
{
    const struct cubin_function *left = left_function, *right = right_function;
    if (left->section != right->section)
        return left->section < right->section ? -1 : 1;
    return (left->start > right->start) - (left->start < right->start);
}

/* The last function that starts at or before the place, if it is in that section. */
static struct cubin_function *function_at(const struct reader *reader, unsigned section,
                                          uint32_t offset)
{
    struct cubin_function *all = (void *)reader->functions->data;
    const struct cubin_function place = {.section = section, .start = offset};
    size_t low = 0;
    for (size_t high = reader->functions->len; low < high;) {
        size_t middle = (low + high) / 2;
        if (compare_places(&all[middle], &place) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 && all[low - 1].section == section ? &all[low - 1] : NULL;
}

/* A copy is named "$CALLER$CALLEE", and either name may itself hold dollar signs. */
static const char *name_of_copy(const char *symbol, const char *caller)
{
    struct span rest = span_of(symbol);
    if (span_take(&rest, "$") && !(span_take(&rest, caller) && span_take(&rest, "$")))
        span_take_past(&rest, "$");
    return rest.at;
}

static void find_copies(const struct reader *reader)
{
    struct cubin_function *owner = NULL;
    for (guint i = 0; i < reader->functions->len; i++) {
        struct cubin_function *function =
            &g_array_index(reader->functions, struct cubin_function, i);
        if (!owner || owner->section != function->section) {
            owner = function;
            continue;
        }
        function[-1].end = function->start;
        function->is_copy = !function->is_kernel;
        function->symbol = name_of_copy(function->symbol, owner->symbol);
    }
}

/* False if a marked instruction is of no known kind, so that any sum would be too low. */
static bool read_annotations(const struct reader *reader, unsigned section, struct span list)
{
    for (size_t at = 0; at + ANNOTATION_BYTES <= span_length(list); at += ANNOTATION_BYTES) {
        if (span_number(list, at, 4) != ANNOTATION_IS_SPILL)
            continue;
        uint32_t offset = span_number(list, at + 4, 4);
        struct cubin_function *function = function_at(reader, section, offset);
        struct access access;
        if (!function || !instruction_read_access(function->code, offset, reader->arch, &access))
            return false;
        cubin_function_add_spill(
            function, (struct spill){offset, access.bytes, access.is_store, access.is_shared});
    }
    return true;
}

static int32_t count_threads(struct span dimensions)
{
    uint64_t threads = 1;
    for (size_t axis = 0; axis < 3 && threads <= INT32_MAX; axis++)
        threads *= span_number(dimensions, axis * 4, 4);
    return threads > 0 ? as_metric(threads) : UNKNOWN;
}

static bool read_attributes(struct reader *reader, const struct elf_section *section,
                            GError **error)
{
    struct cubin_function *owner = function_at(reader, section->header.sh_info, 0);
    struct span list = section->contents;
    if (!owner)
        return true;
    if (!budget_spend(&reader->budget, span_length(list), error))
        return false;
    bool are_marked = false, are_understood = true;
    for (struct attribute attribute; attribute_take(&list, &attribute);) {
        switch (attribute.code) {
        case ATTRIBUTE_MAX_THREADS:
        case ATTRIBUTE_REQUIRED_THREADS:
            owner->max_threads = count_threads(attribute.data);
            break;
        case ATTRIBUTE_BARRIERS:
            owner->barriers = (int32_t)attribute.value;
            break;
        case ATTRIBUTE_TOOLKIT:
            are_marked |= span_number(attribute.data, 0, 4) >= FIRST_TOOLKIT_MARKING_SPILLS;
            break;
        case ATTRIBUTE_ANNOTATIONS:
            are_understood &= read_annotations(reader, owner->section, attribute.data);
            break;
        default:
            break;
        }
    }
    owner->spills_known = are_marked && are_understood;
    return check_consumed(list, error);
}

static bool finish_function(struct reader *reader, struct cubin_function *function,
                            const struct cubin_function *owner, bool owner_is_marked,
                            GError **error)
{
    int32_t own_frame = function->is_kernel ? 0 : saved_registers_frame(function, reader->arch);
    /* A copy without a frame of its own spills into its caller's. */
    if (function->is_copy)
        function->frame_bytes = own_frame;
    function->spills_known = owner_is_marked || (owner->frame_bytes == 0 && own_frame == 0);
    if (!owner_is_marked || own_frame == 0)
        return true;
    saved_registers_add(function, reader->arch, own_frame);
    return budget_spend(&reader->budget, function->end - function->start, error);
}

static void clear_function(void *function)
{
    g_clear_pointer(&((struct cubin_function *)function)->spills, g_array_unref);
}

GArray *cubin_functions(const struct elf_file *file, GError **error)
{
    g_autoptr(GArray) functions = g_array_new(false, false, sizeof(struct cubin_function));
    g_array_set_clear_func(functions, clear_function);
    struct reader reader = {file, cubin_arch_number(file), functions, budget_for(file->bytes)};
    if (!read_symbols(&reader, error))
        return NULL;
    g_array_sort(functions, compare_places);
    find_copies(&reader);
    for (guint i = 0; i < file->sections->len; i++)
        if (g_str_has_prefix(elf_file_section(file, i)->name, ".nv.info.") &&
            !read_attributes(&reader, elf_file_section(file, i), error))
            return NULL;

    const struct cubin_function *owner = NULL;
    bool owner_is_marked = false;
    for (guint i = 0; i < functions->len; i++) {
        struct cubin_function *function = &g_array_index(functions, struct cubin_function, i);
        if (!owner || !function->is_copy) {
            owner = function;
            owner_is_marked = function->spills_known;
        }
        if (!finish_function(&reader, function, owner, owner_is_marked, error))
            return NULL;
    }
    return g_steal_pointer(&functions);
}
