#include "cli/client/client.h"
#include "cli/client/inputs.h"
#include "cli/output.h"
#include "lib/base/error.h"
#include "lib/input/input.h"

static const struct column function_columns[] = {
    {"name", "DEVICE FUNCTION", COLUMN_NAME},
    {"arch", "ARCH", COLUMN_TEXT, 1},
    {"registers", "REGS", COLUMN_NUMBER, 1},
    {"local_memory", "LOCAL", COLUMN_NUMBER},
    {"spills", "SPILLS", COLUMN_NUMBER, 1},
    {"source", "SOURCE", COLUMN_NAME, 2},
    {0},
};

static const struct column count_columns[] = {
    {"kernel_count"},    {"function_count"},   {"module_count"}, {"diagnostic_count"},
    {"ambiguous_count"}, {"incomplete_count"}, {"failed"},       {0},
};

/* ptxas repeats a function for each caller, and a diagnostic for each architecture. */
static json_t *without_repeats(const json_t *rows)
{
    g_autoptr(json_t) seen = json_object();
    json_t *distinct = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        g_autofree char *text = json_dumps(json_array_get(rows, i), JSON_COMPACT);
        if (!json_object_get(seen, text))
            json_array_append(distinct, json_array_get(rows, i));
        json_object_set_new(seen, text, json_true());
    }
    return distinct;
}

static void print_kernels(json_t *kernels)
{
    bool has_best = false;
    for (size_t i = 0; i < json_array_size(kernels); i++) {
        json_t *kernel = json_array_get(kernels, i);
        json_t *occupancy = json_object_get(kernel, "occupancy");
        const char *gpu = json_get_text(occupancy, "gpu"), *arch = json_get_text(kernel, "arch");
        if (gpu && g_strcmp0(gpu, arch) != 0)
            json_put(kernel, "arch", json_sprintf("%s on %s", arch ? arch : "unknown", gpu));
        if (g_strcmp0(json_get_text(occupancy, "block_size_source"), "best") == 0) {
            json_put(occupancy, "block_size",
                     json_sprintf("%d*", (int)json_get_int(occupancy, "block_size", 0)));
            has_best = true;
        }
        if (json_get_bool(kernel, "ambiguous"))
            json_put(kernel, "name", json_sprintf("(ambiguous) %s", json_get_text(kernel, "name")));
    }
    output_table(kernels, api_find("parse")->columns);
    if (has_best)
        output_line("* No block size is known, so this is the best attainable; see --block-size.");
}

static void print_diagnostic(const json_t *diagnostic)
{
    g_autoptr(GString) place = g_string_new(json_get_text(diagnostic, "file"));
    if (place->len && json_get_int(diagnostic, "line", 0))
        g_string_append_printf(place, ":%d", (int)json_get_int(diagnostic, "line", 0));
    if (!place->len && json_get_text(diagnostic, "source"))
        g_string_append(place, json_get_text(diagnostic, "source"));
    g_autoptr(GString) message = g_string_new(json_get_text(diagnostic, "message"));
    const char *symbol = json_get_text(diagnostic, "symbol");
    const char *name = json_get_text(diagnostic, "name");
    if (symbol && name && g_str_has_prefix(symbol, "_Z"))
        g_string_replace(message, symbol, name, 1);
    output_line("%s%s%s: %s", place->str, place->len ? ": " : "",
                json_get_text(diagnostic, "severity"), message->str);
    if (json_get_text(diagnostic, "explanation"))
        output_line("    %s", json_get_text(diagnostic, "explanation"));
}

static void print_counts(const json_t *result)
{
    static const char *const nouns[][3] = {
        {"kernel_count", "kernel", "kernels"},
        {"ambiguous_count", "ambiguous", "ambiguous"},
        {"incomplete_count", "incomplete", "incomplete"},
        {"function_count", "device function", "device functions"},
        {"diagnostic_count", "diagnostic", "diagnostics"},
    };
    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(nouns); i++) {
        int count = (int)json_get_int(result, nouns[i][0], 0);
        if (count || i == 0)
            g_string_append_printf(line, "%s%d %s", i ? ", " : "", count,
                                   nouns[i][1 + (count != 1)]);
    }
    if (json_get_text(result, "toolkit"))
        g_string_append_printf(line, "; CUDA %s", json_get_text(result, "toolkit"));
    output_line("%s%s", line->str, json_get_bool(result, "failed") ? "; the build failed" : "");
}

static void print_text(json_t *result)
{
    g_autoptr(json_t) functions = without_repeats(json_object_get(result, "functions"));
    g_autoptr(json_t) diagnostics = without_repeats(json_object_get(result, "diagnostics"));
    if (json_array_size(json_object_get(result, "kernels"))) {
        print_kernels(json_object_get(result, "kernels"));
        output_line("%s", "");
    }
    if (json_array_size(functions)) {
        output_table(functions, function_columns);
        output_line("%s", "");
    }
    for (size_t i = 0; i < json_array_size(diagnostics); i++)
        print_diagnostic(json_array_get(diagnostics, i));
    if (json_array_size(diagnostics))
        output_line("%s", "");
    print_counts(result);
}

static void print_result(const struct invocation *invocation, json_t *result)
{
    if (json_get_bool(invocation->options, "summary") && g_str_equal(invocation->format, "csv")) {
        g_autoptr(json_t) rows = json_pack("[O]", result);
        output_csv(rows, count_columns);
    } else if (!output_data(invocation, "parse", result)) {
        print_text(result);
    }
    output_notes(json_object_get(result, "notes"));
}

static int run(struct invocation *invocation, GError **error)
{
    g_autoptr(json_t) params = invocation_params(invocation, "parse", error);
    if (!params || !params_add_checked_in_policy(params, ".", error))
        return EXIT_ERROR;
    g_autoptr(facts_t) facts =
        inputs_load(invocation, (const char *const *)invocation->arguments, error);
    if (!facts)
        return EXIT_ERROR;
    g_autoptr(json_t) result = client_call(invocation, "parse", params, facts, error);
    if (!result)
        return EXIT_ERROR;
    print_result(invocation, result);

    g_autofree char *label = g_strjoinv(", ", invocation->arguments);
    g_autoptr(GError) hint = NULL;
    if (input_require_kernels(facts, g_str_equal(label, "-") ? "standard input" : label, &hint))
        return EXIT_DONE;
    output_message("%s", hint->message);
    return facts_count(facts, RECORD_DIAGNOSTIC) || facts_count(facts, RECORD_FUNCTION)
               ? EXIT_DONE
               : EXIT_ERROR;
}

static const struct option_spec options[] = {
    {"summary", PARAMETER_FLAG, NULL, "Print counts only"},
    {0},
};

const struct command parse_command = {
    .name = "parse",
    .arguments = "LOG...",
    .min_arguments = 1,
    .max_arguments = -1,
    .summary = "List the kernels and diagnostics in compiler logs",
    .description =
        "LOG holds the output of a build with -Xptxas -v, or of cuobjdump -res-usage: a "
        "file (plain, gz, zst or zip), - for standard input, or a folder built through "
        "`ptxtrack cc`. Sizes are in bytes; LOCAL is lmem "
        "plus the stack, and SPILLS is spill stores plus spill loads. Nothing is stored.\n\n"
        "  nvcc -Xptxas -v -c kernels.cu 2>&1 | ptxtrack parse -\n"
        "  ptxtrack parse --gpu H100 --block-size 256 build.log\n"
        "  ptxtrack parse --format csv logs.zip",
    .options = {options, launch_options, policy_options},
    .formats = "text,json,csv",
    .run = run,
};
