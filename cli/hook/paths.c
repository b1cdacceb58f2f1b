#include "cli/hook/paths.h"

#include "cli/hook/variables.h"
#include "cli/vcs/git.h"

#include <stdlib.h>
#include <string.h>

#define CMAKE_CACHE "CMakeCache.txt"
#define CMAKE_SOURCE_KEY "\nCMAKE_HOME_DIRECTORY:INTERNAL="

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
        g_autofree char *cache = g_build_filename(folder, CMAKE_CACHE, NULL);
        if (g_file_test(cache, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&folder);
    }
    return NULL;
}

char *path_cmake_sources(const char *top)
{
    g_autofree char *path = top ? g_build_filename(top, CMAKE_CACHE, NULL) : NULL;
    g_autofree char *cache = NULL;
    char *entry = path && g_file_get_contents(path, &cache, NULL, NULL)
                      ? strstr(cache, CMAKE_SOURCE_KEY)
                      : NULL;
    if (!entry)
        return NULL;
    entry += strlen(CMAKE_SOURCE_KEY);
    entry[strcspn(entry, "\r\n")] = '\0';
    return realpath(entry, NULL);
}

char *path_source_name(const char *path)
{
    g_autofree char *here = realpath(".", NULL);
    return path_source_name_from(path, here);
}

char *path_source_name_from(const char *path, const char *here)
{
    g_autofree char *build = here ? path_cmake_top(here) : NULL;
    g_autofree char *project = path_cmake_sources(build);
    /* Generated and fetched sources: the build folder's own name is anyone's choice. */
    if (project && path_within(path, build) && !path_within(project, build))
        return g_strconcat("<build>/", path_within(path, build), NULL);

    const char *variable = g_getenv(VARIABLE_SOURCE_ROOT);
    g_autofree char *chosen = variable ? realpath(variable, NULL) : NULL;
    g_autofree char *repository = git_top_folder(path);
    const char *roots[] = {chosen, repository, project, here};
    for (size_t i = 0; i < G_N_ELEMENTS(roots); i++)
        if (path_within(path, roots[i]))
            return g_strdup(path_within(path, roots[i]));
    /* Outside any project. A neighbour keeps its name when both move; a system file, when one does.
     */
    g_autofree char *above = here ? g_path_get_dirname(here) : NULL;
    return above && above[1] && path_within(path, above) ? path_relative(path, here)
                                                         : g_strdup(path);
}

bool path_is_probe(const char *path)
{
    return strstr(path, "/CMakeFiles/CMakeTmp/") || strstr(path, "/CMakeFiles/CMakeScratch/") ||
           strstr(path, "/CompilerIdCUDA/") || strstr(path, "/CMakeFiles/cmTC_") ||
           strstr(path, "/meson-private/");
}
