#include "lib/input/binary/cubin_function_figures.h"

void cubin_function_add_spill(struct cubin_function *function, struct spill spill)
{
    if (!function->spills)
        function->spills = g_array_new(false, false, sizeof spill);
    g_array_append_val(function->spills, spill);
}
