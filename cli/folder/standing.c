#include "cli/folder/standing.h"

#include "cli/folder/deletions.h"
#include "cli/folder/edits.h"
#include "cli/folder/lacking.h"
#include "cli/folder/makefiles.h"
#include "cli/folder/plan.h"
#include "lib/base/hash.h"

#include <string.h>

#define BUILD_AGAIN "; build again, or delete it"

struct inquiry {
    struct survey *survey;
    struct edits *edits;
    GPtrArray *renamed; /* the new names of left-over objects' sources */
    struct deletions deletions;
};

/* A generated source is an output too, and its time is lost when the folder is uploaded. */
static bool is_generated(const struct survey *survey, const char *path)
{
    if (checkout_find(survey->checkout, path))
        return false;
    for (guint i = 0; i < survey->roots->len; i++)
        if (path_within(path, survey->roots->pdata[i]) &&
            !(survey->here && path_within(survey->here, survey->roots->pdata[i])))
            return true;
    return !g_str_has_suffix(path, ".cu");
}

static int best_ending(const char *path, const GPtrArray *tracked_files)
{
    int best = 0;
    for (guint i = 0; tracked_files && i < tracked_files->len; i++) {
        struct tracked_file *file = tracked_files->pdata[i];
        if (checkout_time(file) != PATH_ABSENT)
            best = MAX(best, path_common_ending(path, file->name));
    }
    return best;
}

/* nvcc calls every source NAME.cu in its object, also one that it compiled with -x cu. */
static bool may_be_host_file(const struct survey *survey, const char *file_name)
{
    bool found = false;
    for (const char *const *suffix = (const char *[]){"cpp", "cc", "cxx", "c", "cu.in", NULL};
         *suffix && g_str_has_suffix(file_name, ".cu"); suffix++) {
        g_autofree char *name =
            g_strdup_printf("%.*s%s", (int)(strlen(file_name) - strlen("cu")), file_name, *suffix);
        found |= checkout_namesakes(survey->checkout, name) != NULL;
    }
    return found;
}

/* An object knows only its source's last part, and its own folders may repeat the source's. */
static const struct deletion *find_deletion(struct inquiry *inquiry, const struct piece *piece)
{
    const struct survey *survey = inquiry->survey;
    const char *file_name = path_name(piece->source);
    const GPtrArray *namesakes = checkout_namesakes(survey->checkout, file_name);
    if (!piece->source_path && !namesakes && may_be_host_file(survey, file_name))
        return NULL;
    g_autofree char *folder = g_path_get_dirname(piece->path);
    g_autofree char *mirrored = g_build_filename(folder, file_name, NULL);
    int best = MAX(best_ending(mirrored, namesakes), piece->source_path != NULL);
    const GPtrArray *deletions = deletions_find(&inquiry->deletions, file_name);
    const struct deletion *found = NULL;
    for (guint i = 0; deletions && i < deletions->len; i++) {
        const struct deletion *deletion = deletions->pdata[i];
        if (path_common_ending(mirrored, deletion->name) > best) {
            best = path_common_ending(mirrored, deletion->name);
            found = deletion;
        }
    }
    return found;
}

/* A job that has only the build folder has none of the sources, which is no sign of deletion. */
static bool is_planned_source_gone(const struct survey *survey, const struct step *step)
{
    return step && step->source && survey->checkout &&
           path_within(step->source, survey->checkout->top) &&
           !is_generated(survey, step->source) && path_time(step->source) == PATH_ABSENT;
}

static void remember_rename(struct inquiry *inquiry, const struct deletion *deletion)
{
    const char *name = deletion ? deletions_present_name(&inquiry->deletions, deletion) : NULL;
    if (name)
        g_ptr_array_add(inquiry->renamed, (char *)name);
}

static bool leave_out_if_deleted(struct inquiry *inquiry, struct piece *piece)
{
    struct survey *survey = inquiry->survey;
    const struct step *step =
        piece->is_packed ? NULL : plan_step_with_headers(survey->plan, piece->path);
    bool is_gone = piece->digest == DIGEST_SOURCE_GONE || is_planned_source_gone(survey, step);
    bool is_there = piece->digest == DIGEST_SAME || piece->digest == DIGEST_DIFFERS ||
                    (step && step->source && path_time(step->source) != PATH_ABSENT);
    const struct deletion *deletion =
        piece->source && (is_gone || !is_there) ? find_deletion(inquiry, piece) : NULL;
    if (!is_gone && !deletion)
        return false;
    survey_set_standing(survey, piece, STANDING_LEFT_OVER, "%s %s, which is deleted",
                        piece->is_packed ? "holds the code of" : "was compiled from",
                        deletion               ? deletion->name
                        : step && step->source ? survey_name(survey, step->source)
                        : piece->source        ? piece->source
                                               : "a source");
    remember_rename(inquiry, deletion);
    return true;
}

static const char *find_changed_input(const struct inquiry *inquiry, const struct step *step,
                                      const struct piece *piece)
{
    for (guint i = 0; step && i < step->inputs->len; i++) {
        const struct survey *survey = inquiry->survey;
        const char *path = step->inputs->pdata[i];
        bool is_projects =
            survey->checkout ? checkout_find(survey->checkout, path) != NULL
                             : path_within(path, survey->here) && !survey_below_root(survey, path);
        if (is_projects && g_strcmp0(path, step->source) != 0 &&
            edits_changed_since(inquiry->edits, path, piece))
            return survey_name(survey, path);
    }
    return NULL;
}

static const char *find_changed_header(const struct inquiry *inquiry, struct piece *piece)
{
    struct survey *survey = inquiry->survey;
    if (!edits_may_have_changed_since(inquiry->edits, piece->made))
        return NULL;
    const struct step *step =
        piece->is_packed ? NULL : plan_step_with_headers(survey->plan, piece->path);
    const char *header = find_changed_input(inquiry, step, piece);
    struct tracked_file *source = checkout_find(survey->checkout, piece->source_path);
    piece->build_system_agrees = header != NULL;
    if (header || !source ||
        (step && step->lists_headers && checkout_find(survey->checkout, step->source)))
        return header;
    g_autoptr(GPtrArray) included = checkout_included(survey->checkout, source, INCLUDES_CERTAIN);
    for (guint i = 0; i < included->len; i++) {
        const struct tracked_file *file = included->pdata[i];
        if (edits_changed_since(inquiry->edits, file->path, piece))
            return file->name;
    }
    return NULL;
}

static bool have_flags_changed(const struct inquiry *inquiry, const struct piece *piece)
{
    const struct plan *plan = inquiry->survey->plan;
    const struct step *step = steps_find(plan->steps, piece->path);
    if (!step || !step->flags_file || path_time(step->flags_file) <= piece->made)
        return step && step->command_changed;
    /* That alone may come of copying the folder. But a copy goes through a target's folder in one
     * piece, whereas CMake writes its cache and then the flags. */
    g_autofree char *cache = g_build_filename(step->folder, "CMakeCache.txt", NULL);
    if (piece->made < path_time(cache) && path_time(cache) < path_time(step->flags_file))
        return true;
    for (guint i = 0; i < plan->configuring->len; i++)
        if (find_changed_input(inquiry, plan->configuring->pdata[i], piece))
            return true;
    return false;
}

/* A header that CMake wrote. Its time alone may come of copying the folder. */
static const char *find_changed_generated(const struct inquiry *inquiry, const struct piece *piece)
{
    struct survey *survey = inquiry->survey;
    bool was_configured = false;
    for (guint i = 0;
         survey->plan->newest_script > piece->made && i < survey->plan->configuring->len; i++)
        was_configured |=
            find_changed_input(inquiry, survey->plan->configuring->pdata[i], piece) != NULL;
    const struct step *step = was_configured && !piece->is_packed
                                  ? plan_step_with_headers(survey->plan, piece->path)
                                  : NULL;
    for (guint i = 0; step && i < step->inputs->len; i++) {
        const char *path = step->inputs->pdata[i];
        if (path_has_suffix(path, SOURCE_SUFFIXES " " HEADER_SUFFIXES) &&
            path_within(path, step->folder) && !checkout_find(survey->checkout, path) &&
            path_time(path) > piece->made)
            return survey_label(survey, path);
    }
    return NULL;
}

static bool has_source_changed(const struct inquiry *inquiry, const struct piece *piece)
{
    if (piece->digest != DIGEST_UNKNOWN)
        return piece->digest == DIGEST_DIFFERS;
    return piece->source_path && !is_generated(inquiry->survey, piece->source_path) &&
           edits_changed_since(inquiry->edits, piece->source_path, piece);
}

static void compare_with_inputs(const struct inquiry *inquiry, struct piece *piece)
{
    struct survey *survey = inquiry->survey;
    const char *changed;
    if (has_source_changed(inquiry, piece)) {
        piece->build_system_agrees = true;
        survey_set_standing(
            survey, piece, STANDING_OUT_OF_DATE, "was built before %s changed" BUILD_AGAIN,
            piece->source_path ? survey_name(survey, piece->source_path) : "its source");
    } else if ((changed = find_changed_header(inquiry, piece)) ||
               (changed = find_changed_generated(inquiry, piece))) {
        survey_set_standing(survey, piece, STANDING_OUT_OF_DATE,
                            "was built before %s changed" BUILD_AGAIN, changed);
    } else if (have_flags_changed(inquiry, piece)) {
        piece->build_system_agrees = true;
        survey_set_standing(survey, piece, STANDING_OUT_OF_DATE,
                            "was built before its flags changed" BUILD_AGAIN);
    } else if (piece->source_path && survey->plan->tops->len == 0 &&
               (changed = edits_changed_flags(inquiry->edits, piece))) {
        survey_set_standing(survey, piece, STANDING_OUT_OF_DATE,
                            "was built before the flags in %s changed; build from clean", changed);
    }
}

/* Its source was found by name alone, and may have moved to another folder since. */
static bool lies_apart_from_source(const struct survey *survey, const struct piece *piece)
{
    const char *below = survey_below_root(survey, piece->path);
    const struct step *step = steps_find(survey->plan->steps, piece->path);
    if (piece->is_packed || piece->digest != DIGEST_UNKNOWN || !below || !strchr(below, '/') ||
        (step && step->source))
        return false;
    g_autofree char *folder = g_path_get_dirname(below);
    g_autofree char *source_folder = g_path_get_dirname(piece->source_path);
    return !g_str_equal(path_name(folder), path_name(source_folder));
}

static void decide_alone(struct inquiry *inquiry, struct piece *piece)
{
    struct survey *survey = inquiry->survey;
    if (piece->standing == STANDING_LEFT_OVER && piece->source && !piece->source_path)
        remember_rename(inquiry, find_deletion(inquiry, piece));
    if (piece->standing != STANDING_CURRENT || piece->was_just_built ||
        checkout_find(survey->checkout, piece->path))
        return;
    if (piece->digest != DIGEST_SOURCE_GONE)
        compare_with_inputs(inquiry, piece);
    bool is_stale = piece->standing == STANDING_OUT_OF_DATE;
    bool is_doubtful = is_stale || !piece->source_path || piece->digest == DIGEST_SOURCE_GONE ||
                       lies_apart_from_source(survey, piece);
    if (is_doubtful && leave_out_if_deleted(inquiry, piece))
        return;
    if (is_stale && makefiles_omit_source(survey, piece))
        survey_set_standing(survey, piece, STANDING_LEFT_OVER,
                            "has the code of %s, which no Makefile names", piece->source);
}

/* Another project's library may well have a reduce.cu too. Most of its sources are unknown here. */
static void excuse_foreign_libraries(const struct survey *survey)
{
    struct piece **pieces = (struct piece **)survey->pieces->pdata;
    for (guint first = 0, end = 0; first < survey->pieces->len; first = end) {
        int known = 0;
        for (; end < survey->pieces->len && g_str_equal(pieces[end]->path, pieces[first]->path);
             end++)
            if (pieces[end]->source)
                known += pieces[end]->source_path || pieces[end]->standing == STANDING_LEFT_OVER
                             ? 1
                             : -1;
        for (guint i = first; known < 0 && i < end; i++)
            if (pieces[i]->is_packed && pieces[i]->digest == DIGEST_UNKNOWN &&
                !plan_dropped(survey->plan, pieces[i]->path))
                pieces[i]->standing = STANDING_CURRENT;
    }
}

/* Until the build system has read a changed script, it knows nothing of new sources and flags. */
static void add_old_build_files(const struct inquiry *inquiry)
{
    struct survey *survey = inquiry->survey;
    for (guint i = 0; i < survey->plan->configuring->len; i++) {
        const struct step *step = survey->plan->configuring->pdata[i];
        g_autofree char *log = g_build_filename(step->folder, ".ninja_log", NULL);
        int64_t written = path_time(step->output), last_run = path_time(log);
        const char *script =
            written == PATH_ABSENT
                ? NULL
                : find_changed_input(inquiry, step,
                                     &(struct piece){step->output, .made = MAX(written, last_run)});
        g_autofree char *reason =
            script ? g_strdup_printf("was configured before %s changed; build again", script)
                   : NULL;
        if (script && survey_below_root(survey, step->folder))
            lacking_add(survey, step->folder, NULL, reason);
    }
}

static struct edits *find_edits(const struct survey *survey)
{
    g_autoptr(GPtrArray) outputs = g_ptr_array_new();
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    for (guint i = 0; i < survey->pieces->len; i++) {
        const struct piece *piece = survey->pieces->pdata[i];
        if (!g_str_has_suffix(piece->path, ".o"))
            g_ptr_array_add(outputs, (char *)piece->path);
        if (piece->source_path)
            g_ptr_array_add(sources, (char *)piece->source_path);
    }
    for (guint i = 0; i < survey->files->len; i++)
        if (g_str_has_suffix(survey->files->pdata[i], ".o"))
            g_ptr_array_add(outputs, survey->files->pdata[i]);
    return edits_new(survey->checkout, outputs, sources);
}

/* CMake's Makefiles keep no list of the libraries that they once made, but a target's objects stay
 * in a folder of its name. */
static void leave_out_dropped_targets(struct survey *survey)
{
    g_autoptr(GHashTable) dropped = hash_table_of_text(g_free, NULL);
    for (guint i = 0; i < survey->pieces->len; i++) {
        const struct piece *piece = survey->pieces->pdata[i];
        if (piece->standing == STANDING_LEFT_OVER && strstr(piece->path, ".dir/") &&
            plan_dropped(survey->plan, piece->path)) {
            g_autofree char *folder = edits_object_folder(piece->path);
            g_hash_table_add(dropped, g_strdup(path_name(folder)));
        }
    }
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, survey->plan->steps->by_output);
    for (struct step *step;
         g_hash_table_size(dropped) && g_hash_table_iter_next(&iterator, NULL, (void **)&step);) {
        g_autofree char *folder = step->target ? edits_object_folder(step->output) : NULL;
        if (folder)
            g_hash_table_remove(dropped, path_name(folder));
    }
    for (guint i = 0; g_hash_table_size(dropped) && i < survey->pieces->len; i++) {
        struct piece *piece = survey->pieces->pdata[i];
        const char *name = path_name(piece->path);
        name += g_str_has_prefix(name, "lib") && strchr(name, '.') ? strlen("lib") : 0;
        g_autofree char *target = g_strndup(name, strcspn(name, "."));
        if (piece->is_packed && !piece->was_just_built && g_hash_table_contains(dropped, target) &&
            !steps_find(survey->plan->steps, piece->path) &&
            !g_hash_table_contains(survey->plan->steps->linked, piece->path))
            survey_set_standing(survey, piece, STANDING_LEFT_OVER, "is no longer built");
    }
}

void standing_decide_by_plan(struct survey *survey)
{
    for (guint i = 0; i < survey->pieces->len; i++) {
        struct piece *piece = survey->pieces->pdata[i];
        if (!piece->was_just_built && plan_dropped(survey->plan, piece->path))
            survey_set_standing(survey, piece, STANDING_LEFT_OVER, "is no longer built");
    }
    leave_out_dropped_targets(survey);
}

static char *pair_folders(const char *object, const char *source)
{
    return g_strdup_printf("%.*s\n%.*s", (int)(path_name(object) - object), object,
                           (int)(path_name(source) - source), source);
}

/* An object knows only its source's last part. Of several tracked files with that name, it takes
 * the one that lies beside the sources of the objects beside it. */
static void choose_among_namesakes(const struct survey *survey)
{
    g_autoptr(GHashTable) pairs = hash_table_of_text(g_free, NULL);
    for (guint i = 0; i < survey->pieces->len; i++) {
        const struct piece *piece = survey->pieces->pdata[i];
        if (piece->source_path && !piece->is_packed)
            g_hash_table_add(pairs, pair_folders(piece->path, piece->source_path));
    }
    for (guint i = 0; i < survey->pieces->len; i++) {
        struct piece *piece = survey->pieces->pdata[i];
        if (piece->source_path || !piece->source || piece->is_packed || strchr(piece->source, '/'))
            continue;
        const GPtrArray *namesakes = checkout_namesakes(survey->checkout, piece->source);
        int count = 0;
        for (guint j = 0; namesakes && namesakes->len > 1 && j < namesakes->len; j++) {
            const struct tracked_file *file = namesakes->pdata[j];
            g_autofree char *pair = pair_folders(piece->path, file->path);
            if (g_hash_table_contains(pairs, pair))
                piece->source_path = count++ == 0 ? file->path : NULL;
        }
    }
}

void standing_decide(struct survey *survey)
{
    standing_decide_by_plan(survey);
    choose_among_namesakes(survey);
    g_autoptr(GPtrArray) renamed = g_ptr_array_new();
    struct inquiry inquiry = {
        survey, survey->edits = find_edits(survey), renamed, {survey->checkout}};
    for (guint i = 0; i < survey->pieces->len; i++)
        decide_alone(&inquiry, survey->pieces->pdata[i]);
    excuse_foreign_libraries(survey);
    /* A command that succeeded has built all that it was asked for. */
    if (!survey->command) {
        lacking_add_compiles(survey, renamed);
        add_old_build_files(&inquiry);
    }
    deletions_clear(&inquiry.deletions);
}

void standing_hold_link(struct survey *survey, struct piece *link, const struct piece *part)
{
    if (!survey->edits || link->standing != STANDING_CURRENT || link->was_just_built ||
        checkout_find(survey->checkout, link->path) ||
        (part->standing == STANDING_CURRENT && part->made <= link->made))
        return;
    /* Copying a folder shuffles its times, so the part's inputs must be newer than the link too. */
    struct piece as_linked = {part->path, .source_path = part->source_path, .made = link->made};
    if (part->standing != STANDING_LEFT_OVER)
        compare_with_inputs(&(struct inquiry){survey, survey->edits}, &as_linked);
    if (as_linked.standing == STANDING_CURRENT)
        return;
    if (survey->command)
        survey_set_standing(survey, link, STANDING_LEFT_OVER, "is not built by this command");
    else
        survey_set_standing(survey, link, STANDING_OUT_OF_DATE, "%s", as_linked.reason);
}
