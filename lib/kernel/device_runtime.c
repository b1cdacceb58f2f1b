#include "lib/kernel/device_runtime.h"

#include "lib/base/span.h"

#include <string.h>

static bool names_runtime_function(struct span name)
{
    if (span_take(&name, "_Z")) {
        while (g_ascii_isdigit(*name.at))
            name.at++;
        return span_starts(name, "cnprt");
    }
    return span_starts(name, "__cuda") || (span_take(&name, "cuda") && g_ascii_isupper(*name.at));
}

bool record_is_of_device_runtime(const struct record *record)
{
    const char *symbol = record->symbol;
    if (!symbol)
        return false;
    /* Its kernels are static, so their symbols name its source file. */
    if (g_str_has_prefix(symbol, "__nv_static_"))
        return strstr(symbol, "_cuda_device_runtime_");
    return record->kind == RECORD_FUNCTION && names_runtime_function(span_of(symbol));
}
