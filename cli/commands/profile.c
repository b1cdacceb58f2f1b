#include "cli/output.h"
#include "cli/profiler/profile_output.h"
#include "cli/profiler/profiled_run.h"
#include "lib/base/error.h"
#include "lib/input/profile/profile_file.h"

static void summarize(const struct profile *profile, const char *path)
{
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    int64_t launches = 0;
    for (guint i = 0; i < profile->observations->len; i++) {
        const struct observation *seen = profile->observations->pdata[i];
        g_hash_table_add(names, (char *)seen->name);
        launches += seen->launch.count;
    }
    guint kernels = g_hash_table_size(names);
    output_message("wrote %s: %" G_GINT64_FORMAT " launch%s of %u kernel%s, %.1f ms on %s", path,
                   launches, launches == 1 ? "" : "es", kernels, kernels == 1 ? "" : "s",
                   (double)profile->total_ns / 1e6, profile->gpu ? profile->gpu : "the GPUs");
}

static bool write_profile(const struct profile *profile, const char *path)
{
    if (profile->observations->len == 0) {
        output_message("%s was not written", path);
        return false;
    }
    g_autofree char *text = profile_format(profile);
    g_autoptr(GError) error = NULL;
    if (profile_output_write(path, text, &error))
        summarize(profile, path);
    else
        output_message("%s", error->message);
    return !error;
}

static int run(struct invocation *invocation, GError **error)
{
    const char *path = json_get_text(invocation->options, "output");
    if (!path)
        fail(error, ERROR_INVALID, "say where the profile goes: --output FILE");
    if (!path || !profile_output_check(path, error))
        return EXIT_ERROR;
    struct profiling_request request = {
        invocation->trailing, json_get_text(invocation->options, "cupti"), .wants_code = true};
    g_autoptr(profiled_run_t) profiled = profiled_run_start(&request, error);
    if (!profiled)
        return EXIT_ERROR;
    for (guint i = 0; i < profiled->problems->len; i++)
        output_message("%s", (const char *)profiled->problems->pdata[i]);
    g_autoptr(profile_t) profile = loaded_kernels_label(profiled->kernels, profiled->profile);
    int status = profiled->result.wait_status;
    return write_profile(profile, path) || status ? process_end_like(status) : EXIT_ERROR;
}

static const struct option_spec options[] = {
    {"output", PARAMETER_TEXT, "FILE", "Write the profile here"},
    {0},
};

const struct command profile_command = {
    .name = "profile",
    .arguments = "--output FILE -- COMMAND...",
    .summary = "Run a program on a GPU and record how its kernels are launched",
    .description =
        "Records each kernel's launch shapes, counts and GPU time, in COMMAND and the processes "
        "that "
        "it starts, for --profile on parse, diff, check and ingest. It needs a GPU and CUPTI. The "
        "command's output and exit status pass through; if it succeeds and no launch was recorded, "
        "the status is 2.\n\n"
        "  ptxtrack profile --output app.profile -- ./app --steps 100\n"
        "  ptxtrack profile --output train.profile -- python train.py\n"
        "  ptxtrack ingest --profile app.profile build/",
    .options = {options, cupti_options},
    .takes_command = true,
    .run = run,
};
