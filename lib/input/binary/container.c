#include "lib/input/binary/container.h"

#include "lib/base/error.h"
#include "lib/base/hash.h"
#include "lib/input/binary/elf_file.h"
#include "lib/input/binary/embedded.h"
#include "lib/input/binary/fatbin.h"

#define SYMBOLS_PER_READ 1024
#define FILE_NAME_BYTES 512
#define MAX_MODULE_NAMES_BYTES (16 << 20)
#define ELF_MACHINE 18, 2
#define FINAL_CODE_SECTION ".nv_fatbin"
#define RELOCATABLE_CODE_SECTION "__nv_relfatbin"
/* No kernel fits in less, even as PTX. */
#define SMALLEST_CODE_BYTES 64

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

static const GElf_Shdr *find_section(const GArray *sections, const char *name, guint *number)
{
    for (guint i = 0; i < sections->len; i++) {
        const struct elf_section *section = &g_array_index(sections, struct elf_section, i);
        /* A file of debugging symbols keeps the headers of the sections that it leaves out. */
        if (section->header.sh_type == SHT_NOBITS || strcmp(section->name, name) != 0)
            continue;
        if (number)
            *number = i;
        return &section->header;
    }
    return NULL;
}

static bool locate(struct file_part file, const GElf_Shdr *section, struct file_part *part,
                   GError **error)
{
    *part = (struct file_part){file.fd, file.offset + section->sh_offset, section->sh_size};
    return (section->sh_offset <= file.length &&
            section->sh_size <= file.length - section->sh_offset) ||
           fail(error, ERROR_INVALID, "one of its ELF sections is cut off");
}

/* The section holds strings: an object's own name, and "def NAME" for each that was linked. */
static bool read_modules(struct container *container, struct file_part section, GError **error)
{
    size_t length = MIN(section.length, MAX_MODULE_NAMES_BYTES);
    g_autofree char *bytes = g_malloc(length + 1);
    if (!file_part_read(section, 0, bytes, length, error))
        return false;
    for (struct span names = {bytes, bytes + length}; !span_empty(names);) {
        struct span name = span_take_field(&names, '\0');
        container->links |= span_take(&name, "def ");
        if (!span_empty(name))
            g_ptr_array_add(container->modules, span_dup(name));
    }
    return true;
}

/* nvcc hands k.cu to the host compiler as "tmpxft_00001a2b_00000000-6_k.cudafe1.cpp", or with
 * --keep as "k.cudafe1.cpp"; "k.compute_90.cudafe1.cpp" if there are several architectures. clang
 * keeps the name. */
static char *read_source_name(struct file_part names, uint64_t offset, uint64_t *compile_id)
{
    char buffer[FILE_NAME_BYTES + 1] = "";
    if (offset >= names.length ||
        !file_part_read(names, offset, buffer, MIN(names.length - offset, FILE_NAME_BYTES), NULL))
        return NULL;
    *compile_id = hash_text(buffer, 0);
    struct span name = span_of(buffer);
    if (!span_take_end(&name, ".cudafe1.cpp"))
        return span_ends(name, ".cu") ? span_dup(name) : NULL;
    if (span_take(&name, "tmpxft_") && !(span_take_past(&name, "-") && span_take_past(&name, "_")))
        return NULL;
    const char *arch = span_find(name, ".compute_");
    return g_strdup_printf("%.*s.cu", (int)((arch ? arch : name.end) - name.at), name.at);
}

/* Names the source of the first fat binary that starts at or after `offset` in the file. */
static void name_fatbin(struct container *container, guint first_entry, uint64_t offset,
                        const char *source)
{
    struct code_entry *entries = (void *)container->entries->data;
    guint low = first_entry, count = container->entries->len;
    for (guint high = count; low < high;) {
        guint middle = (low + high) / 2;
        if (entries[middle].stored.offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    for (guint i = low; i < count && entries[i].fatbin == entries[low].fatbin && !entries[i].source;
         i++)
        entries[i].source = g_string_chunk_insert_const(container->texts, source);
}

/* Unless the file is stripped, each fat binary has a local symbol, and local symbols follow the
 * name of their file. A large library's tables are too large to load whole. */
static void name_sources(struct container *container, struct file_part file, const GArray *sections,
                         guint code_number, guint first_entry)
{
    const GElf_Shdr *code = &g_array_index(sections, struct elf_section, code_number).header;
    const GElf_Shdr *symbols_header = find_section(sections, ".symtab", NULL);
    const GElf_Shdr *names_header = find_section(sections, ".strtab", NULL);
    struct file_part symbols, names;
    if (!symbols_header || !names_header || symbols_header->sh_entsize != sizeof(Elf64_Sym) ||
        !locate(file, symbols_header, &symbols, NULL) || !locate(file, names_header, &names, NULL))
        return;
    uint64_t local_count = MIN(symbols_header->sh_info, symbols.length / sizeof(Elf64_Sym));
    Elf64_Sym batch[SYMBOLS_PER_READ];
    uint32_t file_name = 0;
    for (uint64_t i = 0; i < local_count; i++) {
        if (i % SYMBOLS_PER_READ == 0 &&
            !file_part_read(symbols, i * sizeof *batch, batch,
                            MIN(local_count - i, SYMBOLS_PER_READ) * sizeof *batch, NULL))
            return;
        const Elf64_Sym *symbol = &batch[i % SYMBOLS_PER_READ];
        if (ELF64_ST_TYPE(symbol->st_info) == STT_FILE)
            file_name = symbol->st_name;
        if (!file_name || symbol->st_shndx != code_number ||
            (ELF64_ST_TYPE(symbol->st_info) == STT_SECTION && !container->is_host_object))
            continue;
        g_autofree char *source = read_source_name(names, file_name, &container->compile_id);
        if (source)
            name_fatbin(container, first_entry,
                        container->code.offset + symbol->st_value - code->sh_addr, source);
        file_name = 0;
    }
}

static bool read_code(struct container *container, struct file_part file, const GArray *sections,
                      guint number, GError **error)
{
    guint first = container->entries->len;
    if (!locate(file, &g_array_index(sections, struct elf_section, number).header, &container->code,
                error) ||
        !fatbin_list(container->code, container->entries, container->texts, error))
        return false;
    /* The header of linked code lists the sources of all that went into it. */
    for (guint i = first; container->links && i < container->entries->len; i++)
        g_array_index(container->entries, struct code_entry, i).source = NULL;
    name_sources(container, file, sections, number, first);
    return true;
}

/* Assembly that names no section puts its data in ".text". */
static bool may_hold_data(const struct elf_section *section)
{
    return (section->header.sh_type == SHT_PROGBITS ||
            g_str_equal(section->name, ".llvm.offloading")) &&
           section->header.sh_size >= SMALLEST_CODE_BYTES &&
           !g_str_has_prefix(section->name, ".debug") &&
           !g_str_has_prefix(section->name, ".text.") && !g_str_equal(section->name, ".eh_frame") &&
           !g_str_equal(section->name, FINAL_CODE_SECTION) &&
           !g_str_equal(section->name, RELOCATABLE_CODE_SECTION);
}

/* Sections that overlap are damage, and must not multiply the work. */
static void list_data(struct container *container, struct file_part file, const GArray *sections)
{
    uint64_t budget = file.length;
    for (guint i = 0; i < sections->len; i++) {
        const struct elf_section *section = &g_array_index(sections, struct elf_section, i);
        struct file_part data;
        if (may_hold_data(section) && locate(file, &section->header, &data, NULL) &&
            budget_spend(&budget, data.length, NULL))
            g_array_append_val(container->data, data);
    }
}

/* With -flto, GCC compresses the assembly that holds the fat binary, and names a section after each
 * function, such as the one that registers the kernels. */
static bool has_host_lto(const GArray *sections)
{
    for (guint i = 0; i < sections->len; i++) {
        const char *name = g_array_index(sections, struct elf_section, i).name;
        if (g_str_has_prefix(name, ".gnu.lto_") && strstr(name, "__device_stub__"))
            return true;
    }
    return false;
}

static bool read_host_file(struct container *container, struct file_part file, GError **error)
{
    elf_start();
    g_autoptr(Elf) elf = elf_begin(file.fd, ELF_C_READ, NULL);
    GElf_Ehdr header;
    if (!elf || !gelf_getehdr(elf, &header))
        return fail(error, ERROR_INVALID, "its ELF header is damaged or cut off");
    container->is_host_object = header.e_type == ET_REL;
    container->is_host_program = !container->is_host_object;
    g_autoptr(GArray) sections = elf_list_sections(elf, error);
    if (!sections)
        return false;

    struct file_part names;
    const GElf_Shdr *modules = find_section(sections, "__nv_module_id", NULL);
    if (modules && !(locate(file, modules, &names, error) && read_modules(container, names, error)))
        return false;
    list_data(container, file, sections);
    container->has_host_lto = has_host_lto(sections);
    guint number;
    if (find_section(sections, FINAL_CODE_SECTION, &number) &&
        !read_code(container, file, sections, number, error))
        return false;
    /* A program still holds the relocatable code from which its final code was linked. */
    guint final_count = container->entries->len;
    if ((final_count > 0 && (container->links || container->is_host_program)) ||
        !find_section(sections, RELOCATABLE_CODE_SECTION, &number))
        return true;
    container->relocatable = true;
    if (!read_code(container, file, sections, number, error))
        return false;
    for (guint i = final_count; i < container->entries->len; i++)
        g_array_index(container->entries, struct code_entry, i).relocatable = true;
    return true;
}

struct container *container_open(struct file_part file, GError **error)
{
    g_autoptr(container_t) container = g_new0(struct container, 1);
    container->entries = g_array_new(false, false, sizeof(struct code_entry));
    container->data = g_array_new(false, false, sizeof(struct file_part));
    container->modules = g_ptr_array_new_with_free_func(g_free);
    container->texts = g_string_chunk_new(FILE_NAME_BYTES);

    char buffer[sizeof(Elf64_Ehdr)];
    struct span head = {buffer, buffer + MIN(sizeof buffer, file.length)};
    if (!file_part_read(file, 0, buffer, span_length(head), error))
        return NULL;
    bool done = true;
    if (span_starts(head, FATBIN_MAGIC)) {
        container->code = file;
        done = fatbin_list(file, container->entries, container->texts, error);
    } else if (span_starts(head, CUPY_NAMES_MAGIC)) {
        container->code = file;
        done =
            embedded_list(file, container->entries, container->texts, error) &&
            (container->entries->len > 0 || fail(error, ERROR_INVALID, "it is damaged or cut off"));
    } else if (span_starts(head, LTO_IR_MAGIC)) {
        g_array_append_val(container->entries, ((struct code_entry){CODE_LTO}));
    } else if (!span_starts(head, ELFMAG)) {
        done = fail(error, ERROR_INVALID, "it is neither an ELF file nor a fat binary");
    } else if (span_number(head, ELF_MACHINE) == EM_CUDA) {
        struct code_entry cubin = {CODE_CUBIN, .stored = file, .expanded_bytes = file.length};
        container->code = file;
        g_array_append_val(container->entries, cubin);
    } else {
        done = read_host_file(container, file, error);
    }
    return done ? g_steal_pointer(&container) : NULL;
}

GArray *container_find_embedded(struct container *container, GError **error)
{
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(struct code_entry));
    for (guint i = 0; i < container->data->len; i++)
        if (!embedded_list(g_array_index(container->data, struct file_part, i), entries,
                           container->texts, error))
            return NULL;
    return g_steal_pointer(&entries);
}

bool container_shows_code(struct file_part file)
{
    char buffer[sizeof(Elf64_Ehdr)];
    struct span head = {buffer, buffer + MIN(sizeof buffer, file.length)};
    return file_part_read(file, 0, buffer, span_length(head), NULL) && !span_empty(head) &&
           (!span_starts(head, ELFMAG) || span_number(head, ELF_MACHINE) == EM_CUDA ||
            embedded_has_trace(file));
}

void container_free(struct container *container)
{
    if (!container)
        return;
    g_array_unref(container->entries);
    g_array_unref(container->data);
    g_ptr_array_unref(container->modules);
    g_string_chunk_free(container->texts);
    g_free(container);
}
