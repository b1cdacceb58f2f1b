#include "lib/api/operation.h"

#include <string.h>

const struct parameter *api_find_parameter(const struct operation *operation, const char *name)
{
    for (const struct parameter *each = operation->parameters; each && each->name; each++)
        if (strcmp(each->name, name) == 0)
            return each;
    return NULL;
}
