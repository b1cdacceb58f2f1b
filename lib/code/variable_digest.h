/* What a variable is to the code that uses it: its name, its size and its first value. */
#pragma once
#include "lib/code/module.h"

/* Leaves out whatever depends only on the source's directory or on a function's name. */
uint64_t variable_digest(const struct code_module *module, const struct code_symbol *variable);
