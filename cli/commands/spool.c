#include "cli/client/spool.h"
#include "cli/client/client.h"
#include "cli/output.h"

static const struct option_spec options[] = {
    {"send", PARAMETER_FLAG, NULL, "Send the server its uploads, those that it refused too"},
    {"replace", PARAMETER_FLAG, NULL, "With --send: replace builds that conflict"},
    {0},
};

static const struct column columns[] = {
    {"status", "STATUS", COLUMN_TEXT},
    {"project", "PROJECT", COLUMN_TEXT},
    {"commit", "COMMIT", COLUMN_COMMIT},
    {"kernel_count", "KERNELS", COLUMN_NUMBER, 1},
    {"server", "SERVER", COLUMN_TEXT},
    {"path", "FILE", COLUMN_TEXT, 2},
    {0},
};

static int run(struct invocation *invocation, GError **error)
{
    if (json_get_bool(invocation->options, "send") && !spool_send_all(invocation, error))
        return EXIT_ERROR;
    json_t *uploads = spool_list(error);
    if (!uploads)
        return EXIT_ERROR;
    g_autoptr(json_t) result = json_pack("{s:o}", "uploads", uploads);
    if (output_data(invocation, NULL, result))
        return EXIT_DONE;
    if (json_array_size(uploads) > 0)
        output_table(uploads, columns);
    else
        output_line("The spool is empty.");
    return EXIT_DONE;
}

const struct command spool_command = {
    .name = "spool",
    .arguments = "",
    .summary = "List or send the uploads that wait for a server",
    .description = "An upload to a server that is down is kept in PTXTRACK_SPOOL (default: "
                   "~/.local/state/ptxtrack/spool). The project's next upload or check sends it. "
                   "One that the server refuses is kept until you send or delete it.\n\n"
                   "  ptxtrack spool\n"
                   "  ptxtrack spool --send --server https://ptxtrack.example.com",
    .options = {options, connection_options},
    .formats = "text,json",
    .run = run,
};
