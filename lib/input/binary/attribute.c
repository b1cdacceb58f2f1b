#include "lib/input/binary/attribute.h"

#include "lib/input/binary/elf_file.h"

/* An attribute has a format (1 byte), a code (1) and a value (2). In one format the value is the
 * length of the data that follows. */
#define HEAD_BYTES 4
#define FORMAT_WITH_DATA 4

bool attribute_take(struct span *list, struct attribute *attribute)
{
    attribute->code = span_number(*list, 1, 1);
    attribute->value = span_number(*list, 2, 2);
    bool has_data = span_number(*list, 0, 1) == FORMAT_WITH_DATA;
    if (!span_part(*list, HEAD_BYTES, has_data ? attribute->value : 0, &attribute->data))
        return false;
    list->at = attribute->data.end;
    return true;
}
