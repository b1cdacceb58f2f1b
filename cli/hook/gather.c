#include "cli/hook/gather.h"

#include "cli/files.h"
#include "cli/folder/plan.h"
#include "cli/folder/rivals.h"
#include "cli/folder/selection.h"
#include "cli/folder/standing.h"
#include "cli/folder/walk.h"
#include "cli/hook/device_link.h"
#include "cli/hook/paths.h"
#include "cli/hook/source_finder.h"
#include "lib/base/error.h"
#include "lib/base/hash.h"
#include "lib/base/limits.h"
#include "lib/kernel/gap.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

struct gathering {
    const struct gather_request *request;
    struct facts *facts;
    struct input *input;
    struct walk *walk;
    struct survey *survey;
    struct source_finder *finder;
    GPtrArray *files; /* struct record_file that count */
    GPtrArray *stale;
    GHashTable *recorded; /* from an output to the record file that describes it */
};

static bool is_record_file(const char *path)
{
    return g_str_has_suffix(path, RECORD_FILE_SUFFIX) &&
           !g_str_equal(path_name(path), RECORD_FILE_SUFFIX);
}

static bool add_record_file(struct gathering *gathering, const char *path, bool is_copy,
                            GError **error)
{
    g_autoptr(record_file_t) file = record_file_read(path, is_copy, error);
    if (!file)
        return false;
    if (g_hash_table_contains(gathering->recorded, file->output))
        return true;
    if (is_copy && file->state == RECORD_FILE_OUTPUT_GONE)
        file->state = RECORD_FILE_CURRENT;
    if (gathering->request->is_of_another_tree && file->state < RECORD_FILE_OUTPUT_GONE &&
        !file->facts->failed)
        file->state = file->output_state;
    /* A failure is forgotten once the source has changed. */
    if (file->state == RECORD_FILE_OUTPUT_REPLACED ||
        (file->facts->failed && file->state == RECORD_FILE_SOURCE_EDITED)) {
        g_ptr_array_add(gathering->stale, g_steal_pointer(&file));
        return true;
    }
    g_hash_table_insert(gathering->recorded, file->output, file);
    g_ptr_array_add(gathering->files, g_steal_pointer(&file));
    return true;
}

static bool add_copies(struct gathering *gathering, const char *copy_folder, GError **error)
{
    g_autoptr(GPtrArray) names = files_list(copy_folder, error);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(copy_folder, names->pdata[i], NULL);
        if (is_record_file(path) && !add_record_file(gathering, path, true, error))
            return false;
    }
    return names != NULL;
}

static bool list_folders(struct gathering *gathering, GError **error)
{
    const struct gather_request *request = gathering->request;
    if (request->copy_folder && !add_copies(gathering, request->copy_folder, error))
        return false;
    for (const char *const *folder = request->folders; *folder; folder++)
        if (!walk_add_root(gathering->walk, *folder, error))
            return false;
    /* Under `run`, a CMake folder that was not named still holds the rest of its build. */
    for (guint i = 0; i < gathering->files->len; i++) {
        g_autofree char *top =
            path_cmake_top(((const struct record_file *)gathering->files->pdata[i])->output);
        if (top && !walk_add_root(gathering->walk, top, error))
            return false;
    }
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    for (guint i = 0; i < gathering->walk->files->len; i++) {
        char *path = gathering->walk->files->pdata[i];
        if (!is_record_file(path))
            g_ptr_array_add(others, path);
        else if (!add_record_file(gathering, path, false, error))
            return false;
    }
    gathering->survey = survey_new(gathering->walk->roots, g_steal_pointer(&others), request->here,
                                   request->command);
    return true;
}

static void add_unreadable(const struct gathering *gathering, const char *path)
{
    g_autofree char *label = g_utf8_make_valid(survey_label(gathering->survey, path), -1);
    facts_add_gap(gathering->facts,
                  &(struct gap){GAP_UNREAD, label, "cannot be read", .kernel_count = UNKNOWN});
}

static void add_recorded_piece(const struct gathering *gathering, const struct record_file *file)
{
    struct survey *survey = gathering->survey;
    const char *source = NULL;
    for (int kind = RECORD_KERNEL; kind <= RECORD_FUNCTION && !source; kind++)
        source = facts_count(file->facts, kind) ? facts_at(file->facts, kind, 0)->source : NULL;
    struct piece *piece = survey_add(
        survey,
        &(struct piece){file->output, survey_label(survey, file->output), source, file->source_path,
                        path_time(file->output), file->link.links, file->is_copy,
                        file->state == RECORD_FILE_SOURCE_GONE     ? DIGEST_SOURCE_GONE
                        : file->state == RECORD_FILE_SOURCE_EDITED ? DIGEST_DIFFERS
                                                                   : DIGEST_SAME});
    if (file->state == RECORD_FILE_OUTPUT_GONE)
        survey_set_standing(survey, piece, STANDING_LEFT_OVER,
                            "is gone, though its source is there; if make deleted it, keep it with "
                            ".SECONDARY");
    else if (file->facts->failed && file->state == RECORD_FILE_CURRENT &&
             !plan_dropped(survey->plan, file->output))
        survey_set_standing(survey, piece, STANDING_OUT_OF_DATE, "failed to build");
}

/* A link's record names no sources, so its pieces come from the file itself. */
static bool describes_sources(const struct record_file *file)
{
    return file && (file->source_path || file->state != RECORD_FILE_CURRENT || file->facts->failed);
}

/* The reader asks this for each fat binary, which is how the pieces of a file become known. */
static char *find_source(const struct origin *origin, const char *name)
{
    const struct gathering *gathering = origin->source_finder;
    struct survey *survey = gathering->survey;
    g_autofree char *path = NULL;
    char *source = source_finder_name(gathering->finder, origin->path, origin->member, name, &path);
    const struct record_file *file = g_hash_table_lookup(gathering->recorded, origin->path);
    if (describes_sources(file))
        return source;
    g_autofree char *known_as =
        source || name ? g_utf8_make_valid(source ? source : path_name(name), -1) : NULL;
    bool is_packed = origin->member || !path_has_suffix(origin->path, ".o .cubin .fatbin .ptx");
    bool was_just_built = file && file->is_copy;
    survey_add(survey, &(struct piece){origin->path, origin->label, known_as, path,
                                       path_time(origin->path), is_packed, was_just_built});
    return source;
}

/* Every file is looked into: what the launcher has not recorded, and the PTX of what it has. */
static bool add_binaries(struct gathering *gathering, GError **error)
{
    const struct survey *survey = gathering->survey;
    bool launcher_built = gathering->request->copy_folder || gathering->files->len > 0;
    for (guint i = 0; i < survey->files->len; i++) {
        const char *path = survey->files->pdata[i];
        const struct record_file *file = g_hash_table_lookup(gathering->recorded, path);
        if (file && file->state == RECORD_FILE_SOURCE_GONE)
            continue;
        struct origin origin = {.label = survey_label(survey, path),
                                .path = path,
                                .in_folder = true,
                                .cubins_known = file != NULL,
                                .launcher_built = launcher_built,
                                .find_source = find_source,
                                .source_finder = gathering};
        int fd = open(path, O_RDONLY | O_CLOEXEC);
        if (fd < 0 && errno != ENOENT)
            add_unreadable(gathering, path);
        if (fd < 0)
            continue;
        bool done = input_add(gathering->input, fd, &origin, error);
        close(fd);
        if (!done)
            return false;
    }
    return true;
}

/* Labels the record files, and moves those of which all is left over to the stale ones. */
static void apply_survey_to_records(struct gathering *gathering)
{
    g_autoptr(GHashTable) pieces = hash_table_of_text(NULL, NULL);
    for (guint i = 0; i < gathering->survey->pieces->len; i++) {
        struct piece *piece = gathering->survey->pieces->pdata[i];
        if (piece->standing != STANDING_LEFT_OVER || !g_hash_table_contains(pieces, piece->path))
            g_hash_table_insert(pieces, (char *)piece->path, piece);
    }
    for (guint i = gathering->files->len; i-- > 0;) {
        struct record_file *file = gathering->files->pdata[i];
        const struct piece *piece = g_hash_table_lookup(pieces, file->output);
        for (int kind = 0; piece && kind < RECORD_KIND_COUNT; kind++)
            selection_label(file->facts, kind, 0, facts_count(file->facts, kind),
                            piece->configuration);
        if (piece && piece->standing == STANDING_LEFT_OVER) {
            file->state = MAX(file->state, RECORD_FILE_SOURCE_GONE);
            g_ptr_array_add(gathering->stale, g_ptr_array_steal_index_fast(gathering->files, i));
        }
    }
}

static bool may_hold_link(const char *path, void *data)
{
    const struct gathering *gathering = data;
    return !g_hash_table_contains(gathering->recorded, path) &&
           !plan_dropped(gathering->survey->plan, path);
}

/* CMake runs the device link without the launcher. */
static void add_unrecorded_links(struct gathering *gathering)
{
    guint first = gathering->files->len;
    device_link_add_unrecorded(gathering->files, gathering->survey->files, may_hold_link,
                               gathering);
    for (guint i = first; i < gathering->files->len; i++) {
        struct record_file *link = gathering->files->pdata[i];
        g_hash_table_insert(gathering->recorded, link->output, link);
    }
}

static void take_toolkit(struct facts *facts, const char *toolkit)
{
    if (!facts->toolkit)
        facts->toolkit = facts_text(facts, toolkit, -1);
    else if (toolkit && !g_str_equal(toolkit, facts->toolkit))
        facts_note(facts, "The objects come from several toolkits (%s and %s). Build from clean.",
                   facts->toolkit, toolkit);
}

/* A source compiled alike for two targets counts once. */
static bool combine(const struct gathering *gathering, GError **error)
{
    struct facts *facts = gathering->facts;
    g_autoptr(GHashTable) seen = record_table_new();
    for (guint i = 0; i < gathering->files->len; i++) {
        const struct facts *part = ((const struct record_file *)gathering->files->pdata[i])->facts;
        for (int kind = 0; kind < RECORD_KIND_COUNT; kind++) {
            for (size_t j = 0; j < facts_count(part, kind); j++)
                if (!g_hash_table_contains(seen, facts_at(part, kind, j)))
                    facts_add_copy(facts, facts_at(part, kind, j));
            for (size_t j = 0; j < facts_count(part, kind); j++)
                g_hash_table_add(seen, facts_at(part, kind, j));
            if (facts_count(facts, kind) > LIMIT_RECORDS)
                return fail(error, ERROR_TOO_LARGE, "the build has over %d records", LIMIT_RECORDS);
        }
        files_copy_remarks(facts, part);
        take_toolkit(facts, part->toolkit);
        facts->failed |= part->failed;
    }
    return true;
}

static int compare_outputs(const void *left, const void *right)
{
    return strcmp((*(struct record_file *const *)left)->output,
                  (*(struct record_file *const *)right)->output);
}

static void select_code(GPtrArray *code_files, struct facts *found, void *survey)
{
    selection_apply(survey, code_files, found);
}

static bool read_folders(struct gathering *gathering, GError **error)
{
    struct survey *survey = gathering->survey;
    for (guint i = 0; i < gathering->walk->unreadable->len; i++)
        add_unreadable(gathering, gathering->walk->unreadable->pdata[i]);
    for (guint i = 0; i < gathering->files->len; i++)
        if (describes_sources(gathering->files->pdata[i]))
            add_recorded_piece(gathering, gathering->files->pdata[i]);
    add_unrecorded_links(gathering);
    if (!add_binaries(gathering, error))
        return false;
    rivals_name_configurations(survey);
    if (gathering->request->is_of_another_tree)
        standing_decide_by_plan(survey);
    else
        standing_decide(survey);
    rivals_leave_out(survey);
    apply_survey_to_records(gathering);
    g_ptr_array_sort(gathering->files, compare_outputs);
    device_link_apply(gathering->files, gathering->stale, gathering->facts);
    if (!combine(gathering, error) || !input_end(gathering->input, error))
        return false;
    selection_add_gaps(survey, gathering->facts);
    return true;
}

static bool require_code(const struct gathering *gathering, size_t binaries_before, GError **error)
{
    const struct facts *facts = gathering->facts;
    bool is_all_left_over = facts_count(facts, RECORD_KERNEL) == 0 && facts->gaps->len > 0 &&
                            facts->gaps->len == facts_count_gaps(facts, GAP_LEFT_OVER);
    if (!is_all_left_over && (gathering->files->len > 0 || facts->gaps->len > 0 ||
                              input_count_binaries(gathering->input) > binaries_before))
        return true;
    g_autofree char *left_out = is_all_left_over ? gap_describe(facts_gap_at(facts, 0)) : NULL;
    return fail(error, ERROR_UNUSABLE, "%s holds no compiled kernel. %s",
                gathering->request->folders[0],
                left_out ? left_out
                         : "Build it first, with or without `ptxtrack cc`. A log in a folder is "
                           "read only if it is named.");
}

bool gather_folders(const struct gather_request *request, struct facts *facts,
                    struct local_input *local, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func((GDestroyNotify)record_file_free);
    g_autoptr(GPtrArray) stale = g_ptr_array_new_with_free_func((GDestroyNotify)record_file_free);
    g_autoptr(GHashTable) recorded = hash_table_of_text(NULL, NULL);
    struct gathering gathering = {request,        facts,          local->input,        walk_new(),
                                  .files = files, .stale = stale, .recorded = recorded};
    /* The reader may hold on to paths until it is freed. */
    facts_own(facts, gathering.walk, (GDestroyNotify)walk_free);
    if (!list_folders(&gathering, error))
        return false;
    g_autoptr(source_finder_t) finder = source_finder_new(gathering.survey);
    gathering.finder = finder;
    local->options.select = select_code;
    local->options.selector = gathering.survey;
    size_t binaries_before = input_count_binaries(local->input);
    bool done = read_folders(&gathering, error) &&
                (!request->needs_code || require_code(&gathering, binaries_before, error));
    survey_free(gathering.survey);
    return done;
}
