#include "lib/base/choices.h"

#include <stdbool.h>

#define CHOICES_SHOWN 10

char *list_choices(GPtrArray *texts)
{
    GString *list = g_string_new(texts->len ? NULL : "none");
    for (size_t i = 0; i < MIN(texts->len, CHOICES_SHOWN); i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "", (const char *)texts->pdata[i]);
    g_string_append(list, texts->len > CHOICES_SHOWN ? ", ..." : "");
    g_ptr_array_unref(texts);
    return g_string_free(list, false);
}
