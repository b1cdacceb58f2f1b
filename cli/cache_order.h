/* A compiler cache must stand behind the launcher: `ptxtrack cc ccache nvcc`. In front of it, the
 * cache takes ptxtrack for the compiler. These say so, with the remedy. */
#pragma once
#include <stdbool.h>

/* sccache asks its compiler what it is, and fails the build with that program's answer. If `words`,
 * the program's arguments, are such a question, gives the answer and returns true. */
bool cache_order_explain_probe(char **words);

/* ccache gives up and runs the command, with a mark in its environment. `argv` is the compile. */
void cache_order_explain_bypass(char **argv);
