#include "cli/hook/capture.h"

#include "cli/files.h"
#include "cli/hook/chatter.h"
#include "cli/hook/paths.h"
#include "cli/hook/record_file.h"
#include "cli/hook/source_paths.h"
#include "cli/output.h"
#include "lib/input/binary/copies.h"
#include "lib/input/binary/kernel_index.h"
#include "lib/input/input.h"
#include "lib/input/text_reader.h"

#include <string.h>

#define NO_SOURCE (-1)

/* One output, and what is learned of it. */
struct unit {
    char *output;
    const char *label;  /* for notes: its only source, or else its own name */
    GPtrArray *sources; /* borrowed paths */
    struct facts *facts;
    struct object *object; /* NULL if it cannot be read */
    GError *unreadable;
    GHashTable *compiled; /* the object's kernels */
    GHashTable *archs;    /* those that a run of ptxas has been found for */
};

struct capture {
    const struct compile_line *line;
    bool failed;
    GPtrArray *paths; /* of the sources, resolved */
    GPtrArray *names;
    GPtrArray *units;
};

static void unit_free(struct unit *unit)
{
    g_free(unit->output);
    g_ptr_array_unref(unit->sources);
    facts_free(unit->facts);
    g_hash_table_unref(unit->compiled);
    g_hash_table_unref(unit->archs);
    object_free(unit->object);
    g_clear_error(&unit->unreadable);
    g_free(unit);
}

static struct unit *unit_new(const struct capture *capture, guint index)
{
    struct unit *unit = g_new0(struct unit, 1);
    unit->output = path_resolve(capture->line->outputs->pdata[index]);
    unit->label = strrchr(unit->output, '/') + 1;
    unit->sources = g_ptr_array_new();
    bool one_each = capture->line->outputs->len == capture->paths->len;
    for (guint i = 0; i < capture->paths->len; i++)
        if (!one_each || i == index)
            g_ptr_array_add(unit->sources, capture->paths->pdata[i]);
    if (one_each)
        unit->label = capture->names->pdata[index];
    unit->facts = facts_new();
    unit->object = object_read(unit->output, &unit->unreadable);
    unit->compiled = kernel_index_new();
    unit->archs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    /* After a failure, what lies there is from an earlier compile. */
    if (unit->object && !capture->failed)
        kernel_index_add(unit->compiled, unit->object->facts);
    return unit;
}

static struct facts *parse_run(const struct tool_run *run, GError **error)
{
    g_autoptr(facts_t) facts = facts_new();
    g_autoptr(text_reader_t) reader = text_reader_new(facts);
    bool done = span_empty(run->text) ||
                (text_reader_feed(reader, run->text, error) && text_reader_finish(reader, error));
    return done ? g_steal_pointer(&facts) : NULL;
}

/* The object's record of a reported kernel. NULL if there is none, or if static kernels of one
 * name cannot be told apart. */
static const struct record *find_compiled(const struct unit *unit, const struct record *kernel)
{
    const GPtrArray *alike = kernel_index_find(unit->compiled, kernel);
    const struct record *found = NULL;
    for (int exact_arch = 1; exact_arch >= 0 && !found; exact_arch--) {
        for (guint i = 0; alike && i < alike->len; i++) {
            const struct record *candidate = alike->pdata[i];
            if ((exact_arch && g_strcmp0(candidate->arch, kernel->arch) != 0) ||
                (alike->len > 1 &&
                 candidate->metrics[METRIC_REGISTERS] != kernel->metrics[METRIC_REGISTERS]))
                continue;
            if (found &&
                (found->metrics[METRIC_MAX_THREADS] != candidate->metrics[METRIC_MAX_THREADS] ||
                 found->metrics[METRIC_CODE_SIZE] != candidate->metrics[METRIC_CODE_SIZE]))
                return NULL;
            found = candidate;
        }
    }
    return found;
}

static bool holds_run(const struct unit *unit, const struct facts *run)
{
    for (size_t i = 0; i < facts_count(run, RECORD_KERNEL); i++) {
        const struct record *kernel = facts_at(run, RECORD_KERNEL, i);
        const struct record *compiled = find_compiled(unit, kernel);
        if (!compiled || compiled->metrics[METRIC_REGISTERS] != kernel->metrics[METRIC_REGISTERS])
            return false;
    }
    return true;
}

/* ptxas never names its source. It runs once for each source and architecture, source by source,
 * unless threads reorder that; then each object tells which run was its own. */
static int find_source(const struct capture *capture, const struct facts *run, guint place,
                       guint run_count)
{
    const struct compile_line *line = capture->line;
    guint source_count = capture->paths->len;
    if (source_count == 0 || (line->links && line->link_time_optimised))
        return NO_SOURCE;
    if (source_count == 1)
        return 0;
    if (!line->threaded && !capture->failed && place < run_count && run_count % source_count == 0)
        return (int)(place / (run_count / source_count));
    if (capture->units->len != source_count || facts_count(run, RECORD_KERNEL) == 0)
        return NO_SOURCE;
    const char *arch = facts_at(run, RECORD_KERNEL, 0)->arch;
    for (guint i = 0; arch && i < source_count; i++) {
        struct unit *unit = capture->units->pdata[i];
        if (holds_run(unit, run) && g_hash_table_add(unit->archs, g_strdup(arch)))
            return (int)i;
    }
    return NO_SOURCE;
}

/* nvlink names no architecture when there is only one. */
static const char *linked_arch(const struct unit *unit, const struct record *kernel)
{
    const struct facts *compiled = unit->object ? unit->object->facts : NULL;
    for (size_t i = 0; compiled && i < facts_count(compiled, RECORD_KERNEL); i++)
        if (g_strcmp0(facts_at(compiled, RECORD_KERNEL, i)->symbol, kernel->symbol) == 0)
            return facts_at(compiled, RECORD_KERNEL, i)->arch;
    return NULL;
}

static void add_run(struct unit *unit, const struct facts *run, const char *source)
{
    const char *shared_arch = NULL;
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++) {
        for (size_t i = 0; i < facts_count(run, kind); i++) {
            struct record copy = *facts_at(run, kind, i);
            copy.source = source;
            if (kind == RECORD_KERNEL && copy.tool == TOOL_LINKER && !copy.arch)
                copy.arch = shared_arch = shared_arch ? shared_arch : linked_arch(unit, &copy);
            /* The PTX that ptxas complains of is a temporary file with a new name each time. */
            struct record_detail detail;
            if (copy.detail && copy.detail->file && strstr(copy.detail->file, "tmpxft_")) {
                detail = *copy.detail;
                detail.file = NULL;
                detail.line = UNKNOWN;
                copy.detail = &detail;
            }
            facts_add_copy(unit->facts, &copy);
        }
    }
    files_copy_remarks(unit->facts, run);
}

static bool add_messages(const struct capture *capture, const GString *messages, GError **error)
{
    g_autoptr(GArray) runs = chatter_split(messages);
    guint ptxas_count = 0;
    for (guint i = 0; i < runs->len; i++)
        ptxas_count += g_array_index(runs, struct tool_run, i).tool == CHATTER_PTXAS;
    for (guint i = 0; i < runs->len; i++) {
        const struct tool_run *run = &g_array_index(runs, struct tool_run, i);
        g_autoptr(facts_t) facts = parse_run(run, error);
        if (!facts)
            return false;
        int source =
            run->tool == CHATTER_NVLINK ? NO_SOURCE : find_source(capture, facts, i, ptxas_count);
        struct unit *unit = capture->units->pdata[capture->units->len > 1 ? MAX(source, 0) : 0];
        add_run(unit, facts, source == NO_SOURCE ? NULL : capture->names->pdata[source]);
        if (source == NO_SOURCE && run->tool == CHATTER_PTXAS && capture->line->threaded &&
            capture->paths->len > 1 && facts_count(facts, RECORD_KERNEL) > 0)
            facts_note(unit->facts,
                       "%s was made from several sources at once with --threads, so the file of "
                       "each kernel is unknown. Compile them one by one.",
                       unit->label);
    }
    return true;
}

/* A function is copied into each kernel that calls it. Any copy that spills alike has its lines. */
static void add_function_lines(struct unit *unit)
{
    const struct facts *compiled = unit->object ? unit->object->facts : NULL;
    for (size_t i = 0; compiled && i < facts_count(unit->facts, RECORD_FUNCTION); i++) {
        struct record *function = facts_at(unit->facts, RECORD_FUNCTION, i);
        for (size_t j = 0; record_spills(function) > 0 && !function->lines &&
                           j < facts_count(compiled, RECORD_FUNCTION);
             j++) {
            const struct record *copy = facts_at(compiled, RECORD_FUNCTION, j);
            if (record_spills(copy) == record_spills(function) &&
                g_strcmp0(copy->symbol, function->symbol) == 0)
                function->lines = source_lines_copy(unit->facts, copy->lines);
        }
    }
}

static void add_from_object(struct unit *unit)
{
    add_function_lines(unit);
    size_t unknown = 0;
    for (size_t i = 0; i < facts_count(unit->facts, RECORD_KERNEL); i++) {
        struct record *kernel = facts_at(unit->facts, RECORD_KERNEL, i);
        const struct record *compiled = find_compiled(unit, kernel);
        if (compiled) {
            copies_complete(kernel, compiled);
            kernel->lines = source_lines_copy(unit->facts, compiled->lines);
        }
        unknown += !compiled && (unit->unreadable || kernel_index_find(unit->compiled, kernel));
    }
    if (unknown > 0)
        facts_note(unit->facts, "Launch bounds and code size are unknown in %s: %s%s.", unit->label,
                   unit->unreadable ? "the object cannot be read, as " : "",
                   unit->unreadable ? unit->unreadable->message
                                    : "some of its static kernels share a name");
}

/* A cache may hand over an object and none of the messages. */
static void take_unreported(struct unit *unit)
{
    const struct facts *compiled = unit->object->facts;
    add_function_lines(unit);
    for (int kind = RECORD_KERNEL; kind <= RECORD_FUNCTION; kind++) {
        bool was_reported = facts_count(unit->facts, kind) > 0;
        for (size_t i = 0; !was_reported && i < facts_count(compiled, kind); i++) {
            struct record copy = *facts_at(compiled, kind, i);
            copy.source = unit->label;
            facts_add_copy(unit->facts, &copy);
        }
    }
    if (facts_count(compiled, RECORD_KERNEL) > 0)
        facts_note(unit->facts,
                   "The compiler reported nothing for %s, so its numbers come from the object and "
                   "its diagnostics are unknown. Put `ptxtrack cc` directly before nvcc or ccache.",
                   unit->label);
}

/* Asks nvcc for its version, which the objects of older toolkits do not state. */
static const char *ask_toolkit(const struct compile_line *line, struct facts *facts)
{
    char *argv[] = {line->argv[line->compiler_index], "--version", NULL};
    g_autofree char *answer = NULL;
    if (line->compiler != COMPILER_NVCC ||
        !g_spawn_sync(NULL, argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL,
                      NULL, &answer, NULL, NULL, NULL) ||
        !strstr(answer, ", V"))
        return NULL;
    const char *version = strstr(answer, ", V") + strlen(", V");
    return facts_text(facts, version, (gssize)strspn(version, "0123456789."));
}

static bool finish_unit(const struct capture *capture, struct unit *unit, GError **error)
{
    const struct compile_line *line = capture->line;
    struct facts *facts = unit->facts;
    input_finish(facts);
    facts_drop_repeats(facts);
    facts->failed = capture->failed;
    if (capture->failed)
        facts_note(facts, "%s failed to build. If it is no part of the build, delete %s%s.",
                   unit->label, strrchr(unit->output, '/') + 1, RECORD_FILE_SUFFIX);
    else if (facts_count(facts, RECORD_KERNEL) > 0)
        add_from_object(unit);
    else if (unit->object && !line->links && unit->sources->len == 1)
        take_unreported(unit);

    bool has_kernels = facts_count(facts, RECORD_KERNEL) > 0;
    /* A record beside no output is later taken for that of a deleted object. */
    if (has_kernels && !capture->failed && !g_file_test(unit->output, G_FILE_TEST_EXISTS))
        output_message("the compiler did not write %s, so `ingest` will leave its kernels out. "
                       "Name the output with -o.",
                       unit->output);
    bool has_errors = capture->failed && facts_count(facts, RECORD_DIAGNOSTIC) > 0;
    /* A link that fails without a message from nvlink failed on host code, so it needs no record.
     */
    if (!has_kernels && !has_errors && unit->sources->len == 0) {
        if (!capture->failed)
            record_file_remove(unit->output);
        return true;
    }
    /* A program's first cubin may come from a library that another toolkit built. */
    if (has_kernels && unit->object && !capture->failed && !line->links)
        facts->toolkit = facts_text(facts, unit->object->facts->toolkit, -1);
    if (has_kernels && !facts->toolkit)
        facts->toolkit = ask_toolkit(line, facts);
    source_paths_shorten(facts);
    return record_file_write(unit->output, unit->object, unit->sources, line, facts, error);
}

bool capture_record(const struct compile_line *line, const GString *messages, bool failed,
                    GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) units = g_ptr_array_new_with_free_func((GDestroyNotify)unit_free);
    struct capture capture = {line, failed, paths, names, units};
    for (guint i = 0; i < line->sources->len; i++) {
        g_ptr_array_add(paths, path_resolve(line->sources->pdata[i]));
        g_ptr_array_add(names, path_source_name(paths->pdata[i]));
    }
    for (guint i = 0; i < line->outputs->len; i++)
        g_ptr_array_add(units, unit_new(&capture, i));
    if (!add_messages(&capture, messages, error))
        return false;
    for (guint i = 0; i < units->len; i++)
        if (!finish_unit(&capture, units->pdata[i], error))
            return false;
    return true;
}
