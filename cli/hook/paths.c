#include "cli/hook/paths.h"

#include "cli/hook/variables.h"
#include "cli/vcs/git.h"

#include <stdlib.h>
#include <string.h>

#define CMAKE_CACHE "CMakeCache.txt"
#define CMAKE_SOURCE_KEY "\nCMAKE_HOME_DIRECTORY:INTERNAL="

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
