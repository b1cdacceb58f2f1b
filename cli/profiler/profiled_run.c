#include "cli/profiler/profiled_run.h"

#include "cli/files.h"
#include "cli/process.h"
#include "cli/profiler/variables.h"
#include "cli/scratch.h"
#include "lib/base/disk.h"
#include "lib/base/system.h"
#include "lib/input/profile/profile_file.h"

#include <dlfcn.h>
#include <stdlib.h>

extern const struct embedded_file injection_library[];

static void add_toolkit(GString *path, const char *root)
{
    static const char *const folders[] = {"lib64", "lib", "extras/CUPTI/lib64"};
    for (size_t i = 0; root && i < G_N_ELEMENTS(folders); i++)
        g_string_append_printf(path, "%s/%s/:", root, folders[i]);
}

static char *cupti_path(const char *given)
{
    GString *path = g_string_new(NULL);
    if (given) {
        g_autofree char *whole = g_canonicalize_filename(given, NULL);
        if (!g_file_test(whole, G_FILE_TEST_IS_DIR))
            *strrchr(whole, '/') = '\0';
        g_string_append_printf(path, "%s/:", whole);
    }
    add_toolkit(path, environment_get("CUDA_HOME"));
    add_toolkit(path, environment_get("CUDA_PATH"));
    g_autofree char *nvcc = g_find_program_in_path("nvcc");
    g_autofree char *real_nvcc = nvcc ? realpath(nvcc, NULL) : NULL;
    g_autofree char *beside_nvcc = real_nvcc ? g_canonicalize_filename("../..", real_nvcc) : NULL;
    add_toolkit(path, beside_nvcc);
    add_toolkit(path, environment_get("CONDA_PREFIX"));
    add_toolkit(path, "/usr/local/cuda");
    return g_string_free(path, false);
}

static void add_problem(struct profiled_run *run, const char *problem)
{
    if (!g_ptr_array_find_with_equal_func(run->problems, problem, g_str_equal, NULL))
        g_ptr_array_add(run->problems, g_strdup(problem));
}

static void collect_file(struct profiled_run *run, const char *path)
{
    g_autofree char *problem = NULL;
    if (g_str_has_suffix(path, SUFFIX_PROBLEM) && g_file_get_contents(path, &problem, NULL, NULL))
        add_problem(run, problem);
    if (!g_str_has_suffix(path, SUFFIX_LAUNCHES))
        return;
    g_autoptr(FILE) file = fopen(path, "re");
    g_autoptr(GError) error = NULL;
    if (!profile_add_file(run->profile, file ? fileno(file) : -1, "a process's launches", &error))
        add_problem(run, error->message);
    g_autofree char *stem = g_strndup(path, strlen(path) - strlen(SUFFIX_LAUNCHES));
    g_autofree char *marker = g_strconcat(stem, SUFFIX_RUNNING, NULL);
    if (g_file_test(marker, G_FILE_TEST_EXISTS))
        add_problem(run, "a process was killed or still runs, so its last launches may be missing");
}

static const char *explain_emptiness(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    if (!driver)
        return "this machine has no NVIDIA driver (libcuda.so.1): take the profile on one with a "
               "GPU";
    dlclose(driver);
    return "no kernel was launched. Check that the command sees a GPU (nvidia-smi), and that it "
           "runs on this machine, with its environment and outside any container that it starts";
}

static void collect(struct profiled_run *run, const char *scratch)
{
    g_autoptr(GPtrArray) names = files_list(scratch, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(scratch, names->pdata[i], NULL);
        collect_file(run, path);
    }
    run->profile->tool = "ptxtrack";
    if (!run->profile->observations->len && !run->problems->len)
        add_problem(run, explain_emptiness());
}

static void pass_on(int stream, const char *bytes, size_t length, G_GNUC_UNUSED void *data)
{
    disk_write_all(stream, bytes, length, NULL, NULL);
}

struct profiled_run *profiled_run_start(char **command, const char *cupti, GError **error)
{
    g_autoptr(scratch_folder_t) scratch = scratch_folder_new(error);
    g_autofree char *library =
        scratch ? scratch_folder_add_library(scratch, injection_library, error) : NULL;
    if (!library)
        return NULL;
    g_autofree char *search = cupti_path(cupti);
    g_auto(GStrv) environment = g_get_environ();
    environment = scratch_preload(environment, library);
    environment = g_environ_setenv(environment, "CUDA_INJECTION64_PATH", library, true);
    environment = g_environ_setenv(environment, VARIABLE_PROFILE_FOLDER, scratch, true);
    environment = g_environ_setenv(environment, VARIABLE_CUPTI_PATH, search, true);

    struct process_request request = {
        .argv = command, .environment = environment, .on_output = pass_on};
    struct process_result result;
    if (!process_run(&request, &result, error))
        return NULL;
    struct profiled_run run = {result.wait_status, profile_new(),
                               g_ptr_array_new_with_free_func(g_free)};
    collect(&run, scratch);
    return g_memdup2(&run, sizeof run);
}

void profiled_run_free(struct profiled_run *run)
{
    profile_free(run->profile);
    g_ptr_array_unref(run->problems);
    g_free(run);
}
