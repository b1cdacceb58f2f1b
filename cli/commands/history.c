#include "cli/client/client.h"
#include "cli/client/query.h"
#include "cli/output.h"

#include <math.h>
#include <string.h>

#define SPARKLINE_WIDTH_MAX 60
#define SPARKLINE_MARGIN 32
#define DETAILED_SERIES_MAX 4

static const struct column point_columns[] = {
    {"name"},
    {"arch"},
    {"commit", "COMMIT", COLUMN_COMMIT},
    {"time"},
    {"date", "DATE", COLUMN_TEXT, 3},
    {"registers"},
    {"local_memory"},
    {"spill_stores"},
    {"static_smem"},
    {"cmem_total"},
    HEADLINE_METRIC_COLUMNS,
    {"dynamic_smem", "DYNAMIC SMEM", COLUMN_NUMBER, 1},
    {"instructions.total", "INSTRUCTIONS", COLUMN_NUMBER, 4},
    {"occupancy.occupancy", "OCC", COLUMN_PERCENT},
    {"occupancy.block_size", "BLOCK", COLUMN_NUMBER, 2},
    {"remark", "REMARK", COLUMN_NAME, 1},
    {"occupancy.gpu"},
    {"occupancy.block_size_source"},
    {"spill_loads"},
    {"max_threads"},
    {"source"},
    {"key"},
    {"gpu_time"},
    OTHER_METRIC_COLUMNS(""),
    {"code"},
    {"fingerprint"},
    {0},
};

static const struct column series_columns[] = {
    {"name", "KERNEL", COLUMN_NAME},        {"arch", "ARCH", COLUMN_TEXT},
    {"count", "BUILDS", COLUMN_NUMBER, 5},  {"registers", "REGISTERS", COLUMN_TEXT},
    {"registers_line", "", COLUMN_TEXT},    {"occupancy", "OCCUPANCY", COLUMN_TEXT},
    {"occupancy_line", "", COLUMN_TEXT, 4}, {"state", "", COLUMN_TEXT, 1},
    {"file", "FILE", COLUMN_NAME, 2},       {0},
};

/* NAN if unknown. Occupancy is in percent. */
static double value_at(const json_t *points, size_t index, enum metric metric)
{
    const json_t *value = json_object_get(json_array_get(points, index), metric_info(metric)->id);
    if (metric == METRIC_OCCUPANCY)
        value = json_object_get(value, "occupancy");
    return json_is_number(value) ? json_number_value(value) * (metric == METRIC_OCCUPANCY ? 100 : 1)
                                 : NAN;
}

/* Where several builds share a character, it shows the worst of them. */
static char *sparkline(const json_t *points, enum metric metric, size_t width)
{
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    size_t count = json_array_size(points);
    double low = NAN, high = NAN;
    for (size_t i = 0; i < count; i++) {
        low = fmin(low, value_at(points, i, metric));
        high = fmax(high, value_at(points, i, metric));
    }
    const int top = G_N_ELEMENTS(bars) - 1;
    GString *line = g_string_new(NULL);
    width = MIN(width, count);
    for (size_t cell = 0; cell < width; cell++) {
        double worst = NAN;
        for (size_t i = cell * count / width; i < (cell + 1) * count / width; i++)
            worst = (metric_info(metric)->lower_is_worse ? fmin : fmax)(
                worst, value_at(points, i, metric));
        long bar = high > low ? lround((worst - low) / (high - low) * top) : 0;
        g_string_append(line, isnan(worst) ? " " : bars[bar]);
    }
    return g_string_free(line, false);
}

/* "40 -> 69", or NULL if nothing is known. */
static char *first_and_last(const json_t *points, enum metric metric)
{
    double first = NAN, last = NAN;
    for (size_t i = 0; i < json_array_size(points); i++) {
        double value = round(value_at(points, i, metric));
        first = isnan(first) ? value : first;
        last = isnan(value) ? last : value;
    }
    const char *unit = metric == METRIC_OCCUPANCY ? "%" : "";
    return isnan(first)    ? NULL
           : first == last ? g_strdup_printf("%.0f%s", last, unit)
                           : g_strdup_printf("%.0f%s -> %.0f%s", first, unit, last, unit);
}

static bool has_new_code(const json_t *point)
{
    return g_strcmp0(json_get_text(point, "code"), "changed") == 0;
}

static char *remark_on(const json_t *point)
{
    const json_t *renamed = json_object_get(point, "renamed");
    const json_t *regression = json_object_get(point, "regression");
    GString *remark = g_string_new(NULL);
    if (regression)
        g_string_append_printf(remark, "%s; ", json_get_text(regression, "severity"));
    if (has_new_code(point))
        g_string_append(remark, "new code; ");
    if (json_object_get(point, "gpu_time"))
        g_string_append_printf(remark, "%.1f us; ",
                               json_number_value(json_object_get(point, "gpu_time")));
    const json_t *time = json_object_get(point, "time");
    if (time)
        g_string_append_printf(remark, "%.2fx (%.2f to %.2f); ",
                               json_number_value(json_object_get(time, "ratio")),
                               json_number_value(json_object_get(time, "low")),
                               json_number_value(json_object_get(time, "high")));
    if (json_get_bool(point, "ambiguous"))
        g_string_append(remark, "ambiguous; ");
    if (json_get_bool(point, "carried"))
        g_string_append(remark, "carried; ");
    if (g_strcmp0(json_get_text(renamed, "tier"), "parameters") == 0)
        g_string_append(remark, "new parameters; ");
    else if (renamed)
        g_string_append_printf(remark, "%s %s; ",
                               json_get_bool(renamed, "doubtful") ? "may be" : "was",
                               json_get_text(renamed, "from"));
    return g_string_free(g_string_truncate(remark, MAX(remark->len, 2) - 2), false);
}

static bool same_member(const json_t *left, const json_t *right, const char *key)
{
    const json_t *first = json_object_get(left, key), *second = json_object_get(right, key);
    return first == second || json_equal(first, second);
}

static bool is_worth_a_row(const json_t *previous, const json_t *point)
{
    for (const enum metric *metric = metric_headlines(); *metric != METRIC_COUNT; metric++)
        if (!same_member(previous, point, metric_info(*metric)->id))
            return true;
    return has_new_code(point) || !same_member(previous, point, "dynamic_smem") ||
           !same_member(previous, point, "ambiguous") || json_object_get(point, "renamed") ||
           json_object_get(point, "regression") || json_object_get(point, "gpu_time");
}

static void add_rows(json_t *rows, const json_t *series, const json_t *builds, bool every_build)
{
    static const char *const identity[] = {"name", "arch", "source", "key"};
    const json_t *points = json_object_get(series, "points");
    size_t at = 0;
    for (size_t i = 0; i < json_array_size(points); i++) {
        json_t *point = json_array_get(points, i);
        if (!every_build && i > 0 && !is_worth_a_row(json_array_get(points, i - 1), point))
            continue;
        while (at < json_array_size(builds) && json_get_int(json_array_get(builds, at), "build",
                                                            0) != json_get_int(point, "build", 0))
            at++;
        const char *time = json_get_text(json_array_get(builds, at), "time");
        g_autofree char *date = g_strndup(time, strlen("2031-01-31"));
        g_autofree char *remark = remark_on(point);
        json_t *row = json_copy(point);
        json_put_text(row, "time", time);
        json_put_text(row, "date", date);
        json_put_text(row, "remark", remark);
        for (size_t k = 0; k < G_N_ELEMENTS(identity); k++)
            json_put_text(row, identity[k], json_get_text(series, identity[k]));
        json_array_append_new(rows, row);
    }
}

static const json_t *last_of(const json_t *array)
{
    return json_array_get(array, json_array_size(array) - 1);
}

static const char *describe_block_size(const char *source)
{
    static const char *const phrases[][2] = {
        {"best", "the best attainable: no block size is known"},
        {"launch_bounds", "at the kernel's launch bounds"},
        {"required", "at the block size that the kernel requires"},
        {"profile", "at its costliest launch in the newest profile"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(phrases); i++)
        if (g_str_equal(source, phrases[i][0]))
            return phrases[i][1];
    return "at the block size of the policy or flag";
}

static void print_lasting_regressions(const json_t *series)
{
    const json_t *regressions = json_object_get(series, "regressions");
    for (size_t i = 0; i < json_array_size(regressions); i++) {
        const json_t *regression = json_array_get(regressions, i);
        const char *commit = json_get_text(json_object_get(regression, "introduced"), "commit");
        const char *note = json_get_text(regression, "note");
        if (!json_is_object(json_object_get(regression, "fixed")))
            output_line(
                "  %s since %.*s: %s%s%s%s", note ? "Accepted" : "Open", SHOWN_COMMIT(commit),
                json_get_text_or(regression, "advice", json_get_text(regression, "message")),
                note ? " [" : "", note ? note : "", note ? "]" : "");
    }
}

/* NULL while the kernel lasts. */
static const char *describe_end(const json_t *series)
{
    return json_get_bool(series, "arch_dropped") ? "dropped for this architecture"
           : json_get_bool(series, "removed")    ? "removed"
                                                 : NULL;
}

static void print_series(const json_t *series, const json_t *builds, bool every_build)
{
    const json_t *points = json_object_get(series, "points");
    const json_t *occupancy = json_object_get(last_of(points), "occupancy");
    const char *arch = json_get_text(series, "arch"), *source = json_get_text(series, "source");
    const char *end = describe_end(series);
    output_line("%s  %s%s%s  (%zu builds%s%s)", json_get_text(series, "name"), arch ? arch : "",
                source ? "  " : "", source ? source : "", json_array_size(points),
                end ? ", then " : "", end ? end : "");
    print_lasting_regressions(series);
    int width = output_width() ? CLAMP(output_width() - SPARKLINE_MARGIN, 8, SPARKLINE_WIDTH_MAX)
                               : SPARKLINE_WIDTH_MAX;
    for (const enum metric *metric = metric_headlines(); *metric != METRIC_COUNT; metric++) {
        g_autofree char *line = sparkline(points, *metric, width);
        g_autofree char *ends = first_and_last(points, *metric);
        g_autofree char *label = g_strdelimit(g_strdup(metric_info(*metric)->key), "_", ' ');
        if (ends)
            output_line("  %-12s %s  %s", label, line, ends);
    }
    if (json_is_object(occupancy))
        output_line("  Occupancy is for %s, %s.", json_get_text(occupancy, "gpu"),
                    describe_block_size(json_get_text_or(occupancy, "block_size_source", "")));
    output_line("%s", "");
    g_autoptr(json_t) rows = json_array();
    add_rows(rows, series, builds, every_build);
    output_table(rows, point_columns);
}

/* Series are sorted by name and architecture. */
static bool has_namesake(const json_t *all_series, size_t index)
{
    const json_t *series = json_array_get(all_series, index);
    for (int step = -1; step <= 1; step += 2) {
        const json_t *other = json_array_get(all_series, index + step);
        if (json_equal(json_object_get(series, "name"), json_object_get(other, "name")) &&
            json_equal(json_object_get(series, "arch"), json_object_get(other, "arch")))
            return true;
    }
    return false;
}

static void put_trend(json_t *row, enum metric metric, const char *sparkline_key)
{
    const json_t *points = json_object_get(row, "points");
    g_autofree char *line = sparkline(points, metric, output_width() ? output_width() / 5 : 30);
    g_autofree char *ends = first_and_last(points, metric);
    json_put_text(row, metric_info(metric)->id, ends);
    json_put_text(row, sparkline_key, line);
}

static void print_summary(const json_t *all_series)
{
    g_autoptr(json_t) rows = json_array();
    for (size_t i = 0; i < json_array_size(all_series); i++) {
        json_t *row = json_copy(json_array_get(all_series, i));
        const json_t *points = json_object_get(row, "points");
        json_put_int(row, "count", (json_int_t)json_array_size(points));
        if (has_namesake(all_series, i) && json_get_text(row, "source"))
            json_put_text(row, "file", basename(json_get_text(row, "source")));
        json_put_text(row, "state", describe_end(row) ? describe_end(row) : "");
        put_trend(row, METRIC_REGISTERS, "registers_line");
        put_trend(row, METRIC_OCCUPANCY, "occupancy_line");
        json_array_append_new(rows, row);
    }
    output_table(rows, series_columns);
    output_message("name one kernel, or add --all, to see the builds");
}

static int run(struct invocation *invocation, GError **error)
{
    g_autoptr(json_t) result =
        query_run_on_own_branch(invocation, "history", "pattern", invocation->arguments[0], error);
    if (!result)
        return EXIT_ERROR;
    const json_t *all_series = json_object_get(result, "series");
    const json_t *builds = json_object_get(result, "builds");
    size_t count = json_array_size(all_series);
    bool all = json_get_bool(invocation->options, "all");
    if ((json_int_t)count < json_get_int(result, "series_total", 0))
        output_message("showing %zu of %lld kernels; narrow the pattern, or use --limit", count,
                       json_get_int(result, "series_total", 0));
    if (output_data(invocation, NULL, result))
        return EXIT_DONE;
    if (g_str_equal(invocation->format, "csv")) {
        g_autoptr(json_t) rows = json_array();
        for (size_t i = 0; i < count; i++)
            add_rows(rows, json_array_get(all_series, i), builds, true);
        output_csv(rows, point_columns);
    } else if (count > DETAILED_SERIES_MAX && !all) {
        print_summary(all_series);
    } else {
        for (size_t i = 0; i < count; i++) {
            if (i)
                output_line("%s", "");
            print_series(json_array_get(all_series, i), builds, all);
        }
    }
    return EXIT_DONE;
}

const struct command history_command = {
    .name = "history",
    .arguments = "PATTERN",
    .min_arguments = 1,
    .max_arguments = 1,
    .summary = "Show a kernel through the builds",
    .description =
        "Shows how kernels' figures and code changed along a branch, oldest build first, following "
        "them through new "
        "parameters, template arguments and aliases. PATTERN is any name that a kernel has had, "
        "part of one, its key, or a name with * and ?.\n\n"
        "  ptxtrack history rms_norm_f32\n"
        "  ptxtrack history --arch sm_90 'attention<128, *>'",
    .options = {project_options, branch_options,
                (const struct option_spec[]){
                    {"source", PARAMETER_TEXT, "FILE", "Only the kernels of this file"},
                    {"limit", PARAMETER_NUMBER, "N", "Only the newest N builds"},
                    {"all", PARAMETER_FLAG, NULL, "List every build, not only those with a change"},
                    {0},
                },
                launch_options, policy_options, connection_options},
    .formats = "text,json,csv",
    .run = run,
};
