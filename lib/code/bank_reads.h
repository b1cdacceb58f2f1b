/* Which of a module's constants a section of linked code reads. Their offsets move whenever another
 * variable is added, and no relocation is left to say what each one means. */
#pragma once
#include "lib/code/module.h"

#define WHOLE_BANK UINT32_MAX

struct bank_read {
    uint32_t bank;   /* the number of its section */
    uint32_t offset; /* or WHOLE_BANK, if any part may be read */
};

struct bank_reads {
    GArray *reads; /* struct bank_read, in the order of the instructions */
    /* The code and its own constants, with zeros for the offsets that `reads` stand for. */
    GByteArray *code;
    GByteArray *constants;
    bool may_read_any_variable; /* by an index whose base is in doubt */
    bool calls_through_pointers;
};

void bank_reads_init(struct bank_reads *found);
void bank_reads_clear(struct bank_reads *found);

/* Replaces what `found` held. */
void bank_reads_find(const struct code_module *module, uint32_t section, struct bank_reads *found);
