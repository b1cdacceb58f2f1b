#include "lib/input/file_name.h"

#include "lib/base/span.h"
#include "lib/kernel/source_name.h"

static bool take_any_end(struct span *name, const char *const *endings)
{
    for (; *endings; endings++)
        if (span_take_end(name, *endings))
            return true;
    return false;
}

static struct span without_compression(const char *path)
{
    struct span name = span_of(path);
    take_any_end(&name, (const char *const[]){".gz", ".zst", ".xz", ".bz2", NULL});
    return name;
}

bool file_name_is_of_device_code(const char *path)
{
    struct span name = without_compression(path);
    return take_any_end(&name,
                        (const char *const[]){".cu.o", ".cu.obj", ".cubin", ".fatbin", NULL});
}

bool file_name_allows_device_code(const char *path)
{
    struct span name = without_compression(path);
    g_autofree char *plain = span_dup(name);
    g_autofree char *library = source_of_library(plain);
    if (take_any_end(&name, (const char *const[]){".o", ".obj", NULL}))
        return !take_any_end(&name, (const char *const[]){".c", ".cc", ".cpp", ".cxx", NULL});
    return library || file_name_is_of_device_code(path) ||
           take_any_end(&name, (const char *const[]){".ptx", ".whl", ".conda", NULL});
}

bool file_name_is_of_archive(const char *path)
{
    struct span name = without_compression(path);
    return take_any_end(&name, (const char *const[]){".tar", ".tgz", ".zip", NULL});
}
