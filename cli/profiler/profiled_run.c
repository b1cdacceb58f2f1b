#include "cli/profiler/profiled_run.h"

#include "cli/files.h"
#include "cli/profiler/variables.h"
#include "cli/scratch.h"
#include "lib/base/disk.h"
#include "lib/base/system.h"
#include "lib/input/profile/profile_file.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>

#define LAST_OUTPUT_BYTES 400

/* The device runtime's functions that launch a kernel, from CUDA 12 on and before it. */
static const char *const device_launchers[] = {"cudaCDP2LaunchDevice", "cudaLaunchDevice", NULL};

extern const struct embedded_file injection_library[];

const struct option_spec cupti_options[] = {
    {"cupti", PARAMETER_TEXT, "DIR", "The folder with libcupti.so (default: the CUDA toolkit's)"},
    {0},
};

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

static void collect_launches(struct profiled_run *run, const char *path)
{
    g_autoptr(FILE) file = fopen(path, "re");
    g_autoptr(GError) error = NULL;
    if (!profile_add_file(run->profile, file ? fileno(file) : -1, "a process's launches", &error))
        add_problem(run, error->message);
}

/* CUPTI keeps back a buffer while a kernel in it runs, so a busy process may have saved nothing. */
static void collect_unfinished(struct profiled_run *run, const char *marker)
{
    g_autofree char *stem = g_strndup(marker, strlen(marker) - strlen(SUFFIX_RUNNING));
    g_autofree char *problem = g_strconcat(stem, SUFFIX_PROBLEM, NULL);
    if (!g_file_test(problem, G_FILE_TEST_EXISTS))
        add_problem(run, "a process was killed or still runs, so its launches may be missing");
}

/* CUPTI reports no kernel that another launched. */
static void collect_code(struct profiled_run *run, const char *path, GPtrArray *cubins)
{
    g_ptr_array_add(cubins, g_strdup(path));
    g_autoptr(GMappedFile) cubin = g_mapped_file_new(path, false, NULL);
    size_t length = cubin ? g_mapped_file_get_length(cubin) : 0;
    for (const char *const *name = device_launchers; length && *name; name++)
        if (memmem(g_mapped_file_get_contents(cubin), length, *name, strlen(*name)))
            add_problem(run, "kernels that are launched by other kernels (dynamic parallelism) "
                             "are not seen, so their time is missing");
}

static void collect_file(struct profiled_run *run, const char *path, GPtrArray *cubins)
{
    g_autofree char *problem = NULL;
    if (g_str_has_suffix(path, SUFFIX_PROBLEM) && g_file_get_contents(path, &problem, NULL, NULL))
        add_problem(run, problem);
    else if (g_str_has_suffix(path, SUFFIX_LAUNCHES))
        collect_launches(run, path);
    else if (g_str_has_suffix(path, SUFFIX_RUNNING))
        collect_unfinished(run, path);
    else if (g_str_has_suffix(path, SUFFIX_CODE))
        collect_code(run, path, cubins);
    else if (g_str_has_suffix(path, SUFFIX_SEQUENCE) && run->sequence)
        launch_sequence_add_file(run->sequence, path);
}

static const char *explain_emptiness(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    if (!driver)
        return "this machine has no NVIDIA driver (libcuda.so.1): use one with a GPU";
    dlclose(driver);
    return "no kernel was launched. Check that the command sees a GPU (nvidia-smi), and that it "
           "runs on this machine, with its environment and outside any container that it starts";
}

/* The reader's threads outlive it, and inherit the mask. One that took SIGCHLD would leave the next
 * run waiting for ever. */
static void read_code(struct profiled_run *run, const GPtrArray *cubins)
{
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    run->kernels = loaded_kernels_read(cubins, run->profile);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

static void collect(struct profiled_run *run, const char *scratch, bool wants_code)
{
    g_autoptr(GPtrArray) cubins = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) names = files_list(scratch, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(scratch, names->pdata[i], NULL);
        collect_file(run, path, cubins);
    }
    if (run->sequence)
        launch_sequence_share_overlaps(run->sequence);
    run->profile->tool = "ptxtrack";
    if (!run->profile->observations->len && !run->problems->len)
        add_problem(run, explain_emptiness());
    profile_add_missing(run->profile, run->problems->len ? run->problems->pdata[0] : NULL);
    if (wants_code)
        read_code(run, cubins);
}

static void take_output(int stream, const char *bytes, size_t length, void *last_output)
{
    GString *kept = last_output;
    if (!kept) {
        disk_write_all(stream, bytes, length, NULL, NULL);
        return;
    }
    g_string_append_len(kept, bytes, (gssize)length);
    if (kept->len > LAST_OUTPUT_BYTES)
        g_string_erase(kept, 0, (gssize)kept->len - LAST_OUTPUT_BYTES);
}

struct profiled_run *profiled_run_start(const struct profiling_request *request, GError **error)
{
    g_autoptr(scratch_folder_t) scratch = scratch_folder_new(error);
    g_autofree char *library =
        scratch ? scratch_folder_add_library(scratch, injection_library, error) : NULL;
    if (!library)
        return NULL;
    g_autofree char *search = cupti_path(request->cupti);
    g_auto(GStrv) environment = g_get_environ();
    environment = scratch_preload(environment, library);
    environment = g_environ_setenv(environment, "CUDA_INJECTION64_PATH", library, true);
    environment = g_environ_setenv(environment, VARIABLE_PROFILE_FOLDER, scratch, true);
    environment = g_environ_setenv(environment, VARIABLE_CUPTI_PATH, search, true);
    if (request->wants_code)
        environment = g_environ_setenv(environment, VARIABLE_KEEP_CODE, "1", true);
    if (request->wants_sequence)
        environment = g_environ_setenv(environment, VARIABLE_KEEP_SEQUENCE, "1", true);

    g_autoptr(profiled_run_t) run = g_new0(struct profiled_run, 1);
    run->profile = profile_new();
    run->problems = g_ptr_array_new_with_free_func(g_free);
    run->sequence = request->wants_sequence ? launch_sequence_new() : NULL;
    run->last_output = request->is_quiet ? g_string_new(NULL) : NULL;
    struct process_request process = {.argv = request->command,
                                      .environment = environment,
                                      .unattended = request->is_quiet,
                                      .on_output = take_output,
                                      .data = run->last_output};
    if (!process_run(&process, &run->result, error))
        return NULL;
    collect(run, scratch, request->wants_code);
    return g_steal_pointer(&run);
}

void profiled_run_free(struct profiled_run *run)
{
    profile_free(run->profile);
    g_ptr_array_unref(run->problems);
    g_clear_pointer(&run->kernels, loaded_kernels_free);
    g_clear_pointer(&run->sequence, launch_sequence_free);
    if (run->last_output)
        g_string_free(run->last_output, true);
    g_free(run);
}
