#include "lib/input/binary/elf_file.h"

#include "lib/base/error.h"

bool span_part(struct span whole, uint64_t offset, uint64_t length, struct span *part)
{
    if (offset > span_length(whole) || length > span_length(whole) - offset)
        return false;
    *part = (struct span){whole.at + offset, whole.at + offset + length};
    return true;
}

uint64_t span_number(struct span bytes, size_t offset, size_t width)
{
    struct span field;
    uint64_t number = 0;
    if (bytes.at && span_part(bytes, offset, width, &field))
        memcpy(&number, field.at, width);
    return GUINT64_FROM_LE(number);
}

bool budget_spend(uint64_t *budget, uint64_t bytes, GError **error)
{
    if (bytes > *budget)
        return fail(error, ERROR_TOO_LARGE, "its device code expands beyond reason");
    *budget -= bytes;
    return true;
}

static bool read_sections(struct elf_file *file, struct span bytes, uint64_t *budget,
                          GError **error)
{
    size_t count;
    size_t names;
    if (elf_getshdrnum(file->elf, &count) != 0 || elf_getshdrstrndx(file->elf, &names) != 0 ||
        (count == 0 && file->header.e_shoff != 0))
        return fail(error, ERROR_INVALID, "its ELF section table is damaged or cut off");
    for (size_t i = 0; i < count; i++) {
        struct elf_section section = {.handle = elf_getscn(file->elf, i)};
        /* libelf would expand a compressed string table to any size. */
        GElf_Shdr table;
        if (gelf_getshdr(section.handle, &section.header) &&
            gelf_getshdr(elf_getscn(file->elf, names), &table) &&
            !(table.sh_flags & SHF_COMPRESSED))
            section.name = elf_strptr(file->elf, names, section.header.sh_name);
        if (!section.name)
            return fail(error, ERROR_INVALID, "its ELF section %zu is damaged", i);
        if (!budget_spend(budget, strlen(section.name), error))
            return false;
        /* Relocatable cubins have section types of their own that take no room either. */
        bool has_room = section.header.sh_type != SHT_NOBITS;
        if (has_room &&
            !span_part(bytes, section.header.sh_offset, section.header.sh_size,
                       &section.contents) &&
            section.header.sh_type == SHT_PROGBITS)
            return fail(error, ERROR_INVALID, "its ELF section %zu is cut off", i);
        g_array_append_val(file->sections, section);
    }
    return true;
}

struct elf_file *elf_file_open(struct span bytes, uint64_t *budget, GError **error)
{
    elf_version(EV_CURRENT);
    g_autoptr(elf_file_t) file = g_new0(struct elf_file, 1);
    file->sections = g_array_new(false, false, sizeof(struct elf_section));
    /* libelf writes to the image only to swap its byte order. */
    if (span_length(bytes) >= sizeof(Elf64_Ehdr) && span_starts(bytes, ELFMAG) &&
        bytes.at[EI_DATA] == ELFDATA2LSB)
        file->elf = elf_memory((char *)bytes.at, span_length(bytes));
    if (!file->elf || !gelf_getehdr(file->elf, &file->header))
        return fail_null(error, ERROR_INVALID, "it is not a little-endian ELF file");
    return read_sections(file, bytes, budget, error) ? g_steal_pointer(&file) : NULL;
}

void elf_file_close(struct elf_file *file)
{
    if (!file)
        return;
    elf_end(file->elf);
    g_array_unref(file->sections);
    g_free(file);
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
