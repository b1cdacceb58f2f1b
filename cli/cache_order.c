#include "cli/cache_order.h"

#include "cli/output.h"

#include <string.h>
#include <unistd.h>

#define CMAKE_PACKAGE "share/cmake/ptxtrack/ptxtrack-config.cmake"

static void explain(const char *what_happened, const char *cache)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *package =
        program ? g_canonicalize_filename("../../" CMAKE_PACKAGE, program) : NULL;
    bool installed = package && g_file_test(package, G_FILE_TEST_EXISTS);
    output_message(
        "%s. The order must be `ptxtrack cc %s nvcc`. With CMake, replace "
        "-DCMAKE_CUDA_COMPILER_LAUNCHER by -DCMAKE_PROJECT_INCLUDE=%s, which sees to that",
        what_happened, cache, installed ? package : "PREFIX/" CMAKE_PACKAGE);
}

bool cache_order_explain_probe(char **words)
{
    if (!g_str_equal(words[0], "-E") && !g_str_equal(words[0], "-vV"))
        return false;
    explain("a compiler cache stands in front of ptxtrack and takes it for the compiler",
            "sccache");
    return true;
}

static bool parent_has_variable(const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/environ", (int)getppid());
    g_autofree char *variables = NULL;
    gsize length;
    return g_file_get_contents(path, &variables, &length, NULL) &&
           memmem(variables, length, name, strlen(name));
}

void cache_order_explain_bypass(char **argv)
{
    /* A user who turns ccache off sets the same variable, but for the build tool too. */
    if (g_getenv("CCACHE_DISABLE") && !parent_has_variable("CCACHE_DISABLE=") &&
        !strstr(argv[0], "ccache"))
        explain("ccache stands in front of ptxtrack, so it caches nothing", "ccache");
}
