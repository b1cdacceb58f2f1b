#include "cli/advice/trials.h"

#include "cli/advice/recompile.h"
#include "cli/files.h"
#include "cli/hook/source_paths.h"
#include "lib/advice/definition.h"
#include "lib/advice/ptx_entries.h"
#include "lib/base/error.h"
#include "lib/input/binary/code.h"
#include "lib/kernel/name.h"

/* One source file's code for one architecture. */
struct unit {
    const struct kernel_code *code; /* of any of its kernels */
    const struct job *making_ptx;
    const struct job *preprocessing;
    GBytes *ptx;
    struct ptx_entries *entries;
    GBytes *preprocessed;
};

struct trials {
    struct jobs *jobs;
    const struct kernel_codes *codes;
    const struct facts *facts;
    GPtrArray *units;
    struct facts *texts; /* owns the paths that are given out */
};

/* One compile, and the results that it will give. */
struct attempt {
    const struct job *job;
    const struct unit *unit;
    guint step;
    bool from_source;
    bool of_all; /* also for the kernels that were not asked for */
};

static void unit_free(struct unit *unit)
{
    ptx_entries_free(unit->entries);
    g_bytes_unref(unit->ptx);
    g_bytes_unref(unit->preprocessed);
    g_free(unit);
}

struct trials *trials_new(struct jobs *jobs, const struct kernel_codes *codes,
                          const struct facts *facts)
{
    struct trials trials = {jobs, codes, facts,
                            g_ptr_array_new_with_free_func((GDestroyNotify)unit_free), facts_new()};
    return g_memdup2(&trials, sizeof trials);
}

void trials_free(struct trials *trials)
{
    if (!trials)
        return;
    g_ptr_array_unref(trials->units);
    facts_free(trials->texts);
    g_free(trials);
}

static struct unit *unit_of(struct trials *trials, const struct record *record)
{
    const struct kernel_code *code = kernel_codes_find(trials->codes, record);
    if (!code->command && !code->ptx)
        return NULL;
    for (guint i = 0; i < trials->units->len; i++) {
        struct unit *unit = trials->units->pdata[i];
        if (kernel_codes_share_file(unit->code, code))
            return unit;
    }
    struct unit *unit = g_new0(struct unit, 1);
    unit->code = code;
    g_ptr_array_add(trials->units, unit);
    return unit;
}

static bool can_edit_source(const struct unit *unit)
{
    return unit->code->command && !unit->code->command->is_clang &&
           !g_str_has_suffix(unit->code->source, ".ptx");
}

static bool read_unit(struct unit *unit, GError **error)
{
    if (!unit->preprocessed)
        unit->preprocessed = job_read_output(unit->preprocessing);
    if (!unit->ptx && !(unit->ptx = job_read_output(unit->making_ptx)) && unit->code->ptx)
        unit->ptx = g_bytes_ref(unit->code->ptx);
    if (!unit->ptx && unit->making_ptx) {
        g_autofree char *complaint = job_complaint(unit->making_ptx);
        return fail(error, ERROR_UNUSABLE, "%s no longer compiles: %s", unit->code->source,
                    complaint);
    }
    return !unit->ptx || unit->entries ||
           (unit->entries = ptx_entries_read(span_of_bytes(unit->ptx), error));
}

/* A sibling needs no PTX if its source can be edited. */
static bool prepare(struct trials *trials, const GPtrArray *records, bool needs_ptx, GError **error)
{
    for (guint i = 0; i < records->len; i++) {
        struct unit *unit = unit_of(trials, records->pdata[i]);
        if (!unit || !unit->code->command)
            continue;
        if (!unit->making_ptx && (needs_ptx || !can_edit_source(unit)))
            unit->making_ptx = recompile_source(trials->jobs, unit->code, PRODUCT_PTX, NULL);
        if (!unit->preprocessing && can_edit_source(unit))
            unit->preprocessing =
                recompile_source(trials->jobs, unit->code, PRODUCT_PREPROCESSED, NULL);
    }
    if (!jobs_run(trials->jobs, "preparing the source", error))
        return false;
    for (guint i = 0; i < trials->units->len; i++)
        if (!read_unit(trials->units->pdata[i], error))
            return false;
    return true;
}

bool trials_prepare(struct trials *trials, const GPtrArray *records, GError **error)
{
    return prepare(trials, records, true, error);
}

bool trials_can_try(struct trials *trials, const struct record *record, struct source_line *place)
{
    const struct unit *unit = unit_of(trials, record);
    const struct record *entry =
        unit && unit->entries ? kernel_find_same(unit->entries->kernels, record) : NULL;
    *place = record->lines ? record->lines->own : (struct source_line){0};
    if (entry && entry->lines) {
        g_autofree char *name = source_path_shorten(entry->lines->own.file);
        *place = (struct source_line){facts_label(trials->texts, name), entry->lines->own.line};
    }
    return entry != NULL;
}

static bool takes_part(struct trials *trials, const struct attempt *attempt,
                       const struct tuned_kernel *kernel)
{
    return (attempt->of_all || kernel->asked_for) && !kernel->untouched &&
           unit_of(trials, kernel->now) == attempt->unit;
}

static const struct job *start_from_ptx(struct trials *trials, const struct tuning *tuning,
                                        const struct attempt *attempt, GError **error)
{
    const struct facts *entries = attempt->unit->entries->kernels;
    g_autofree int32_t *max_threads = g_new0(int32_t, facts_count(entries, RECORD_KERNEL) + 1);
    g_autoptr(GString) options = g_string_new(NULL);
    for (guint i = 0; i < tuning->kernels->len; i++) {
        const struct tuned_kernel *kernel = tuning_kernel(tuning, i);
        const struct record *entry =
            takes_part(trials, attempt, kernel) ? kernel_find_same(entries, kernel->now) : NULL;
        if (entry && kernel->max_threads != UNKNOWN) {
            max_threads[entry - facts_at(entries, RECORD_KERNEL, 0)] = kernel->max_threads;
            g_string_append_printf(options, "-e %s\n", entry->symbol);
        }
    }
    g_autoptr(GString) edited = ptx_entries_set_bounds(
        attempt->unit->entries, max_threads, g_array_index(tuning->steps, int, attempt->step));
    g_autofree char *ptx = jobs_write(trials->jobs, ".ptx", edited->str, edited->len, error);
    g_autofree char *options_file =
        ptx ? jobs_write(trials->jobs, ".txt", options->str, options->len, error) : NULL;
    return options_file ? recompile_ptx(trials->jobs, attempt->unit->code, ptx, options_file, error)
                        : NULL;
}

/* The first argument of the new launch bounds; NULL where the definition's own is to stay. */
static char *threads_text(const struct tuning *tuning, const struct definition *definition)
{
    return tuning->keeps_threads && definition && definition->threads
               ? NULL
               : g_strdup_printf("%d", tuning_kernel(tuning, 0)->max_threads);
}

/* NULL if the unit does not hold the definition. */
static GString *edit_source(const struct tuning *tuning, const struct attempt *attempt)
{
    if (!attempt->unit->preprocessed || !tuning->place.file)
        return NULL;
    struct span text = span_of_bytes(attempt->unit->preprocessed);
    g_autoptr(GArray) definitions =
        definitions_find(attempt->unit->preprocessed, tuning_kernel(tuning, 0)->now->name->family);
    const struct definition *definition =
        definitions_nearest(definitions, tuning->place.file, tuning->place.line);
    if (!definition)
        return NULL;
    g_autofree char *threads = threads_text(tuning, definition);
    g_autofree char *arguments = definition_bounds_arguments(
        definition, threads, g_array_index(tuning->steps, int, attempt->step));
    return definition_set_bounds(text, definition, arguments);
}

static bool start(struct trials *trials, const struct tuning *tuning, struct attempt attempt,
                  GArray *attempts, GError **error)
{
    bool is_needed = false;
    for (guint i = 0; i < tuning->kernels->len; i++) {
        const struct tuned_kernel *kernel = tuning_kernel(tuning, i);
        is_needed |= takes_part(trials, &attempt, kernel) &&
                     (attempt.from_source || !kernel->tried[attempt.step].known);
    }
    g_autoptr(GString) edited =
        is_needed && attempt.from_source ? edit_source(tuning, &attempt) : NULL;
    if (attempt.from_source ? !edited : !is_needed || !attempt.unit->entries)
        return true;
    g_autofree char *path =
        edited ? jobs_write(trials->jobs, ".cup", edited->str, edited->len, error) : NULL;
    attempt.job = !edited ? start_from_ptx(trials, tuning, &attempt, error)
                  : path  ? recompile_source(trials->jobs, attempt.unit->code, PRODUCT_CUBIN, path)
                          : NULL;
    g_array_append_val(attempts, attempt);
    return attempt.job != NULL;
}

/* ptxas reports a function that is not inlined apart from the kernels that call it. */
static bool callees_spill_more(const struct facts *now, const struct facts *report,
                               const char *arch)
{
    for (size_t i = 0; i < facts_count(report, RECORD_FUNCTION); i++) {
        const struct record *callee = facts_at(report, RECORD_FUNCTION, i);
        int32_t most = 0;
        for (size_t j = 0; record_spills(callee) > 0 && j < facts_count(now, RECORD_FUNCTION);
             j++) {
            const struct record *was = facts_at(now, RECORD_FUNCTION, j);
            if (kernels_share_name(was, callee) && (!was->arch || g_str_equal(was->arch, arch)))
                most = MAX(most, record_spills(was));
        }
        if (record_spills(callee) > most)
            return true;
    }
    return false;
}

static bool is_elsewhere(const struct tuning *tuning, const struct record *kernel)
{
    return kernel && kernel->lines && tuning->place.file &&
           (kernel->lines->own.line != tuning->place.line ||
            !g_str_equal(basename(kernel->lines->own.file), basename(tuning->place.file)));
}

static bool take_results(struct trials *trials, struct tuning *tuning,
                         const struct attempt *attempt, GError **error)
{
    if (!attempt->job->succeeded) {
        g_free(tuning->refusal);
        tuning->refusal = job_complaint(attempt->job);
        return true;
    }
    g_autoptr(facts_t) report = facts_new();
    g_autoptr(facts_t) cubin = facts_new();
    if (!files_read(attempt->job->log, report, error) || !kernel_names_assign(report, error) ||
        !files_read(attempt->job->output, cubin, error) || !kernel_names_assign(cubin, error))
        return false;
    bool callees_worse =
        callees_spill_more(trials->facts, report, attempt->unit->code->record->arch);
    for (guint i = 0; i < tuning->kernels->len; i++) {
        struct tuned_kernel *kernel = tuning_kernel(tuning, i);
        const struct record *compiled =
            takes_part(trials, attempt, kernel) ? kernel_find_same(report, kernel->now) : NULL;
        const struct record *made = compiled ? kernel_find_same(cubin, kernel->now) : NULL;
        if (compiled && !kernel->asked_for)
            kernel->untouched = attempt->from_source && is_elsewhere(tuning, made);
        tuning->awaits_link |= attempt->unit->code->relocatable;
        /* The numbers of relocatable code are not final until it is linked. */
        if (compiled && !kernel->tried[attempt->step].confirmed)
            tuning_set_result(tuning, kernel, attempt->step, compiled, made ? made->code : NULL,
                              callees_worse,
                              attempt->from_source && !attempt->unit->code->relocatable);
    }
    return true;
}

/* Compiles each file at each candidate bound, from `like.step` up to `end`. */
static bool attempt_all(struct trials *trials, struct tuning *tuning, struct attempt like,
                        guint end, const char *activity, GError **error)
{
    g_autoptr(GArray) attempts = g_array_new(false, false, sizeof(struct attempt));
    for (; like.step < end; like.step++) {
        for (guint i = 0; i < trials->units->len; i++) {
            like.unit = trials->units->pdata[i];
            if (!start(trials, tuning, like, attempts, error))
                return false;
        }
    }
    if (!jobs_run(trials->jobs, activity, error))
        return false;
    for (guint i = 0; i < attempts->len; i++)
        if (!take_results(trials, tuning, &g_array_index(attempts, struct attempt, i), error))
            return false;
    return true;
}

/* Tries a step on every kernel that it touches: from source, and what remains from PTX. */
static bool confirm(struct trials *trials, struct tuning *tuning, guint step, GError **error)
{
    g_autoptr(GPtrArray) records = g_ptr_array_new();
    for (guint i = 0; i < tuning->kernels->len; i++)
        g_ptr_array_add(records, (void *)tuning_kernel(tuning, i)->now);
    if (!prepare(trials, records, false, error))
        return false;
    for (guint i = 0; i < tuning->kernels->len; i++) {
        struct tuned_kernel *kernel = tuning_kernel(tuning, i);
        const struct unit *unit = unit_of(trials, kernel->now);
        if (!kernel->asked_for && unit && unit->entries)
            kernel->untouched |=
                is_elsewhere(tuning, kernel_find_same(unit->entries->kernels, kernel->now));
    }
    struct attempt from_source = {.step = step, .from_source = true, .of_all = true};
    struct attempt from_ptx = {.step = step, .of_all = true};
    return attempt_all(trials, tuning, from_source, step + 1, "confirming from the source",
                       error) &&
           attempt_all(trials, tuning, from_ptx, step + 1, "checking the other instantiations",
                       error);
}

/* From the user's own text, so that a macro or a template's parameter stays in it. */
static void write_suggestion(struct tuning *tuning)
{
    g_autoptr(GBytes) source = tuning->place.file ? source_path_read(tuning->place.file) : NULL;
    g_autoptr(GArray) definitions =
        source ? definitions_find(source, tuning_kernel(tuning, 0)->now->name->family) : NULL;
    const struct definition *definition =
        source ? definitions_nearest(definitions, NULL, tuning->place.line) : NULL;
    g_autofree char *threads = threads_text(tuning, definition);
    g_autofree char *arguments = definition_bounds_arguments(
        definition, threads, g_array_index(tuning->steps, int, tuning->chosen));
    tuning->text = g_strdup_printf("__launch_bounds__(%s)", arguments);
    if (definition)
        tuning->place.line = definition->bounds_line;
}

/* Estimates the steps that matter beyond those from `*first` up to `*end`. */
static bool estimate(struct trials *trials, struct tuning *tuning, guint *first, guint *end,
                     GError **error)
{
    while (tuning_widen(tuning, first, end))
        if (!attempt_all(trials, tuning, (struct attempt){.step = *first}, *end,
                         "trying launch bounds", error))
            return false;
    for (guint step = *first; step < *end; step++)
        if (tuning_kernel(tuning, 0)->tried[step].known)
            return true;
    return fail(error, ERROR_UNUSABLE, "ptxas refuses the kernel's PTX: %s",
                tuning->refusal ? tuning->refusal : "it reports nothing");
}

bool trials_run(struct trials *trials, struct tuning *tuning, GError **error)
{
    g_autofree bool *confirmed = g_new0(bool, tuning->steps->len);
    for (guint first = 0, end = 0;;) {
        if (!estimate(trials, tuning, &first, &end, error))
            return false;
        tuning_choose(tuning);
        guint step = tuning->chosen;
        if (tuning->outcome == TUNING_NOT_NEEDED ||
            (tuning->outcome == TUNING_NONE_PASSES && !tuning_find_near_miss(tuning, &step)) ||
            confirmed[step])
            break;
        confirmed[step] = true;
        g_clear_pointer(&tuning->refusal, g_free);
        if (!confirm(trials, tuning, step, error))
            return false;
    }
    if (tuning->outcome == TUNING_SUGGESTS)
        write_suggestion(tuning);
    return true;
}
