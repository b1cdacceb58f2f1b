/* The library that `ptxtrack run` has every program of a build load. A CUDA compiler starts over
 * under `ptxtrack cc`, by whatever path it was called; any other program is left alone. */
#include "cli/hook/variables.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_clang_driver(const char *name)
{
    if (!starts_with(name, "clang"))
        return false;
    const char *version = name + strlen("clang");
    return !version[strspn(version, "+-.0123456789")];
}

static bool compiles_cuda(char **argv)
{
    const char *name = base_name(argv[0]);
    if (argv[1] && (strcmp(name, "ccache") == 0 || strcmp(name, "sccache") == 0))
        name = base_name((++argv)[0]);
    if (strcmp(name, "nvcc") == 0)
        return true;
    for (char **word = argv + 1; is_clang_driver(name) && *word; word++) {
        const char *extension = strrchr(*word, '.');
        if ((extension && strcmp(extension, ".cu") == 0) || starts_with(*word, "--cuda-") ||
            starts_with(*word, "--offload-arch=sm_"))
            return true;
    }
    return false;
}

/* glibc hands a constructor the program's arguments. */
__attribute__((constructor)) static void relaunch(int argc, char **argv)
{
    char *program = getenv(VARIABLE_PROGRAM);
    if (argc < 1 || !program || getenv(VARIABLE_LAUNCHED) || !compiles_cuda(argv))
        return;
    char **launch = calloc((size_t)argc + 3, sizeof *launch);
    if (!launch)
        return;
    launch[0] = program;
    launch[1] = "cc";
    memcpy(launch + 2, argv, (size_t)argc * sizeof *argv);
    /* The path that was executed, as PATH may lead elsewhere. */
    char *executed = (char *)getauxval(AT_EXECFN);
    if (executed && strcmp(base_name(executed), base_name(argv[0])) == 0)
        launch[2] = executed;
    execv(program, launch);
    free(launch);
}
