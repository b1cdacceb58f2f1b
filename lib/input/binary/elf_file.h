/* Checked access to the sections of an ELF file in memory. */
#pragma once
#include "lib/base/span.h"

#include <gelf.h>

/* False if the part does not lie within `whole`. */
bool span_part(struct span whole, uint64_t offset, uint64_t length, struct span *part);
/* A little-endian number of up to 8 bytes; 0 if it does not lie within `bytes`. */
SPAN_INLINE uint64_t span_number(struct span bytes, size_t offset, size_t width)
{
    uint64_t number = 0;
    if (bytes.at && offset <= span_length(bytes) && width <= span_length(bytes) - offset)
        memcpy(&number, bytes.at + offset, width);
    return GUINT64_FROM_LE(number);
}

/* Sections and names can overlap, so a small file could ask for any amount of work. A reader takes
 * what it handles from a budget in proportion to the file. */
uint64_t budget_for(struct span file);
bool budget_spend(uint64_t *budget, uint64_t bytes, GError **error);

struct elf_section {
    const char *name;
    GElf_Shdr header;
    struct span contents; /* empty for a section that takes no room in the file */
    Elf_Scn *handle;
};

struct elf_file {
    struct span bytes;
    Elf *elf;
    GElf_Ehdr header;
    GArray *sections; /* struct elf_section, by number */
};

/* Borrows the bytes. Any thread may open a file of its own. */
struct elf_file *elf_file_open(struct span bytes, GError **error);
void elf_file_close(struct elf_file *file);
typedef struct elf_file elf_file_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(elf_file_t, elf_file_close)

/* NULL if there is no such section. */
const struct elf_section *elf_file_section(const struct elf_file *file, size_t number);
const struct elf_section *elf_file_find(const struct elf_file *file, const char *name);

/* The headers and names of the sections of `elf`, as struct elf_section without contents. */
GArray *elf_list_sections(Elf *elf, GError **error);
/* To be called before libelf is. */
void elf_start(void);
