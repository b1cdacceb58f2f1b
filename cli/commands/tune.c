#include "cli/advice/subjects.h"
#include "cli/advice/trials.h"
#include "cli/client/client.h"
#include "cli/client/profile_option.h"
#include "cli/output.h"
#include "lib/api/parameters.h"
#include "lib/base/error.h"
#include "lib/kernel/name.h"
#include "lib/report/tuning_report.h"

#include <stdio.h>

static const struct option_spec options[] = {
    {"base", PARAMETER_LABEL, "SHA", "Compare with this commit's stored build"},
    {0},
};

struct tuner {
    const struct subjects *subjects;
    struct trials *trials;
    struct assessor *assessor;
    const char *today;
    GPtrArray *relatives; /* every kernel in the family of one that is asked for */
    GPtrArray *tunings;
    json_t *notes;
};

static GPtrArray *find_relatives(const struct subjects *subjects)
{
    g_autoptr(GHashTable) families = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < subjects->records->len; i++)
        g_hash_table_add(families,
                         (char *)((struct record *)subjects->records->pdata[i])->name->family);
    GPtrArray *relatives = g_ptr_array_new();
    for (size_t i = 0; i < facts_count(subjects->facts, RECORD_KERNEL); i++) {
        struct record *kernel = facts_at(subjects->facts, RECORD_KERNEL, i);
        if (kernel->name && kernel->arch && g_hash_table_contains(families, kernel->name->family))
            g_ptr_array_add(relatives, kernel);
    }
    return relatives;
}

/* Overloads and specialisations share a family, but each has a definition of its own. */
static bool may_come_from(const struct tuning *tuning, const struct record *kernel,
                          struct source_line place)
{
    return g_str_equal(tuning_kernel(tuning, 0)->now->name->family, kernel->name->family) &&
           (!place.file || !tuning->place.file ||
            (place.line == tuning->place.line && g_str_equal(place.file, tuning->place.file)));
}

static void add_kernel(const struct tuner *tuner, struct tuning *tuning,
                       const struct record *record, bool asked_for)
{
    struct tuned_kernel kernel = {record, g_hash_table_lookup(tuner->subjects->earlier, record),
                                  asked_for};
    g_array_append_val(tuning->kernels, kernel);
}

static void add_subject(struct tuner *tuner, const struct record *record)
{
    struct source_line place;
    bool is_jit = record_configuration(record);
    if (is_jit || !trials_can_try(tuner->trials, record, &place)) {
        g_autofree char *note = g_strdup_printf(
            "%s on %s %s", record->name->short_name, record->arch,
            is_jit
                ? "is a JIT kernel, which has no launch bounds. Change its num_warps, num_stages "
                  "or tile sizes, and compare the caches with `ptxtrack diff`."
                : "comes without PTX, so it cannot be compiled again. Give a folder or object "
                  "that was built here through `ptxtrack cc`, or code that embeds PTX "
                  "(-arch=sm_NN does).");
        json_array_append_new(tuner->notes, json_text(note));
        return;
    }
    guint index = 0;
    while (index < tuner->tunings->len &&
           !may_come_from(tuner->tunings->pdata[index], record, place))
        index++;
    if (index == tuner->tunings->len)
        g_ptr_array_add(tuner->tunings,
                        tuning_new(tuner->assessor, tuner->today, tuner->subjects->older != NULL));
    struct tuning *tuning = tuner->tunings->pdata[index];
    if (!tuning->place.file)
        tuning->place = place;
    add_kernel(tuner, tuning, record, true);
}

static void add_siblings(const struct tuner *tuner, struct tuning *tuning)
{
    guint asked_count = tuning->kernels->len;
    for (guint i = 0; i < tuner->relatives->len; i++) {
        const struct record *record = tuner->relatives->pdata[i];
        struct source_line place;
        trials_can_try(tuner->trials, record, &place);
        bool is_wanted = may_come_from(tuning, record, place);
        for (guint j = 0; is_wanted && j < asked_count; j++)
            is_wanted = tuning_kernel(tuning, j)->now != record;
        if (is_wanted)
            add_kernel(tuner, tuning, record, false);
    }
}

static bool tune_all(struct tuner *tuner, GError **error)
{
    const GPtrArray *records = tuner->subjects->records;
    if (!trials_prepare(tuner->trials, records, error))
        return false;
    for (guint i = 0; i < records->len; i++)
        add_subject(tuner, records->pdata[i]);
    if (tuner->tunings->len == 0)
        return fail(error, ERROR_UNUSABLE, "%s",
                    json_string_value(json_array_get(tuner->notes, 0)));
    for (guint i = 0; i < tuner->tunings->len; i++) {
        struct tuning *tuning = tuner->tunings->pdata[i];
        add_siblings(tuner, tuning);
        tuning_plan(tuning);
        if (tuning->steps->len == 0)
            return fail(
                error, ERROR_UNUSABLE,
                "no block of %s can run, or its GPU is unknown, so launch bounds cannot help; "
                "`ptxtrack parse` shows its occupancy",
                tuning_kernel(tuning, 0)->now->name->short_name);
        if (!trials_run(tuner->trials, tuning, error))
            return false;
    }
    return true;
}

static void print_result(const struct invocation *invocation, const struct tuner *tuner)
{
    g_autoptr(json_t) result = json_pack("{s[] sO}", "kernels", "notes", tuner->notes);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < tuner->tunings->len; i++) {
        tuning_append_json(json_object_get(result, "kernels"), tuner->tunings->pdata[i]);
        tuning_append_text(g_string_append(text, i ? "\n" : ""), tuner->tunings->pdata[i],
                           json_get_bool(invocation->options, "all"));
    }
    if (!output_data(invocation, NULL, result))
        fputs(text->str, stdout);
    output_notes(tuner->notes);
}

static int run(struct invocation *invocation, GError **error)
{
    struct launch_overrides overrides;
    g_autoptr(json_t) params = invocation_params(invocation, "diff", error);
    g_autoptr(subjects_t) subjects = params && parameters_get_launch(params, &overrides, error)
                                         ? subjects_read(invocation, false, error)
                                         : NULL;
    if (!subjects)
        return EXIT_ERROR;
    g_autoptr(GPtrArray) relatives = find_relatives(subjects);
    g_autoptr(kernel_codes_t) codes = kernel_codes_read(subjects->inputs, relatives, error);
    g_autoptr(jobs_t) jobs = codes ? jobs_new(error) : NULL;
    if (!jobs)
        return EXIT_ERROR;
    g_autoptr(trials_t) trials = trials_new(jobs, codes, subjects->facts);
    g_autoptr(assessor_t) assessor = assessor_new(subjects->policy, &overrides);
    assessor_use_build(assessor, subjects->facts);
    assessor_use_profile(assessor, subjects->profile);
    g_autofree char *today = judge_today();
    g_autoptr(GPtrArray) tunings = g_ptr_array_new_with_free_func((GDestroyNotify)tuning_free);
    g_autoptr(json_t) notes = json_array();
    struct tuner tuner = {subjects, trials, assessor, today, relatives, tunings, notes};
    if (!tune_all(&tuner, error))
        return EXIT_ERROR;
    print_result(invocation, &tuner);
    return EXIT_DONE;
}

const struct command tune_command = {
    .name = "tune",
    .arguments = "KERNEL INPUT...",
    .min_arguments = 2,
    .max_arguments = -1,
    .summary = "Try launch bounds on a kernel, and suggest those that pass",
    .description =
        "Compiles the kernel with the launch bounds of each occupancy step, and suggests the "
        "bounds that pass the policy without new spills. With no earlier build to compare with, "
        "it "
        "suggests those with the fewest spills and the best occupancy. INPUT must embed PTX, or "
        "have "
        "been built here through `ptxtrack cc`; the suggestion is then confirmed from the source. "
        "No file of yours is changed.\n\n"
        "  ptxtrack tune advect build --against build-main\n"
        "  ptxtrack tune 'norm<1024>' build --base HEAD~1\n"
        "  ptxtrack tune advect advect.o --block-size 128",
    .options = {subject_options, options, launch_options, profile_options, policy_options,
                project_options, connection_options},
    .formats = "text,json",
    .run = run,
};
