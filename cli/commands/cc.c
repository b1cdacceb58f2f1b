#include "cli/cache_order.h"
#include "cli/hook/capture.h"
#include "cli/hook/chatter.h"
#include "cli/hook/variables.h"
#include "cli/output.h"
#include "cli/process.h"
#include "lib/base/disk.h"
#include "lib/base/limits.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct listener {
    const struct compile_line *line;
    GString *messages;
    size_t passed; /* how much of them has been shown or hidden */
};

static bool is_hidden(const struct compile_line *line, const char *text, size_t length)
{
    enum chatter tool = chatter_classify(text, length);
    return line->compiler != COMPILER_OTHER &&
           ((tool == CHATTER_PTXAS && !line->user_wants_ptxas_report) ||
            (tool == CHATTER_NVLINK && !line->user_wants_nvlink_report));
}

/* Shows whole lines in one write, so that a parallel build does not tear them. */
static void on_messages(int stream, const char *bytes, size_t length, void *data)
{
    struct listener *listener = data;
    GString *messages = listener->messages;
    if (messages->len > LIMIT_INPUT_BYTES) {
        disk_write_all(stream, bytes, length, NULL, NULL);
        return;
    }
    g_string_append_len(messages, bytes, (gssize)length);
    g_autoptr(GString) shown = g_string_new(NULL);
    const char *all_end = messages->str + messages->len;
    for (const char *from = all_end - length, *end; (end = memchr(from, '\n', all_end - from));) {
        const char *text = messages->str + listener->passed;
        from = end + 1;
        if (!is_hidden(listener->line, text, from - text))
            g_string_append_len(shown, text, from - text);
        listener->passed = from - messages->str;
    }
    disk_write_all(stream, shown->str, shown->len, NULL, NULL);
}

/* In a process of its own, so that not even a crash can fail the build. */
static void record(const struct listener *listener, bool failed)
{
    pid_t child = fork();
    if (child == 0) {
        g_autoptr(GError) error = NULL;
        if (!capture_record(listener->line, listener->messages, failed, &error) && !failed)
            output_message("this compile is not recorded: %s", error->message);
        _exit(0);
    }
    int status = 0;
    if (child < 0 || (waitpid(child, &status, 0) == child && status != 0))
        output_message("this compile is not recorded: the recorder did not finish");
}

static int run(struct invocation *invocation, GError **error)
{
    (void)error;
    char **argv = invocation->arguments;
    g_autoptr(compile_line_t) line = g_getenv(VARIABLE_LAUNCHED) ? NULL : compile_line_parse(argv);
    g_setenv(VARIABLE_LAUNCHED, "1", true);
    if (!line)
        return process_replace(argv);
    cache_order_explain_bypass(argv);

    g_autoptr(GString) messages = g_string_new(NULL);
    g_auto(GStrv) reporting = compile_line_reporting(line);
    struct listener listener = {line, messages};
    struct process_request request = {
        .argv = reporting, .on_output = on_messages, .data = &listener};
    struct process_result result;
    if (!process_run(&request, &result, NULL))
        return process_replace(argv);
    disk_write_all(STDERR_FILENO, messages->str + listener.passed, messages->len - listener.passed,
                   NULL, NULL);
    if (WIFEXITED(result.wait_status) && !(result.interrupted_by && result.wait_status != 0))
        record(&listener, result.wait_status != 0);
    return process_end_like(result.wait_status);
}

const struct command cc_command = {
    .name = "cc",
    .arguments = "COMPILER ARG...",
    .min_arguments = 1,
    .max_arguments = -1,
    .summary = "Compile, and leave a record of the kernels beside the object",
    .description = "A launcher for nvcc and clang, alone or in front of ccache. It writes "
                   "OUTPUT.ptxtrack, which `ptxtrack ingest BUILD_DIR` gathers. The compiler's "
                   "exit status, warnings and machine code stay as they are.\n\n"
                   "  cmake -B build -DCMAKE_CUDA_COMPILER_LAUNCHER='ptxtrack;cc'\n"
                   "  make NVCC='ptxtrack cc ccache nvcc'",
    .raw_arguments = true,
    .run = run,
};
