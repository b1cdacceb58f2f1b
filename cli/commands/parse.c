#include "cli/client/client.h"
#include "cli/client/inputs.h"
#include "cli/client/profile_option.h"
#include "cli/kernel_list.h"
#include "cli/output.h"
#include "cli/row_printer.h"
#include "lib/base/error.h"
#include "lib/input/input.h"
#include "lib/kernel/gap.h"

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

static void print_counts(const json_t *result, bool with_archs)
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
    const json_t *archs = json_object_get(result, "archs");
    for (size_t i = 0; with_archs && i < json_array_size(archs); i++)
        g_string_append_printf(line, "%s%s", i ? ", " : "; ",
                               json_string_value(json_array_get(archs, i)));
    if (json_get_text(result, "toolkit"))
        g_string_append_printf(line, "; CUDA %s", json_get_text(result, "toolkit"));
    output_line("%s%s", line->str, json_get_bool(result, "failed") ? "; the build failed" : "");
}

static void print_text(const json_t *result, struct kernel_list *kernels)
{
    g_autoptr(json_t) functions = without_repeats(json_object_get(result, "functions"));
    g_autoptr(json_t) diagnostics = without_repeats(json_object_get(result, "diagnostics"));
    if (json_get_int(result, "kernel_count", 0) > 0) {
        kernel_list_print(kernels, json_object_get(result, "profile") != NULL);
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
    print_counts(result, false);
    profile_print_use(result);
}

static json_t *parse_to_text(const struct invocation *invocation, json_t *params,
                             struct facts *facts, GError **error)
{
    g_autoptr(kernel_list_t) kernels = kernel_list_new();
    const struct row_sink sink = kernel_list_sink(kernels);
    json_put_bool(params, "brief", true);
    json_t *result = client_stream(invocation, "parse", params, facts, &sink, error);
    if (result)
        print_text(result, kernels);
    return result;
}

static json_t *parse_to_data(const struct invocation *invocation, const json_t *params,
                             struct facts *facts, GError **error)
{
    g_autoptr(row_printer_t) printer = row_printer_new(api_find("parse"), invocation->format);
    json_t *result =
        client_stream(invocation, "parse", params, facts, row_printer_sink(printer), error);
    if (result)
        row_printer_finish(printer);
    return result;
}

static json_t *parse_to_counts(const struct invocation *invocation, const json_t *params,
                               struct facts *facts, GError **error)
{
    json_t *result = client_call(invocation, "parse", params, facts, error);
    if (result && g_str_equal(invocation->format, "csv")) {
        g_autoptr(json_t) rows = json_pack("[O]", result);
        output_csv(rows, count_columns);
    } else if (result && !output_data(invocation, "parse", result)) {
        print_counts(result, true);
    }
    return result;
}

static int run(struct invocation *invocation, GError **error)
{
    g_autoptr(json_t) params = invocation_params(invocation, "parse", error);
    if (!params || !params_add_checked_in_policy(params, ".", error) ||
        !params_add_profile(params, "profile", error))
        return EXIT_ERROR;
    g_autoptr(facts_t) facts =
        inputs_load(invocation, (const char *const *)invocation->arguments, error);
    if (!facts)
        return EXIT_ERROR;
    g_autoptr(json_t) result =
        json_get_bool(params, "summary") ? parse_to_counts(invocation, params, facts, error)
        : g_str_equal(invocation->format, "text") ? parse_to_text(invocation, params, facts, error)
                                                  : parse_to_data(invocation, params, facts, error);
    if (!result)
        return EXIT_ERROR;
    output_notes(json_object_get(result, "notes"));
    for (size_t i = 0; i < facts->gaps->len; i++) {
        g_autofree char *sentence = gap_describe(facts_gap_at(facts, i));
        output_message("%s", sentence);
    }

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
    {"summary", PARAMETER_FLAG, NULL, "Print only counts and architectures"},
    {0},
};

const struct command parse_command = {
    .name = "parse",
    .arguments = "INPUT...",
    .min_arguments = 1,
    .max_arguments = -1,
    .summary = "List the kernels of a binary, a build folder, a JIT cache or a log",
    .description = "INPUT is a build folder; a library, program, object, cubin or PTX file; a "
                   "Triton, torch.compile or CuPy cache; the log of a build with -Xptxas -v; a "
                   "wheel or other archive of those; or - for standard input. Sizes are in bytes; "
                   "LOCAL is lmem plus the stack, and SPILLS is spill stores plus spill loads. "
                   "Nothing is stored.\n\n"
                   "  ptxtrack parse build\n"
                   "  ptxtrack parse --gpu H100 --block-size 256 libkernels.so\n"
                   "  ptxtrack parse --format csv dist/demo.whl\n"
                   "  nvcc -Xptxas -v -c kernels.cu 2>&1 | ptxtrack parse -",
    .options = {options, launch_options, policy_options, profile_options},
    .formats = "text,json,csv",
    .run = run,
};
