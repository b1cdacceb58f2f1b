/* What the readers of host objects and of cubins share: checked access to ELF sections. */
#pragma once
#include "lib/base/span.h"

#include <gelf.h>

/* False if the part does not lie within `whole`. */
bool span_part(struct span whole, uint64_t offset, uint64_t length, struct span *part);
/* A little-endian number of up to 8 bytes; 0 if it does not lie within `bytes`. */
uint64_t span_number(struct span bytes, size_t offset, size_t width);

/* Takes `bytes` from `*budget`. Sections can overlap and code can be compressed, so a small file
 * could otherwise ask for any amount of work. */
bool budget_spend(uint64_t *budget, uint64_t bytes, GError **error);

struct elf_section {
    const char *name;
    GElf_Shdr header;
    struct span contents; /* empty for a section that takes no room in the file */
    Elf_Scn *handle;
};

struct elf_file {
    Elf *elf;
    GElf_Ehdr header;
    GArray *sections; /* struct elf_section, by index */
};

/* Borrows the bytes. */
struct elf_file *elf_file_open(struct span bytes, uint64_t *budget, GError **error);
void elf_file_close(struct elf_file *file);
typedef struct elf_file elf_file_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(elf_file_t, elf_file_close)

/* The first section of that name, or NULL. */
const struct elf_section *elf_file_find(const struct elf_file *file, const char *name);
