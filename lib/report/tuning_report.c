#include "lib/report/tuning_report.h"

#include "lib/kernel/name.h"
#include "lib/kernel/usage.h"
#include "lib/report/record_json.h"
#include "lib/report/table.h"

#define TABLES_SHOWN 4

static json_t *figures_json(const struct tried_kernel *tried)
{
    const struct record *record = &tried->record;
    json_t *object = json_object();
    json_put(object, "max_threads", number_json(record->metrics[METRIC_MAX_THREADS]));
    json_put(object, "registers", number_json(record->metrics[METRIC_REGISTERS]));
    json_put(object, "spill_stores", number_json(record_spill_bytes(record, METRIC_SPILL_STORES)));
    json_put(object, "spill_loads", number_json(record_spill_bytes(record, METRIC_SPILL_LOADS)));
    json_put(object, "occupancy", json_real(tried->occupancy));
    json_put_text(object, "verdict", verdict_name(tried->verdict));
    json_put_bool(object, "new_spills", tried->spills_more);
    json_put_text(object, "problem", tried->problem);
    return object;
}

static json_t *candidate_json(const struct tuning *tuning, const struct tuned_kernel *kernel,
                              guint step)
{
    json_t *object = figures_json(&kernel->tried[step]);
    json_put_int(object, "min_blocks", g_array_index(tuning->steps, int, step));
    json_put_bool(object, "estimate", !kernel->tried[step].confirmed);
    return object;
}

/* How far the chosen step was tried on the kernels that it touches. */
struct coverage {
    int confirmed;
    int estimated;
    int unchecked;
};

static struct coverage coverage_of(const struct tuning *tuning)
{
    struct coverage coverage = {0};
    for (guint i = 0; i < tuning->kernels->len; i++) {
        const struct tried_kernel *tried = &tuning_kernel(tuning, i)->tried[tuning->chosen];
        if (!tuning_kernel(tuning, i)->untouched)
            ++*(tried->confirmed ? &coverage.confirmed
                : tried->known   ? &coverage.estimated
                                 : &coverage.unchecked);
    }
    return coverage;
}

static json_t *suggestion_json(const struct tuning *tuning, const struct tuned_kernel *kernel)
{
    if (tuning->outcome != TUNING_SUGGESTS)
        return json_null();
    struct coverage coverage = coverage_of(tuning);
    json_t *object = candidate_json(tuning, kernel, tuning->chosen);
    json_put_text(object, "text", tuning->text);
    json_put_text(object, "file", tuning->place.file);
    json_put(object, "line", number_json(tuning->place.file ? tuning->place.line : UNKNOWN));
    json_put_bool(object, "estimate", coverage.estimated + coverage.unchecked > 0);
    json_put_int(object, "kernels_checked", coverage.confirmed + coverage.estimated);
    json_put_int(object, "kernels_unchecked", coverage.unchecked);
    return object;
}

void tuning_append_json(json_t *kernels, const struct tuning *tuning)
{
    static const char *const outcomes[] = {"suggestion", "not_needed", "none_passes"};
    for (guint i = 0; i < tuning->kernels->len; i++) {
        const struct tuned_kernel *kernel = tuning_kernel(tuning, i);
        if (!kernel->asked_for)
            continue;
        json_t *candidates = json_array();
        for (guint step = 0; step < tuning->steps->len; step++)
            if (kernel->tried[step].known)
                json_array_append_new(candidates, candidate_json(tuning, kernel, step));
        json_t *object = record_json(kernel->now, UNKNOWN_AS_NULL);
        json_put(object, "current", figures_json(&kernel->current));
        json_put_bool(object, "block_size_assumed", tuning->assumes_threads);
        json_put(object, "candidates", candidates);
        json_put_text(object, "outcome", outcomes[tuning->outcome]);
        json_put(object, "suggestion", suggestion_json(tuning, kernel));
        json_array_append_new(kernels, object);
    }
}

static void append_line(GString *out, const char *format, ...) G_GNUC_PRINTF(2, 3);
static void append_line(GString *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    text_append_printable(out, text);
    g_string_append_c(out, '\n');
}

static void add_row(json_t *rows, const char *bounds, const struct tried_kernel *tried,
                    const char *basis)
{
    json_t *row = figures_json(tried);
    json_put_text(row, "bounds", bounds);
    json_put_text(row, "basis", basis);
    if (tried->spills_more && tried->verdict != VERDICT_FAIL)
        json_put_text(row, "verdict", "spills");
    json_array_append_new(rows, row);
}

static void append_table(GString *out, const struct tuning *tuning,
                         const struct tuned_kernel *kernel, bool all)
{
    static const struct column columns[] = {{"bounds", "BOUNDS", COLUMN_TEXT},
                                            {"registers", "REGS", COLUMN_NUMBER},
                                            {"spill_stores", "SPILL STORES", COLUMN_NUMBER},
                                            {"spill_loads", "SPILL LOADS", COLUMN_NUMBER},
                                            {"occupancy", "OCCUPANCY", COLUMN_PERCENT},
                                            {"verdict", "VERDICT", COLUMN_TEXT},
                                            {"basis", "FROM", COLUMN_TEXT},
                                            {0}};
    const struct gpu *gpu = assessor_assess_briefly(tuning->assessor, kernel->now).gpu;
    append_line(out, "Launch bounds for %s on %s, with occupancy on %s",
                kernel->now->name->short_name, kernel->now->arch, gpu ? gpu->name : "no known GPU");
    g_autoptr(json_t) rows = json_array();
    add_row(rows, "as it is", &kernel->current, "the build");
    for (guint step = 0; step < tuning->steps->len; step++) {
        const struct tried_kernel *tried = &kernel->tried[step];
        g_autofree char *bounds = g_strdup_printf("(%d, %d)", kernel->max_threads,
                                                  g_array_index(tuning->steps, int, step));
        bool is_chosen = tuning->outcome == TUNING_SUGGESTS && step == tuning->chosen;
        bool repeats = step + 1 < tuning->steps->len && tried[1].known &&
                       !usage_differs(&tried->record, &tried[1].record, NULL);
        if (tried->known && (all || is_chosen || !repeats))
            add_row(rows, bounds, tried, tried->confirmed ? "source" : "PTX (estimate)");
    }
    table_append_text(out, rows, columns, 0);
    g_string_append_c(out, '\n');
}

/* A step that suits the kernels asked for may be ruled out by another instantiation. */
static void append_objections(GString *out, const struct tuning *tuning)
{
    for (guint step = 0; step < tuning->steps->len; step++) {
        for (guint i = 0; i < tuning->kernels->len; i++) {
            const struct tuned_kernel *kernel = tuning_kernel(tuning, i);
            const struct tried_kernel *tried = &kernel->tried[step];
            if (kernel->asked_for || kernel->untouched ||
                (tried->verdict != VERDICT_FAIL && !tried->spills_more))
                continue;
            append_line(out, "(%d, %d) is ruled out by %s on %s: %s.", kernel->max_threads,
                        g_array_index(tuning->steps, int, step), kernel->now->name->short_name,
                        kernel->now->arch, tried->problem);
            break;
        }
    }
}

static void append_suggestion(GString *out, const struct tuning *tuning,
                              const struct tuned_kernel *first)
{
    bool has_bounds = first->now->metrics[METRIC_MAX_THREADS] != UNKNOWN;
    const char *how = has_bounds ? "in place of its launch bounds" : "before its name";
    if (tuning->place.file)
        append_line(out, "At %s:%d, give %s this %s:", tuning->place.file, tuning->place.line,
                    first->now->name->family, how);
    else
        append_line(out, "Give %s this %s:", first->now->name->family, how);
    append_line(g_string_append_c(out, '\n'), "    %s", tuning->text);
    g_string_append_c(out, '\n');

    struct coverage coverage = coverage_of(tuning);
    int checked = coverage.confirmed + coverage.estimated;
    g_autofree char *scope = checked == 1
                                 ? g_strdup("")
                                 : g_strdup_printf(", for the %d kernels that it touches", checked);
    if (coverage.estimated == 0)
        append_line(out, "Confirmed by compiling the source%s.", scope);
    else if (tuning->awaits_link)
        append_line(
            out,
            "This is an estimate%s, as the device link can raise registers: build again and check.",
            scope);
    else if (tuning->refusal)
        append_line(out, "This is an estimate from PTX%s. The source could not confirm it: %s",
                    scope, tuning->refusal);
    else
        append_line(out,
                    "This is an estimate from PTX%s: build again and check. Code that nvcc "
                    "compiled here through `ptxtrack cc` is confirmed from its source.",
                    scope);
    if (coverage.unchecked > 0)
        append_line(out, "It may touch %d more, which could not be compiled again.",
                    coverage.unchecked);
    if (!tuning->has_baseline && first->tried[tuning->chosen].occupancy < first->current.occupancy)
        append_line(out, "It trades occupancy for fewer spills. To see whether that passes against "
                         "an earlier build, give --against or --base.");
    if (tuning->assumes_threads)
        append_line(out, "The block size is a guess, and a launch with more threads would fail. "
                         "Give --block-size, or block_size in the policy.");
}

void tuning_append_text(GString *out, const struct tuning *tuning, bool all)
{
    const struct tuned_kernel *first = NULL;
    int count = 0;
    for (guint i = 0; i < tuning->kernels->len; i++) {
        const struct tuned_kernel *kernel = tuning_kernel(tuning, i);
        if (kernel->asked_for && (count++ < TABLES_SHOWN || all))
            append_table(out, tuning, kernel, all);
        if (kernel->asked_for && (!first || kernel->current.verdict > first->current.verdict))
            first = kernel;
    }
    if (!first)
        return;
    if (count > TABLES_SHOWN && !all)
        g_string_append_printf(out, "... and %d more; --all lists them\n\n", count - TABLES_SHOWN);
    append_objections(out, tuning);
    const char *family = first->now->name->family;
    if (tuning->outcome == TUNING_SUGGESTS)
        append_suggestion(out, tuning, first);
    else if (tuning->outcome == TUNING_NONE_PASSES && first->current.unmendable_rule)
        append_line(out,
                    "Launch bounds cannot mend the %s finding of %s. `ptxtrack explain` shows what "
                    "changed, and `check` and `diff` print a waiver that accepts it.",
                    first->current.unmendable_rule, family);
    else if (tuning->outcome == TUNING_NONE_PASSES)
        append_line(out,
                    "No launch bounds make %s pass without new spills. What is left is to hold "
                    "less state at once (`ptxtrack explain` shows where), or to accept the cost "
                    "with a waiver (`check` and `diff` print one).",
                    family);
    else if (tuning->has_baseline)
        append_line(out,
                    "Nothing to change: %s does not fail as it is, and no launch bounds give a "
                    "better verdict.",
                    family);
    else if (first->current.occupancy == 1 && !usage_is_spilling(first->now))
        append_line(out, "Nothing to change: %s has full occupancy and no spills.", family);
    else
        append_line(out,
                    "No launch bounds give %s fewer spills, or more occupancy without new "
                    "spills. To gain either, it must hold less state at once.",
                    family);
}
