#include "lib/input/binary/elf_file.h"

#include "lib/base/error.h"

#define BUDGET_PER_BYTE 16

bool span_part(struct span whole, uint64_t offset, uint64_t length, struct span *part)
{
    if (offset > span_length(whole) || length > span_length(whole) - offset)
        return false;
    *part = (struct span){whole.at + offset, whole.at + offset + length};
    return true;
}

uint64_t budget_for(struct span file)
{
    return BUDGET_PER_BYTE * (uint64_t)span_length(file);
}

bool budget_spend(uint64_t *budget, uint64_t bytes, GError **error)
{
    if (bytes > *budget)
        return fail(error, ERROR_INVALID, "its sections or names overlap, so it is damaged");
    *budget -= bytes;
    return true;
}

void elf_start(void)
{
    static gsize has_started;
    if (g_once_init_enter(&has_started))
        g_once_init_leave(&has_started, elf_version(EV_CURRENT));
}

GArray *elf_list_sections(Elf *elf, GError **error)
{
    GElf_Ehdr header;
    size_t count, names_number;
    if (!gelf_getehdr(elf, &header) || elf_getshdrnum(elf, &count) != 0 ||
        elf_getshdrstrndx(elf, &names_number) != 0 || (count == 0 && header.e_shoff != 0))
        return fail_null(error, ERROR_INVALID, "its ELF section table is damaged or cut off");
    /* elf_strptr would expand a compressed table of names to any size. */
    const Elf_Data *names = count ? elf_rawdata(elf_getscn(elf, names_number), NULL) : NULL;
    if (count && (!names || !names->d_buf || names->d_size == 0 ||
                  ((const char *)names->d_buf)[names->d_size - 1] != '\0'))
        return fail_null(error, ERROR_INVALID, "its ELF section names are damaged or cut off");

    g_autoptr(GArray) sections = g_array_sized_new(false, false, sizeof(struct elf_section), count);
    for (size_t i = 0; i < count; i++) {
        struct elf_section section = {.handle = elf_getscn(elf, i)};
        if (!gelf_getshdr(section.handle, &section.header) ||
            section.header.sh_name >= names->d_size)
            return fail_null(error, ERROR_INVALID, "its ELF section %zu is damaged", i);
        section.name = (const char *)names->d_buf + section.header.sh_name;
        g_array_append_val(sections, section);
    }
    return g_steal_pointer(&sections);
}

static bool find_contents(struct elf_file *file, GError **error)
{
    uint64_t budget = budget_for(file->bytes);
    for (guint i = 0; i < file->sections->len; i++) {
        struct elf_section *section = &g_array_index(file->sections, struct elf_section, i);
        if (!budget_spend(&budget, strlen(section->name), error))
            return false;
        /* Relocatable cubins have section types of their own that take no room either. */
        if (section->header.sh_type != SHT_NOBITS &&
            !span_part(file->bytes, section->header.sh_offset, section->header.sh_size,
                       &section->contents) &&
            (section->header.sh_type == SHT_PROGBITS ||
             g_str_has_prefix(section->name, ".nv.info")))
            return fail(error, ERROR_INVALID, "its ELF section %u is cut off", i);
    }
    return true;
}

struct elf_file *elf_file_open(struct span bytes, GError **error)
{
    elf_start();
    g_autoptr(elf_file_t) file = g_new0(struct elf_file, 1);
    file->bytes = bytes;
    /* libelf writes to the image only to swap its byte order. */
    if (span_length(bytes) >= sizeof(Elf64_Ehdr) && span_starts(bytes, ELFMAG) &&
        bytes.at[EI_DATA] == ELFDATA2LSB)
        file->elf = elf_memory((char *)bytes.at, span_length(bytes));
    if (!file->elf || !gelf_getehdr(file->elf, &file->header))
        return fail_null(error, ERROR_INVALID, "its ELF header is damaged or cut off");
    file->sections = elf_list_sections(file->elf, error);
    return file->sections && find_contents(file, error) ? g_steal_pointer(&file) : NULL;
}

void elf_file_close(struct elf_file *file)
{
    if (!file)
        return;
    elf_end(file->elf);
    g_clear_pointer(&file->sections, g_array_unref);
    g_free(file);
}

const struct elf_section *elf_file_section(const struct elf_file *file, size_t number)
{
    return number < file->sections->len ? &g_array_index(file->sections, struct elf_section, number)
                                        : NULL;
}

const struct elf_section *elf_file_find(const struct elf_file *file, const char *name)
{
    for (guint i = 0; i < file->sections->len; i++) {
        const struct elf_section *section = &g_array_index(file->sections, struct elf_section, i);
        if (g_str_equal(section->name, name))
            return section;
    }
    return NULL;
}
