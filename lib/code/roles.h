/* What a routine is for, as its symbol shows. */
#pragma once
#include "lib/code/module.h"
#include "lib/code/routine.h"

enum routine_role role_of_symbol(const struct code_symbol *symbol);

/* Whether another of the program's files defines it, and not this one, the toolkit or the driver.
 */
bool is_in_another_file(const struct code_symbol *symbol);
