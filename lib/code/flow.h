/* Follows a routine's branches, to say of each instruction which loop it is in and if it is cold.
 */
#pragma once
#include "lib/code/routine.h"

/* The instructions are decoded from `bytes`, and a call to rare code has TRAIT_COLD. */
void flow_analyze(struct routine *routine, const char *bytes);

/* Decodes one function without knowing what it calls. It has no instructions if the architecture is
 * unknown. */
struct routine flow_decode_alone(struct span code, int arch);

/* Frees the instructions and loops. */
void routine_clear(struct routine *routine);
typedef struct routine routine_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(routine_t, routine_clear)
