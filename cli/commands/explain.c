#include "cli/advice/explainer.h"
#include "cli/advice/subjects.h"
#include "cli/hook/source_paths.h"
#include "cli/output.h"
#include "lib/base/error.h"
#include "lib/kernel/name.h"
#include "lib/kernel/packed_code.h"
#include "lib/report/explanation_report.h"

#include <stdio.h>

#define KERNELS_SHOWN 3

static const struct option_spec options[] = {
    {"code", PARAMETER_FLAG, NULL, "Show the disassembly; with --against, its diff"},
    {"no-peak", PARAMETER_FLAG, NULL, "Do not run nvdisasm for the line of peak register pressure"},
    {0},
};

static bool has_same_code(GHashTable *earlier, const struct record *record)
{
    return code_change_between(g_hash_table_lookup(earlier, record), record) == CODE_SAME;
}

/* Kernels whose code changed come first. */
static int compare_costs(const void *left_entry, const void *right_entry, void *earlier)
{
    int order = has_same_code(earlier, *(struct record *const *)left_entry) -
                has_same_code(earlier, *(struct record *const *)right_entry);
    if (order)
        return order;
    static const enum metric costs[] = {METRIC_SPILLS, METRIC_LOCAL_MEMORY, METRIC_REGISTERS};
    for (size_t i = 0; i < G_N_ELEMENTS(costs); i++) {
        int32_t left = metric_read(*(struct record *const *)left_entry, costs[i]);
        int32_t right = metric_read(*(struct record *const *)right_entry, costs[i]);
        if (left != right)
            return left > right ? -1 : 1;
    }
    return 0;
}

/* The explanations of the kernels' predecessors. */
struct predecessors {
    json_t *notes;
    struct explainer *explainer;
    GPtrArray *records;
    GPtrArray *explanations; /* NULL for a record whose code is not there */
};

static void predecessors_clear(struct predecessors *older)
{
    g_clear_pointer(&older->explanations, g_ptr_array_unref);
    g_clear_pointer(&older->records, g_ptr_array_unref);
    explainer_free(older->explainer);
    json_decref(older->notes);
}
typedef struct predecessors predecessors_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(predecessors_t, predecessors_clear)

static const struct explanation *find_earlier(const struct predecessors *older,
                                              const struct record *before)
{
    guint index;
    return older->records && g_ptr_array_find(older->records, before, &index)
               ? older->explanations->pdata[index]
               : NULL;
}

static bool compare_with_older(struct predecessors *older, struct jobs *jobs,
                               const struct subjects *subjects, const char *path,
                               const GPtrArray *explanations, json_t *notes, GError **error)
{
    older->records = g_ptr_array_new();
    for (guint i = 0; i < explanations->len; i++) {
        const struct record *record = ((struct explanation *)explanations->pdata[i])->record;
        struct record *before = g_hash_table_lookup(subjects->earlier, record);
        if (before)
            g_ptr_array_add(older->records, before);
    }
    older->notes = json_array();
    older->explainer = explainer_new(jobs, older->notes);
    older->explanations =
        explainer_explain(older->explainer, (const char *[]){path, NULL}, older->records, error);
    if (!older->explanations)
        return false;
    for (guint i = 0; i < explanations->len; i++) {
        struct explanation *explanation = explanations->pdata[i];
        const struct record *before = g_hash_table_lookup(subjects->earlier, explanation->record);
        explanation_compare(explanation, before, find_earlier(older, before));
        g_autofree char *note =
            before ? NULL
                   : g_strdup_printf("%s on %s is new: nothing in %s was paired with it.",
                                     explanation->record->name->short_name,
                                     explanation->record->arch, path);
        if (note)
            json_array_append_new(notes, json_text(note));
    }
    if (json_array_size(older->notes) > 0 && json_array_size(notes) == 0)
        json_array_append_new(
            notes, json_sprintf("Which lines are new is unknown: in the earlier build, %s",
                                json_string_value(json_array_get(older->notes, 0))));
    return true;
}

static bool disassemble(struct explainer *explainer, const GPtrArray *explanations,
                        const struct predecessors *older, GError **error)
{
    for (guint i = 0; i < explanations->len; i++) {
        struct explanation *explanation = explanations->pdata[i];
        if (explanation_has_same_code(explanation))
            explanation->disassembly = g_strdup("");
        else if (!explainer_disassemble(explainer, explanation,
                                        find_earlier(older, explanation->before), error))
            return false;
    }
    return true;
}

/* ptxas counts their spills apart from the kernel's. */
static void note_spilling_callees(const struct explanation *explanation, const struct facts *facts,
                                  json_t *notes)
{
    const GArray *functions = explanation->cubin->functions;
    for (guint i = 0; explanation->function->is_kernel && i < functions->len; i++) {
        const struct cubin_function *copy = &g_array_index(functions, struct cubin_function, i);
        if (!copy->is_copy || copy->section != explanation->function->section || !copy->spills)
            continue;
        for (size_t j = 0; j < facts_count(facts, RECORD_FUNCTION); j++) {
            const struct record *callee = facts_at(facts, RECORD_FUNCTION, j);
            if (g_strcmp0(callee->symbol, copy->symbol) != 0)
                continue;
            g_autofree char *note =
                g_strdup_printf("%s calls %s, which spills. Explain that by its own name.",
                                explanation->record->name->short_name, callee->name->short_name);
            json_array_append_new(notes, json_text(note));
            break;
        }
    }
}

static void print_result(const struct invocation *invocation, const GPtrArray *explanations,
                         guint left_out, json_t *notes)
{
    struct source_access sources = {source_path_shorten, source_path_read};
    bool as_text = g_str_equal(invocation->format, "text");
    g_autoptr(json_t) result = json_pack("{s[] sO}", "kernels", "notes", notes);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < explanations->len; i++) {
        if (as_text)
            explanation_append_text(text, explanations->pdata[i], sources,
                                    json_get_bool(invocation->options, "all"));
        else
            json_array_append_new(json_object_get(result, "kernels"),
                                  explanation_json(explanations->pdata[i], sources));
    }
    if (left_out)
        g_string_append_printf(text, "... and %u more that cost no more; --all shows them\n\n",
                               left_out);
    if (!output_data(invocation, NULL, result))
        fputs(g_string_truncate(text, text->len - 1)->str, stdout);
    output_notes(notes);
}

static int run(struct invocation *invocation, GError **error)
{
    g_autoptr(subjects_t) subjects = subjects_read(invocation, true, error);
    g_autoptr(jobs_t) jobs = subjects ? jobs_new(error) : NULL;
    if (!jobs)
        return EXIT_ERROR;
    GPtrArray *records = subjects->records;
    guint count = records->len;
    g_ptr_array_sort_with_data(records, compare_costs, subjects->earlier);
    if (g_str_equal(invocation->format, "text") && !json_get_bool(invocation->options, "all"))
        g_ptr_array_set_size(records, (int)MIN(count, KERNELS_SHOWN));

    g_autoptr(json_t) notes = json_array();
    g_auto(predecessors_t) older = {0};
    g_autoptr(explainer_t) explainer = explainer_new(jobs, notes);
    g_autoptr(GPtrArray) explanations =
        explainer_explain(explainer, subjects->inputs, records, error);
    if (!explanations)
        return EXIT_ERROR;
    while (g_ptr_array_remove(explanations, NULL))
        continue;
    if (explanations->len == 0) {
        fail(error, ERROR_UNUSABLE, "%s", json_string_value(json_array_get(notes, 0)));
        return EXIT_ERROR;
    }
    const char *against = json_get_text(invocation->options, "against");
    if ((against &&
         !compare_with_older(&older, jobs, subjects, against, explanations, notes, error)) ||
        (json_get_bool(invocation->options, "code") &&
         !disassemble(explainer, explanations, &older, error)) ||
        (!json_get_bool(invocation->options, "no_peak") &&
         !explainer_find_peaks(explainer, explanations, error)))
        return EXIT_ERROR;
    for (guint i = 0; i < explanations->len; i++)
        note_spilling_callees(explanations->pdata[i], subjects->facts, notes);
    print_result(invocation, explanations, count - records->len, notes);
    return EXIT_DONE;
}

const struct command explain_command = {
    .name = "explain",
    .arguments = "KERNEL INPUT...",
    .min_arguments = 2,
    .max_arguments = -1,
    .summary = "Show the source lines where a kernel changed, spills or needs most registers",
    .description =
        "With --against, shows the instructions that the kernel gained and lost, by source line; "
        "without it, the lines with costly ones. "
        "Then it shows the lines that spill, those in loops first; the lines that use arrays in "
        "local memory; and the line of peak register pressure, if nvdisasm is installed. Lines "
        "need a line table (-lineinfo), or an INPUT that was built here through `ptxtrack cc`: "
        "that one file is then compiled again in a scratch folder. Without lines, the figures are "
        "for the whole kernel.\n\n"
        "  ptxtrack explain move_sparks build\n"
        "  ptxtrack explain 'norm<1024>' new.o --against old.o --arch sm_90\n"
        "  ptxtrack explain matmul_kernel ~/.triton/cache",
    .options = {subject_options, options},
    .formats = "text,json",
    .run = run,
};
