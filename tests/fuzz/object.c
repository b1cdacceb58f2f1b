/* Host objects, fat binaries and cubins. */
#include "lib/input/binary/object.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(object_t) object = object_parse(bytes, length, &error);
    g_assert_true(!object != !error);
    return 0;
}
