/* Checks over all ways through the code that each indexed read has the base that was found. */
#pragma once
#include "lib/code/module.h"

/* What an instruction was taken to do, when they were followed in their order. */
enum index_role {
    INDEX_NO_NUMBER,
    INDEX_ADDS_ZERO,
    INDEX_ADDS_BASE,
    INDEX_ADDS_STEP, /* within a variable */
    INDEX_ADDS_OTHER,
    INDEX_READS_BY_BASE,         /* which is in its register */
    INDEX_READS_BY_DISPLACEMENT, /* which is the start of a variable */
    INDEX_READS_FIRST_VARIABLE,  /* which needs neither */
};

/* `roles` has one for each instruction of the section. False if a read may reach any variable. */
bool index_roles_hold(const struct code_module *module, const struct code_section *section,
                      const uint8_t *roles);
