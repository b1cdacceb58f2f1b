#include "cli/hook/watched_build.h"

#include "cli/hook/gather.h"
#include "cli/hook/local_input.h"
#include "cli/hook/paths.h"
#include "cli/hook/source_paths.h"
#include "cli/hook/variables.h"
#include "cli/output.h"
#include "cli/scratch.h"
#include "cli/vcs/git.h"
#include "lib/base/disk.h"
#include "lib/base/embedded.h"
#include "lib/base/temporary.h"
#include "lib/input/input.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define TAIL_BYTES 4096
#define TAIL_LINES 8

extern const struct embedded_file preload_library[];

struct recorder {
    enum build_output output;
    int logs[2]; /* stdout and stderr apart, so that neither tears the other's lines */
    GString *tail;
};

static void on_output(int stream, const char *bytes, size_t length, void *data)
{
    struct recorder *recorder = data;
    if (recorder->output != BUILD_OUTPUT_HIDDEN)
        disk_write_all(recorder->output == BUILD_OUTPUT_SHOWN ? stream : STDERR_FILENO, bytes,
                       length, NULL, NULL);
    disk_write_all(recorder->logs[stream == STDERR_FILENO], bytes, length, NULL, NULL);
    g_string_append_len(recorder->tail, bytes, (gssize)length);
    if (recorder->tail->len > TAIL_BYTES)
        g_string_erase(recorder->tail, 0, (gssize)(recorder->tail->len - TAIL_BYTES));
}

static char **make_environment(const char *scratch, const char *folder, GError **error)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", error);
    g_autofree char *library =
        program ? scratch_folder_add_library(scratch, preload_library, error) : NULL;
    if (!library)
        return NULL;
    char **environment = scratch_preload(g_get_environ(), library);
    environment = g_environ_setenv(environment, VARIABLE_PROGRAM, program, true);
    environment = g_environ_setenv(environment, VARIABLE_COPY_FOLDER, scratch, true);
    environment = g_environ_setenv(environment, "PWD", folder, true);
    g_autofree char *repository = git_top_folder(folder);
    return repository ? environment
                      : g_environ_setenv(environment, VARIABLE_SOURCE_ROOT, folder, false);
}

/* The folder in `make -C DIR`, `ninja -C DIR` or `cmake --build DIR`. */
static const char *named_folder(char **command)
{
    for (char **word = command + 1; *word; word++) {
        if (g_str_equal(*word, "-C") || g_str_equal(*word, "--build"))
            return word[1];
        if (g_str_has_prefix(*word, "-C"))
            return *word + strlen("-C");
    }
    return NULL;
}

static char **choose_folders(const struct build_request *request, const char *here)
{
    g_autoptr(GStrvBuilder) folders = g_strv_builder_new();
    for (size_t i = 0; i < json_array_size(request->build_folders); i++) {
        g_autofree char *given = g_canonicalize_filename(
            json_string_value(json_array_get(request->build_folders, i)), here);
        g_strv_builder_add(folders, given);
    }
    if (json_array_size(request->build_folders) > 0)
        return g_strv_builder_end(folders);

    const char *name = named_folder(request->command);
    g_autofree char *named = g_canonicalize_filename(name ? name : ".", here);
    g_autofree char *ninja_file = g_build_filename(named, "build.ninja", NULL);
    g_autofree char *cmake_top = path_cmake_top(named);
    if (g_file_test(named, G_FILE_TEST_IS_DIR))
        g_strv_builder_add(folders, cmake_top ? cmake_top : named);
    /* A Makefile written by hand may put its objects anywhere in the project. */
    if (!cmake_top && !g_file_test(ninja_file, G_FILE_TEST_EXISTS))
        g_strv_builder_add(folders, here);
    return g_strv_builder_end(folders);
}

static struct facts *read_logs(const struct recorder *recorder, GError **error)
{
    g_autoptr(facts_t) facts = facts_new();
    for (size_t i = 0; i < G_N_ELEMENTS(recorder->logs); i++) {
        int log = recorder->logs[i];
        if (lseek(log, 0, SEEK_END) > 0 && lseek(log, 0, SEEK_SET) == 0 &&
            !input_read(log, "the build's output", facts, error))
            return NULL;
    }
    input_finish(facts);
    return g_steal_pointer(&facts);
}

static struct facts *collect(const struct build_request *request, const char *here,
                             const char *copy_folder, const struct recorder *recorder,
                             bool succeeded, GError **error)
{
    g_auto(GStrv) folders = choose_folders(request, here);
    g_autoptr(facts_t) recorded = facts_new();
    g_autoptr(local_input_t) local = local_input_new(recorded, request->targets);
    struct gather_request gathered = {(const char *const *)folders, copy_folder,
                                      succeeded ? request->command : NULL, .here = here};
    if (!gather_folders(&gathered, recorded, local, error))
        return NULL;
    source_paths_shorten(recorded);
    if (facts_count(recorded, RECORD_KERNEL) > 0 || recorded->failed)
        return g_steal_pointer(&recorded);

    /* The compilers may have run in a container, or with their environment cleared. */
    g_autoptr(facts_t) printed = read_logs(recorder, NULL);
    if (!printed || facts_count(printed, RECORD_KERNEL) == 0)
        return g_steal_pointer(&recorded);
    facts_note(printed, "No compile went through the launcher, so the numbers come from the "
                        "build's output. If that build was incremental, give --partial.");
    return g_steal_pointer(&printed);
}

static struct watched_build *run_in(const struct build_request *request, const char *scratch,
                                    struct recorder *recorder, GError **error)
{
    g_autofree char *here = realpath(request->folder, NULL);
    if (!here || recorder->logs[0] < 0 || recorder->logs[1] < 0)
        return fail_null(error, ERROR_IO, "cannot build in %s: %s", request->folder,
                         g_strerror(errno));
    g_auto(GStrv) environment = make_environment(scratch, here, error);
    g_autoptr(watched_build_t) build = g_new0(struct watched_build, 1);
    build->tail = recorder->tail = g_string_new(NULL);
    struct process_request process = {.argv = request->command,
                                      .environment = environment,
                                      .folder = here,
                                      .capture_stdout = true,
                                      .unattended = request->output == BUILD_OUTPUT_HIDDEN,
                                      .on_output = on_output,
                                      .data = recorder};
    if (!environment || !process_run(&process, &build->result, error))
        return NULL;
    if (!build->result.interrupted_by && WIFEXITED(build->result.wait_status))
        build->facts = collect(request, here, scratch, recorder, build->result.wait_status == 0,
                               &build->unreadable);
    return g_steal_pointer(&build);
}

struct watched_build *watched_build_run(const struct build_request *request, GError **error)
{
    g_autoptr(scratch_folder_t) scratch = scratch_folder_new(error);
    if (!scratch)
        return NULL;
    struct recorder recorder = {request->output};
    /* A build's output may hold secrets, so the files have no names. */
    for (size_t i = 0; i < G_N_ELEMENTS(recorder.logs); i++)
        recorder.logs[i] = temporary_file_open(scratch, NULL);
    struct watched_build *build = run_in(request, scratch, &recorder, error);
    for (size_t i = 0; i < G_N_ELEMENTS(recorder.logs); i++)
        if (recorder.logs[i] >= 0)
            close(recorder.logs[i]);
    return build;
}

void watched_build_free(struct watched_build *build)
{
    if (!build)
        return;
    facts_free(build->facts);
    g_clear_error(&build->unreadable);
    g_string_free(build->tail, true);
    g_free(build);
}

void watched_build_show_tail(const struct watched_build *build)
{
    g_autofree char *text = g_strchomp(g_strdup(build->tail->str));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    guint count = g_strv_length(lines);
    for (guint i = count - MIN(count, TAIL_LINES); i < count; i++)
        output_message("  | %s", lines[i]);
}
