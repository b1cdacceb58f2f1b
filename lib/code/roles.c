#include "lib/code/roles.h"

static enum routine_role role_of_external(const char *name)
{
    if (g_str_equal(name, "vprintf"))
        return ROLE_PRINTF;
    if (g_str_equal(name, "__assertfail"))
        return ROLE_ASSERT;
    return g_str_equal(name, "malloc") || g_str_equal(name, "free") ? ROLE_HEAP : ROLE_EXTERNAL;
}

static bool is_built_in(const char *name)
{
    return g_str_has_prefix(name, "__cuda_") || g_str_has_prefix(name, "__internal_") ||
           g_str_has_prefix(name, "__nv_");
}

enum routine_role role_of_symbol(const struct code_symbol *symbol)
{
    if (symbol->is_kernel)
        return ROLE_KERNEL;
    /* A copy in its caller's section is named "$CALLER$CALLEE". */
    const char *separator = strrchr(symbol->name, '$');
    const char *name = separator ? separator + 1 : symbol->name;
    if (!is_built_in(name) || g_str_has_prefix(name, "__nv_static_"))
        return symbol->section ? ROLE_FUNCTION : role_of_external(name);
    if (strstr(name, "slowpath") || strstr(name, "mediumpath") || strstr(name, "_f64_full"))
        return ROLE_SLOW_PATH;
    return strstr(name, "_div_") || strstr(name, "_rem_") ? ROLE_DIVISION : ROLE_BUILT_IN;
}

bool is_in_another_file(const struct code_symbol *symbol)
{
    const char *name = symbol->name;
    /* Dynamic shared memory is declared as an extern array, which nothing defines. */
    if (symbol->section || symbol->is_shared || !*name || *name == '.')
        return false;
    return g_str_has_prefix(name, "__nv_static_") ||
           (!g_str_has_prefix(name, "__") && !g_str_has_prefix(name, "cuda") &&
            role_of_external(name) == ROLE_EXTERNAL);
}
