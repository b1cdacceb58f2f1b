/* The instructions of an explained function, and how they changed. */
#pragma once
#include "lib/advice/explanation.h"
#include "lib/base/json.h"

/* Adds `gained` and `lost`: objects from the names of instructions to counts. */
void tallies_put_change(json_t *object, const GArray *tallies);
json_t *tallies_json(const GArray *tallies);

/* "in a loop: gained 4 DMUL; lost 4 FMUL". With `all`, no instruction is left out. */
void line_change_append_text(GString *out, const struct line_change *change, bool all);

/* What the function gained and lost as a whole; or, where it has no lines to show, what it has. */
void instructions_append_text(GString *out, const struct explanation *explanation, bool all);
void disassembly_append_text(GString *out, const struct explanation *explanation);
