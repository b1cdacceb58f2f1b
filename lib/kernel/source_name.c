#include "lib/kernel/source_name.h"

#include "lib/base/span.h"

const char *source_file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool source_stems_agree(const char *left, const char *right)
{
    left = source_file_name(left);
    right = source_file_name(right);
    size_t length = strcspn(left, ".");
    return length == strcspn(right, ".") && memcmp(left, right, length) == 0;
}

char *source_of_library(const char *path)
{
    const char *name = source_file_name(path), *version = strstr(name, ".so.");
    if (version && g_ascii_isdigit(version[strlen(".so.")]))
        return g_strndup(name, version - name + strlen(".so"));
    return source_names_library(name) ? g_strdup(name) : NULL;
}

bool source_names_library(const char *source)
{
    return source && (g_str_has_suffix(source, ".so") || g_str_has_suffix(source, ".a"));
}
