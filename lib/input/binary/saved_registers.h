/* A function with a frame of its own begins by saving its caller's registers there, and ends by
 * loading them back. ptxas counts both as spills, but marks neither. */
#pragma once
#include "lib/input/binary/cubin_function_figures.h"

/* The size of the frame that the function makes for itself; 0 if it makes none. */
int32_t saved_registers_frame(const struct cubin_function *function, int arch);
/* Adds those stores and loads to the function's marked spills. */
void saved_registers_add(struct cubin_function *function, int arch, int32_t frame_bytes);
