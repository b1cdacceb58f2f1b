#include "cli/path.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

char *path_resolve(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *real = realpath(folder, NULL);
    return real ? g_canonicalize_filename(name, real) : g_canonicalize_filename(path, NULL);
}

const char *path_within(const char *path, const char *folder)
{
    if (!folder || strncmp(path, folder, strlen(folder)) != 0)
        return NULL;
    const char *rest = path + strlen(folder);
    return g_str_has_suffix(folder, "/") || !*rest ? rest : *rest == '/' ? rest + 1 : NULL;
}

static void go_up(char *folder)
{
    char *slash = strrchr(folder, '/');
    slash[slash == folder] = '\0';
}

char *path_relative(const char *path, const char *folder)
{
    g_autofree char *common = g_strdup(folder);
    GString *way = g_string_new(NULL);
    for (; !path_within(path, common); go_up(common))
        g_string_append(way, "../");
    return g_string_free(g_string_append(way, path_within(path, common)), false);
}

char *path_cmake_top(const char *path)
{
    for (g_autofree char *folder = g_strdup(path); folder[1]; go_up(folder)) {
        g_autofree char *cache = g_build_filename(folder, "CMakeCache.txt", NULL);
        if (g_file_test(cache, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&folder);
    }
    return NULL;
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool path_has_suffix(const char *path, const char *suffixes)
{
    const char *suffix = strrchr(path_name(path), '.');
    for (const char *at = suffixes; suffix && (at = strstr(at, suffix)); at++)
        if (at[strlen(suffix)] == ' ' || !at[strlen(suffix)])
            return true;
    return false;
}

int path_common_ending(const char *left, const char *right)
{
    const char *in_left = left + strlen(left), *in_right = right + strlen(right);
    int count = 0;
    for (; in_left > left && in_right > right && in_left[-1] == in_right[-1]; in_left--, in_right--)
        count += in_left[-1] == '/';
    bool ends_at_part = (in_left == left || in_left[-1] == '/') &&
                        (in_right == right || in_right[-1] == '/') && *in_left != '/';
    return count + ends_at_part;
}

int64_t path_time(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return PATH_ABSENT;
    return CLAMP(status.st_mtim.tv_sec, 0, INT64_MAX / PATH_SECOND / 2) * PATH_SECOND +
           status.st_mtim.tv_nsec;
}

bool path_is_probe(const char *path)
{
    return strstr(path, "/CMakeFiles/CMakeTmp/") || strstr(path, "/CMakeFiles/CMakeScratch/") ||
           strstr(path, "/CompilerIdCUDA/") || strstr(path, "/CMakeFiles/cmTC_") ||
           strstr(path, "/meson-private/");
}

char *path_read(const char *path, gsize *length)
{
    char *contents = NULL;
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        g_file_get_contents(path, &contents, length, NULL);
    return contents;
}
