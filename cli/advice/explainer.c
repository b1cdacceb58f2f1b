#include "cli/advice/explainer.h"

#include "cli/advice/recompile.h"
#include "cli/files.h"
#include "cli/hook/ptxas.h"
#include "lib/advice/disassembly.h"
#include "lib/base/error.h"
#include "lib/base/system.h"
#include "lib/input/binary/code.h"
#include "lib/kernel/code_summary.h"
#include "lib/kernel/name.h"
#include "lib/kernel/packed_code.h"
#include "lib/kernel/usage.h"

#define NVDISASM_VARIABLE "PTXTRACK_NVDISASM"

struct explainer {
    struct jobs *jobs;
    json_t *notes;
    GHashTable *cubins;   /* from GBytes to struct lined_cubin, or to NULL */
    GHashTable *files;    /* from struct lined_cubin to the path of its copy */
    char *toolkit_folder; /* of a compiler that built some of the code */
};

/* A file's code for one architecture, compiled again with line numbers. */
struct rebuild {
    const struct kernel_code *code;
    const struct job *job;
    GBytes *cubin;
    struct facts *facts;
};

struct explainer *explainer_new(struct jobs *jobs, json_t *notes)
{
    struct explainer explainer = {jobs, notes,
                                  g_hash_table_new_full(NULL, NULL, (GDestroyNotify)g_bytes_unref,
                                                        (GDestroyNotify)lined_cubin_free),
                                  g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return g_memdup2(&explainer, sizeof explainer);
}

void explainer_free(struct explainer *explainer)
{
    if (!explainer)
        return;
    g_hash_table_unref(explainer->cubins);
    g_hash_table_unref(explainer->files);
    g_free(explainer->toolkit_folder);
    g_free(explainer);
}

static void add_note(struct explainer *explainer, const struct record *record, const char *format,
                     ...) G_GNUC_PRINTF(3, 4);
static void add_note(struct explainer *explainer, const struct record *record, const char *format,
                     ...)
{
    g_autoptr(GString) note = g_string_new(NULL);
    if (record)
        g_string_printf(note, "%s%s%s ", record->name->short_name, record->arch ? " on " : "",
                        record->arch ? record->arch : "");
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(note, format, arguments);
    va_end(arguments);
    json_array_append_new(explainer->notes, json_text(note->str));
}

static struct explanation *explain_in(struct explainer *explainer, GBytes *bytes,
                                      const struct record *record, const char *symbol)
{
    void *cubin = NULL;
    if (bytes && !g_hash_table_lookup_extended(explainer->cubins, bytes, NULL, &cubin))
        g_hash_table_insert(explainer->cubins, g_bytes_ref(bytes), cubin = lined_cubin_open(bytes));
    return cubin ? explanation_new(record, cubin, symbol) : NULL;
}

static void rebuild_free(struct rebuild *rebuild)
{
    g_bytes_unref(rebuild->cubin);
    facts_free(rebuild->facts);
    g_free(rebuild);
}

static struct rebuild *find_rebuild(const GPtrArray *rebuilds, const struct kernel_code *code)
{
    for (guint i = 0; i < rebuilds->len; i++)
        if (kernel_codes_share_file(((struct rebuild *)rebuilds->pdata[i])->code, code))
            return rebuilds->pdata[i];
    return NULL;
}

static bool start_rebuild(struct explainer *explainer, GPtrArray *rebuilds,
                          const struct kernel_code *code, GError **error)
{
    struct span ptx = code->ptx ? span_of_bytes(code->ptx) : span_of("");
    bool is_worth_it = code->command || span_find(ptx, ".file") || (code->ptx && !code->cubin);
    if (!is_worth_it || find_rebuild(rebuilds, code))
        return true;
    g_autofree char *path =
        code->command ? NULL : jobs_write(explainer->jobs, ".ptx", ptx.at, span_length(ptx), error);
    struct rebuild rebuild = {
        code, code->command ? recompile_source(explainer->jobs, code, PRODUCT_CUBIN, NULL)
              : path        ? recompile_ptx(explainer->jobs, code, path, NULL, error)
                            : NULL};
    g_ptr_array_add(rebuilds, g_memdup2(&rebuild, sizeof rebuild));
    return rebuild.job != NULL;
}

static bool read_rebuild(struct rebuild *rebuild, GError **error)
{
    rebuild->facts = facts_new();
    rebuild->cubin = job_read_output(rebuild->job);
    return !rebuild->cubin || (files_read(rebuild->job->output, rebuild->facts, error) &&
                               kernel_names_assign(rebuild->facts, error));
}

/* Now and then -lineinfo reorders instructions, so fingerprints would be too strict a test. */
static bool counts_differ(const struct record *built, const struct record *again)
{
    struct code_summary left, right;
    return built->code && again->code && code_unpack(built->code, &left) &&
           code_unpack(again->code, &right) &&
           memcmp(left.counts, right.counts, PLAIN_COUNTS * sizeof *left.counts) != 0;
}

static bool is_same_code(const struct record *built, const struct record *again, bool relocatable)
{
    struct figures spills = usage_compare(built, again, METRIC_SPILLS);
    return spills.before == spills.after &&
           (relocatable || (built->metrics[METRIC_REGISTERS] == again->metrics[METRIC_REGISTERS] &&
                            !counts_differ(built, again)));
}

static bool has_lines(const struct explanation *explanation)
{
    return explanation && explanation->own.file;
}

/* Notes why, if the result is NULL or has no lines. */
static struct explanation *explain_rebuilt(struct explainer *explainer,
                                           const struct kernel_code *code,
                                           const struct rebuild *rebuild)
{
    const struct record *record = code->record;
    const struct record *again = rebuild ? kernel_find_same(rebuild->facts, record) : NULL;
    g_autofree char *complaint = rebuild && !rebuild->cubin ? job_complaint(rebuild->job) : NULL;
    bool is_same = again && is_same_code(record, again, code->relocatable);
    struct explanation *explanation =
        is_same ? explain_in(explainer, rebuild->cubin, record, again->symbol) : NULL;
    if (has_lines(explanation))
        return explanation;
    if (complaint)
        add_note(explainer, record, "has no line table, and its file no longer compiles: %s",
                 complaint);
    else if (rebuild && !is_same)
        add_note(explainer, record,
                 "has no line table, and its file now compiles to other code. Build "
                 "again, or build with -lineinfo.");
    else if (code->cubin || code->ptx)
        add_note(explainer, record,
                 "has no line table. Compile it with -lineinfo (clang: "
                 "-gline-tables-only), or here through `ptxtrack cc`.");
    else
        add_note(explainer, record,
                 "comes without its code, as from a log. Give the build folder or "
                 "object, compiled with -lineinfo or through `ptxtrack cc`.");
    return explanation;
}

GPtrArray *explainer_explain(struct explainer *explainer, const char *const *inputs,
                             const GPtrArray *records, GError **error)
{
    g_autoptr(kernel_codes_t) codes = kernel_codes_read(inputs, records, error);
    if (!codes)
        return NULL;
    g_autoptr(GPtrArray) explanations =
        g_ptr_array_new_with_free_func((GDestroyNotify)explanation_free);
    g_autoptr(GPtrArray) rebuilds = g_ptr_array_new_with_free_func((GDestroyNotify)rebuild_free);
    for (guint i = 0; i < records->len; i++) {
        const struct kernel_code *code = kernel_codes_find(codes, records->pdata[i]);
        g_ptr_array_add(explanations,
                        explain_in(explainer, code->cubin, code->record, code->record->symbol));
        if (!has_lines(explanations->pdata[i]) && !start_rebuild(explainer, rebuilds, code, error))
            return NULL;
        if (code->command && !explainer->toolkit_folder)
            explainer->toolkit_folder = g_path_get_dirname(code->command->words[0]);
    }
    if (!jobs_run(explainer->jobs, "compiling again with -lineinfo", error))
        return NULL;
    for (guint i = 0; i < rebuilds->len; i++)
        if (!read_rebuild(rebuilds->pdata[i], error))
            return NULL;
    for (guint i = 0; i < records->len; i++) {
        const struct kernel_code *code = kernel_codes_find(codes, records->pdata[i]);
        struct explanation *rebuilt =
            has_lines(explanations->pdata[i])
                ? NULL
                : explain_rebuilt(explainer, code, find_rebuild(rebuilds, code));
        if (!rebuilt)
            continue;
        explanation_free(explanations->pdata[i]);
        explanations->pdata[i] = rebuilt;
    }
    return g_steal_pointer(&explanations);
}

static char *find_in_folder(const char *folder)
{
    g_autofree char *path = g_build_filename(folder ? folder : ".", "nvdisasm", NULL);
    return g_path_is_absolute(path) ? g_find_program_in_path(path) : NULL;
}

/* That of the code's own toolkit comes first, as another may not count its registers. */
static char *find_nvdisasm(const struct explainer *explainer)
{
    const char *chosen = environment_get(NVDISASM_VARIABLE);
    if (chosen)
        return g_find_program_in_path(chosen);
    g_autofree char *ptxas = ptxas_find(NULL);
    g_autofree char *beside_ptxas = ptxas ? g_path_get_dirname(ptxas) : NULL;
    char *found = find_in_folder(explainer->toolkit_folder);
    found = found ? found : g_find_program_in_path("nvdisasm");
    return found ? found : find_in_folder(beside_ptxas);
}

/* `indexes` lists functions by their places in the symbol table. */
static const struct job *start_nvdisasm(struct explainer *explainer, char *nvdisasm,
                                        const struct lined_cubin *cubin, char *indexes,
                                        bool counts_registers, GError **error)
{
    struct span bytes = span_of_bytes(cubin->bytes);
    char *path = g_hash_table_lookup(explainer->files, cubin);
    if (!path &&
        (path = jobs_write(explainer->jobs, ".cubin", bytes.at, span_length(bytes), error)))
        g_hash_table_insert(explainer->files, (void *)cubin, path);
    char *argv[] = {nvdisasm, "-c", "-fun", indexes, path, counts_registers ? "-lrm" : NULL,
                    "count",  NULL};
    return path ? jobs_add(explainer->jobs, (struct job){g_strdupv(argv)}) : NULL;
}

bool explainer_find_peaks(struct explainer *explainer, const GPtrArray *explanations,
                          GError **error)
{
    g_autofree char *nvdisasm = find_nvdisasm(explainer);
    if (!nvdisasm) {
        add_note(explainer, NULL,
                 "The line of peak register pressure needs nvdisasm, which is not on "
                 "PATH. It comes with the CUDA toolkit, and as conda-forge's cuda-nvdisasm.");
        return true;
    }
    g_autoptr(GPtrArray) listings = g_ptr_array_new();
    for (guint i = 0; i < explanations->len; i++) {
        const struct explanation *explanation = explanations->pdata[i];
        g_autofree char *index = g_strdup_printf(
            "%d", lined_cubin_symbol_index(explanation->cubin, explanation->function->section));
        const struct job *job =
            start_nvdisasm(explainer, nvdisasm, explanation->cubin, index, true, error);
        if (!job)
            return false;
        g_ptr_array_add(listings, (void *)job);
    }
    if (!jobs_run(explainer->jobs, NULL, error))
        return false;
    bool has_complained = false;
    for (guint i = 0; i < explanations->len; i++) {
        struct explanation *explanation = explanations->pdata[i];
        g_autoptr(GBytes) listing = job_read_output(listings->pdata[i]);
        if (listing)
            explanation_read_peak(explanation, span_of_bytes(listing));
        if (explanation->peak.registers != UNKNOWN || has_complained)
            continue;
        has_complained = true;
        g_autofree char *complaint = listing ? NULL : job_complaint(listings->pdata[i]);
        add_note(explainer, explanation->record,
                 "has no known peak (%s). It takes an nvdisasm of the CUDA version that compiled "
                 "the code: set " NVDISASM_VARIABLE " to one.",
                 complaint ? complaint : "nvdisasm counted no registers");
    }
    return true;
}

static GBytes *disassemble(struct explainer *explainer, char *nvdisasm,
                           const struct explanation *explanation, GError **error)
{
    const struct lined_cubin *cubin = explanation->cubin;
    g_autoptr(GString) indexes = g_string_new(NULL);
    g_string_printf(indexes, "%d", lined_cubin_symbol_index(cubin, explanation->function->section));
    for (guint i = 1; explanation->census && i < explanation->census->sections->len; i++)
        g_string_append_printf(
            indexes, ",%d",
            lined_cubin_symbol_index(cubin,
                                     g_array_index(explanation->census->sections, uint32_t, i)));
    const struct job *job = start_nvdisasm(explainer, nvdisasm, cubin, indexes->str, false, error);
    if (!job || !jobs_run(explainer->jobs, NULL, error))
        return NULL;
    GBytes *listing = job_read_output(job);
    g_autofree char *complaint = listing ? NULL : job_complaint(job);
    return listing ? listing
                   : fail_null(error, ERROR_UNUSABLE,
                               "nvdisasm cannot read %s (%s); set " NVDISASM_VARIABLE
                               " to that of the CUDA version that compiled it",
                               explanation->record->name->short_name, complaint);
}

bool explainer_disassemble(struct explainer *explainer, struct explanation *explanation,
                           const struct explanation *earlier, GError **error)
{
    g_autofree char *nvdisasm = find_nvdisasm(explainer);
    if (!nvdisasm)
        return fail(error, ERROR_UNUSABLE,
                    "--code needs nvdisasm, which is not on PATH. It comes with the CUDA toolkit, "
                    "and as conda-forge's cuda-nvdisasm");
    g_autoptr(GBytes) now = disassemble(explainer, nvdisasm, explanation, error);
    g_autoptr(GBytes) before =
        now && earlier ? disassemble(explainer, nvdisasm, earlier, error) : NULL;
    if (!now || (earlier && !before))
        return false;
    struct disassembly own = {span_of_bytes(now), explanation->cubin};
    explanation->disassembly =
        earlier ? disassembly_diff((struct disassembly){span_of_bytes(before), earlier->cubin}, own)
                : disassembly_listing(own);
    return true;
}
