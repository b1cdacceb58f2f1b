#include "lib/input/binary/cubin.h"

#include "lib/base/error.h"
#include "lib/base/hash.h"
#include "lib/base/limits.h"

#include <stdlib.h>
#include <string.h>

#define FIRST_NEW_ABI 8 /* moved the architecture within e_flags */
#define OLD_ABI_ARCH_SPECIFIC 0x800
#define SYMBOL_IS_ENTRY 0x10

/* An .nv.info section is a list of attributes: format (1 byte), code (1), value (2). In one format
 * the value is the length of the data that follows. */
#define ATTRIBUTE_HEAD_BYTES 4
#define FORMAT_WITH_DATA 4

enum attribute_code {
    ATTRIBUTE_MAX_THREADS = 0x05,
    ATTRIBUTE_REQUIRED_THREADS = 0x10,
    ATTRIBUTE_STACK_SIZE = 0x12,
    ATTRIBUTE_REGISTERS = 0x2f,
    ATTRIBUTE_BARRIERS = 0x4c,
};

struct cubin {
    struct facts *facts;
    GHashTable *by_name;   /* a kernel's symbol to its index in `facts`, plus 1 */
    GHashTable *by_number; /* the same from its place in the symbol table */
    int32_t reserved_smem; /* what the system adds to each section of shared memory */
};

static struct record *look_up(const struct cubin *cubin, GHashTable *table, const void *key)
{
    size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(table, key));
    return place ? facts_at(cubin->facts, RECORD_KERNEL, place - 1) : NULL;
}

static int32_t as_metric(uint64_t number)
{
    return number <= INT32_MAX ? (int32_t)number : UNKNOWN;
}

static bool add_kernels(struct cubin *cubin, const struct elf_file *file, const char *arch,
                        uint64_t *budget, GError **error)
{
    const struct elf_section *table = elf_file_find(file, ".symtab");
    if (!table)
        return true;
    Elf_Data *symbols = elf_getdata(table->handle, NULL);
    if (!symbols || table->header.sh_type != SHT_SYMTAB ||
        table->header.sh_link >= file->sections->len)
        return fail(error, ERROR_INVALID, "a cubin's symbol table is damaged");
    struct span names =
        g_array_index(file->sections, struct elf_section, table->header.sh_link).contents;
    GElf_Sym symbol;
    for (int number = 0; gelf_getsym(symbols, number, &symbol); number++) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || !(symbol.st_other & SYMBOL_IS_ENTRY) ||
            symbol.st_shndx == SHN_UNDEF)
            continue;
        if (symbol.st_name >= span_length(names))
            return fail(error, ERROR_INVALID, "a cubin's symbol has no name");
        const char *name = names.at + symbol.st_name;
        size_t length = strnlen(name, span_length(names) - symbol.st_name);
        if (facts_count(cubin->facts, RECORD_KERNEL) >= LIMIT_RECORDS)
            return fail(error, ERROR_TOO_LARGE, "it has over %d kernels", LIMIT_RECORDS);
        if (!budget_spend(budget, length + sizeof(struct record), error))
            return false;
        struct record kernel = record_blank(RECORD_KERNEL);
        kernel.symbol = facts_text(cubin->facts, name, (gssize)length);
        kernel.arch = arch;
        kernel.tool = TOOL_BINARY;
        kernel.object_read = true;
        kernel.metrics[METRIC_SMEM] = kernel.metrics[METRIC_LMEM] = 0;
        facts_add(cubin->facts, &kernel);
        void *place = GSIZE_TO_POINTER(facts_count(cubin->facts, RECORD_KERNEL));
        g_hash_table_insert(cubin->by_name, (char *)kernel.symbol, place);
        g_hash_table_insert(cubin->by_number, GINT_TO_POINTER(number), place);
    }
    return true;
}

static int32_t thread_count(struct span dimensions)
{
    uint64_t threads = 1;
    for (size_t axis = 0; axis < 3 && threads <= INT32_MAX; axis++)
        threads *= span_number(dimensions, axis * 4, 4);
    return threads > 0 ? as_metric(threads) : UNKNOWN;
}

/* `kernel` is NULL for the module's own section, whose attributes begin with a symbol's number. */
static bool read_attributes(const struct cubin *cubin, struct span list, struct record *kernel,
                            GError **error)
{
    for (size_t at = 0; at + ATTRIBUTE_HEAD_BYTES <= span_length(list);) {
        unsigned code = span_number(list, at + 1, 1);
        uint64_t value = span_number(list, at + 2, 2);
        struct span data;
        if (!span_part(list, at + ATTRIBUTE_HEAD_BYTES, list.at[at] == FORMAT_WITH_DATA ? value : 0,
                       &data))
            return fail(error, ERROR_INVALID, "a cubin's attribute is cut off");
        at += ATTRIBUTE_HEAD_BYTES + span_length(data);

        if (kernel && (code == ATTRIBUTE_MAX_THREADS || code == ATTRIBUTE_REQUIRED_THREADS))
            kernel->metrics[METRIC_MAX_THREADS] = thread_count(data);
        if (kernel && code == ATTRIBUTE_BARRIERS)
            kernel->metrics[METRIC_BARRIERS] = (int32_t)value;
        if (kernel || span_length(data) != 8)
            continue;
        struct record *named =
            look_up(cubin, cubin->by_number, GSIZE_TO_POINTER(span_number(data, 0, 4)));
        if (named && code == ATTRIBUTE_REGISTERS)
            named->metrics[METRIC_REGISTERS] = as_metric(span_number(data, 4, 4));
        if (named && code == ATTRIBUTE_STACK_SIZE)
            named->metrics[METRIC_CUMULATIVE_STACK] = as_metric(span_number(data, 4, 4));
    }
    return true;
}

/* The kernel that a section named PREFIX + KERNEL describes. */
static struct record *owner(const struct cubin *cubin, const char *section, const char *prefix)
{
    return g_str_has_prefix(section, prefix)
               ? look_up(cubin, cubin->by_name, section + strlen(prefix))
               : NULL;
}

static void read_code(struct record *kernel, const GElf_Shdr *code)
{
    kernel->metrics[METRIC_CODE_SIZE] = as_metric(code->sh_size);
    /* Before there were attributes for them, both counts were spare bits of this header. */
    if (kernel->metrics[METRIC_BARRIERS] == UNKNOWN)
        kernel->metrics[METRIC_BARRIERS] = (int32_t)(code->sh_flags >> 20 & 0x7f);
    if (kernel->metrics[METRIC_REGISTERS] == UNKNOWN && code->sh_info >> 24)
        kernel->metrics[METRIC_REGISTERS] = (int32_t)(code->sh_info >> 24);
}

static bool read_section(const struct cubin *cubin, const struct elf_section *section,
                         uint64_t *budget, GError **error)
{
    const char *name = section->name;
    int32_t size = as_metric(section->header.sh_size);
    struct record *kernel = owner(cubin, name, ".nv.info.");
    if (kernel || g_str_equal(name, ".nv.info"))
        return budget_spend(budget, span_length(section->contents), error) &&
               read_attributes(cubin, section->contents, kernel, error);
    if ((kernel = owner(cubin, name, ".text.")))
        read_code(kernel, &section->header);
    if ((kernel = owner(cubin, name, ".nv.shared.")))
        kernel->metrics[METRIC_SMEM] =
            size >= cubin->reserved_smem ? size - cubin->reserved_smem : size;
    if ((kernel = owner(cubin, name, ".nv.local.")))
        kernel->metrics[METRIC_LMEM] = size;
    if (g_str_has_prefix(name, ".nv.constant")) {
        char *rest;
        unsigned long bank = strtoul(name + strlen(".nv.constant"), &rest, 10);
        if ((kernel = owner(cubin, rest, ".")) && size != UNKNOWN)
            cmem_set(&kernel->cmem, (unsigned)bank, size);
    }
    return true;
}

/* The note holds "Cuda compilation tools, release 13.0, V13.0.88". */
static void read_toolkit(const struct elf_file *file, struct facts *facts)
{
    const struct elf_section *note = elf_file_find(file, ".note.nv.tkinfo");
    struct span rest = note ? note->contents : (struct span){0};
    if (facts->toolkit || span_empty(rest) || !span_take_past(&rest, ", V"))
        return;
    const char *version = rest.at;
    while (span_at_digit(rest) || span_starts(rest, "."))
        rest.at++;
    gssize length = rest.at - version;
    if (length > 0 && length < LIMIT_LABEL_BYTES)
        facts->toolkit = facts_text(facts, version, length);
}

int32_t cubin_reserved_smem(const char *arch)
{
    return arch_number(arch) >= 90 ? 1024 : 0;
}

bool cubin_read(const struct elf_file *file, const char *arch_suffix, struct facts *facts,
                uint64_t *budget, GError **error)
{
    bool new_abi = file->header.e_ident[EI_ABIVERSION] >= FIRST_NEW_ABI;
    uint32_t flags = file->header.e_flags;
    g_autofree char *arch =
        g_strdup_printf("sm_%u%s", (new_abi ? flags >> 8 : flags) & 0xff,
                        !new_abi && (flags & OLD_ABI_ARCH_SPECIFIC) ? "a" : arch_suffix);
    g_autoptr(GHashTable) by_name = hash_table_of_text(NULL, NULL);
    g_autoptr(GHashTable) by_number = g_hash_table_new(NULL, NULL);
    struct cubin cubin = {facts, by_name, by_number,
                          file->header.e_type == ET_REL ? 0 : cubin_reserved_smem(arch)};
    if (!add_kernels(&cubin, file, facts_label(facts, arch), budget, error))
        return false;
    for (guint i = 0; i < file->sections->len; i++)
        if (!read_section(&cubin, &g_array_index(file->sections, struct elf_section, i), budget,
                          error))
            return false;
    read_toolkit(file, facts);
    return true;
}
