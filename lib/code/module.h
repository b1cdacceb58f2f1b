/* The parts of a cubin that its code is made of or refers to, apart from the file's format. */
#pragma once
#include "lib/code/instruction.h"

enum section_use {
    SECTION_OTHER,
    SECTION_CODE,
    SECTION_CONSTANTS,
    SECTION_GLOBALS,
};

#define BANK_PARAMETERS 0
#define BANK_VARIABLES 3 /* those declared __constant__ */
#define ADDRESS_BYTES 8
#define BANK_COUNT 32

struct code_symbol {
    const char *name;
    uint32_t section; /* 0 if it is defined elsewhere */
    uint64_t offset;
    uint64_t size;
    bool is_function;
    bool is_kernel;
    bool is_shared;
    bool is_section; /* stands for the start of its section */
};

struct code_relocation {
    uint32_t section;
    uint32_t symbol;
    uint32_t type;
    uint64_t offset;
    int64_t addend;
};

struct code_section {
    enum section_use use;
    struct span bytes; /* empty if the file does not hold them */
    uint64_t size;
    uint32_t bank;
    uint32_t owner; /* the section of the code whose own constants these are, or 0 */
    /* Of code, the section of its own constants, apart from parameters. Of that, the next. Or 0. */
    uint32_t constants;
    uint64_t launch_digest; /* of a kernel: what it fixes of its launch, outside its code */
    /* Each in order of offset. The symbols are those of functions and variables. */
    const struct code_relocation *relocations;
    uint32_t relocation_count;
    const struct code_symbol *const *symbols;
    uint32_t symbol_count;
};

/* Every number of a section or symbol in it is in range. */
struct code_module {
    int arch;
    bool is_relocatable; /* so that every use of a variable has a relocation */
    uint64_t byte_count; /* of the file */
    GArray *sections;    /* struct code_section */
    GArray *symbols;     /* struct code_symbol */
    GArray *relocations; /* struct code_relocation */
    GPtrArray *placed_symbols;
    uint32_t banks[BANK_COUNT]; /* the sections of the constants that have no owner, or 0 */
};

/* Fill its three arrays, and then call code_module_index(). It borrows names and bytes. */
struct code_module *code_module_new(int arch, uint64_t byte_count);
void code_module_index(struct code_module *module);
void code_module_free(struct code_module *module);
typedef struct code_module code_module_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(code_module_t, code_module_free)

SPAN_INLINE struct code_section *code_module_section(const struct code_module *module,
                                                     uint32_t number)
{
    return &g_array_index(module->sections, struct code_section, number);
}

SPAN_INLINE const struct code_symbol *code_module_symbol(const struct code_module *module,
                                                         uint32_t number)
{
    return &g_array_index(module->symbols, struct code_symbol, number);
}

SPAN_INLINE uint32_t code_module_symbol_number(const struct code_module *module,
                                               const struct code_symbol *symbol)
{
    return (uint32_t)(symbol - code_module_symbol(module, 0));
}

/* The last symbol that starts at or before the offset, or NULL. */
const struct code_symbol *code_section_symbol_before(const struct code_section *section,
                                                     uint64_t offset);
/* The variable that holds the byte at the offset, or NULL. */
const struct code_symbol *code_section_variable_at(const struct code_section *section,
                                                   uint64_t offset);
/* The first relocation in the `size` bytes from the offset, or NULL. */
const struct code_relocation *code_section_relocation_in(const struct code_section *section,
                                                         uint64_t offset, uint64_t size);
