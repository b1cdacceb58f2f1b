#include "cli/folder/rivals.h"

#include "cli/folder/makefiles.h"
#include "cli/folder/plan.h"
#include "lib/base/hash.h"

#include <string.h>

/* Bounds the work where one source is compiled a great many times. */
#define TWINS_COMPARED_MAX 64

/* "Debug" for the folders "debug" and "cmake-build-debug". CMake's ".dir" folders are targets. */
static const char *usual_configuration(const char *folder)
{
    static const char *const names[] = {DEBUG_CONFIGURATION, "Release", "RelWithDebInfo",
                                        "MinSizeRel"};
    if (g_str_has_suffix(folder, ".dir") || !strpbrk(folder, "eE"))
        return NULL;
    g_auto(GStrv) words = g_strsplit_set(folder, "-_.", -1);
    for (char **word = words; *word; word++)
        for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
            if (g_ascii_strcasecmp(*word, names[i]) == 0)
                return names[i];
    return NULL;
}

/* An object's folders may repeat its source's, as in src/debug/. */
static const char *find_usual_configuration(const struct survey *survey, const struct piece *piece)
{
    const char *below = survey_below_root(survey, piece->path), *found = NULL;
    for (const char *end; below && !found && (end = strchr(below, '/')); below = end + 1) {
        g_autofree char *folder = g_strndup(below, end - below);
        found = usual_configuration(folder);
        g_autofree char *part = found ? g_strconcat(folder, "/", NULL) : NULL;
        if (found && piece->source && strstr(piece->source, part))
            found = NULL;
    }
    return found;
}

/* The innermost, as a project may build others inside its own folder. */
static const char *find_top(const struct survey *survey, const struct piece *piece)
{
    const char *found = NULL;
    for (guint i = 0; i < survey->plan->tops->len; i++) {
        const char *top = survey->plan->tops->pdata[i];
        if (path_within(piece->path, top) && (!found || path_within(top, found)))
            found = top;
    }
    return found;
}

/* The folders of separate build systems that compile one source. */
static GHashTable *list_rival_tops(const struct survey *survey)
{
    GHashTable *rivals = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) first_tops = hash_table_of_text(NULL, NULL);
    for (guint i = 0; survey->plan->tops->len > 1 && i < survey->pieces->len; i++) {
        const struct piece *piece = survey->pieces->pdata[i];
        const char *top = piece->source && !piece->is_packed ? find_top(survey, piece) : NULL;
        const char *first = top ? g_hash_table_lookup(first_tops, piece->source) : NULL;
        if (top && !first)
            g_hash_table_insert(first_tops, (char *)piece->source, (char *)top);
        if (!first || first == top)
            continue;
        g_hash_table_add(rivals, (char *)first);
        g_hash_table_add(rivals, (char *)top);
    }
    return rivals;
}

void rivals_name_configurations(struct survey *survey)
{
    g_autoptr(GHashTable) rival_tops = list_rival_tops(survey);
    for (guint i = 0; i < survey->pieces->len; i++) {
        struct piece *piece = survey->pieces->pdata[i];
        if ((piece->configuration = find_usual_configuration(survey, piece)))
            continue;
        const char *top = g_hash_table_size(rival_tops) ? find_top(survey, piece) : NULL;
        const char *name =
            g_hash_table_contains(rival_tops, top) ? survey_below_root(survey, top) : NULL;
        if (name && g_utf8_validate(path_name(top), -1, NULL))
            piece->configuration = *name && g_utf8_validate(name, -1, NULL) ? name : path_name(top);
    }
}

/* If the paths differ in one folder alone, the length of `path` up to that folder's end; else 0. */
static size_t find_differing_folder(const char *path, const char *other)
{
    size_t same = 0;
    while (path[same] && path[same] == other[same])
        same++;
    const char *rest = strchr(path + same, '/'), *other_rest = strchr(other + same, '/');
    return rest && other_rest && g_str_equal(rest, other_rest) ? (size_t)(rest - path) : 0;
}

static bool is_named_by_command(const struct survey *survey, const char *folder)
{
    for (char **word = survey->command + 1; *word; word++) {
        const char *equals = strchr(*word, '='), *value = equals ? equals + 1 : *word;
        g_autofree char *named = g_canonicalize_filename(value, survey->here);
        if (path_within(named, folder) || g_ascii_strcasecmp(value, path_name(folder)) == 0)
            return true;
    }
    return false;
}

/* One Makefile may also build a source twice, in folders side by side. So it takes more than a twin
 * to show that a folder is another variant's. */
static void add_other_variant(const struct survey *survey, const struct piece *piece,
                              const struct piece *twin, GHashTable *folders)
{
    size_t length = find_differing_folder(piece->path, twin->path);
    if (!length || piece->was_just_built)
        return;
    g_autofree char *folder = g_strndup(piece->path, length);
    g_autofree char *twins_folder =
        g_strndup(twin->path, find_differing_folder(twin->path, piece->path));
    const char *from_here = path_within(folder, survey->here);
    bool stands_apart = piece->standing == STANDING_OUT_OF_DATE ||
                        piece->configuration != twin->configuration ||
                        (from_here && !strchr(from_here, '/'));
    if (!g_str_has_suffix(folder, ".dir") && !is_named_by_command(survey, folder) &&
        (is_named_by_command(survey, twins_folder) || (twin->was_just_built && stands_apart)))
        g_hash_table_add(folders, g_steal_pointer(&folder));
}

static const char *find_folder_above(GHashTable *folders, const char *path)
{
    g_autofree char *folder = g_strdup(path);
    const char *found = NULL;
    for (char *slash; !found && (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        found = g_hash_table_lookup(folders, folder);
    }
    return found;
}

static void keep_what_command_built(struct survey *survey, GHashTable *by_source)
{
    g_autoptr(GHashTable) others = hash_table_of_text(g_free, NULL);
    for (guint i = 0; i < survey->pieces->len; i++) {
        const struct piece *piece = survey->pieces->pdata[i];
        const GPtrArray *twins =
            piece->source ? g_hash_table_lookup(by_source, piece->source) : NULL;
        for (guint j = 0; twins && j < MIN(twins->len, TWINS_COMPARED_MAX); j++)
            add_other_variant(survey, piece, twins->pdata[j], others);
    }
    for (guint i = 0; i < survey->pieces->len; i++) {
        const struct piece *piece = survey->pieces->pdata[i];
        const char *folder = piece->was_just_built ? find_folder_above(others, piece->path) : NULL;
        if (folder)
            g_hash_table_remove(others, folder);
    }
    for (guint i = 0; i < survey->pieces->len; i++) {
        struct piece *piece = survey->pieces->pdata[i];
        if (find_folder_above(others, piece->path) ||
            (piece->standing == STANDING_OUT_OF_DATE && piece->build_system_agrees))
            survey_set_standing(survey, piece, STANDING_LEFT_OVER, "is not built by this command");
    }
}

/* What stays the same from one version to the next: "lib/libk.so" for "lib/libk.so.1.2", and
 * "dist/k-cp312-linux.whl" for "dist/k-1.2-cp312-linux.whl". NULL for a name with no version. */
static char *series_of(const char *path)
{
    const char *name = path_name(path), *version = strstr(name, ".so.");
    if (version)
        return g_strndup(path, version + strlen(".so") - path);
    version = g_str_has_suffix(name, ".whl") ? strchr(name, '-') : NULL;
    const char *rest = version ? strchr(version + 1, '-') : NULL;
    return rest ? g_strdup_printf("%.*s%s", (int)(version - path), path, rest) : NULL;
}

static bool is_later_version(const struct piece *piece, const struct piece *other)
{
    if (piece->standing != other->standing)
        return piece->standing < other->standing;
    return ABS(piece->made - other->made) > PATH_SECOND ? piece->made > other->made
                                                        : strverscmp(piece->path, other->path) > 0;
}

static void keep_latest_versions(struct survey *survey)
{
    g_autoptr(GHashTable) latest = hash_table_of_text(g_free, NULL);
    for (int pass = 0; pass < 2; pass++) {
        for (guint i = 0; i < survey->pieces->len; i++) {
            struct piece *piece = survey->pieces->pdata[i];
            g_autofree char *series = piece->is_packed ? series_of(piece->path) : NULL;
            const struct piece *best = series ? g_hash_table_lookup(latest, series) : NULL;
            if (pass == 0 && series && (!best || is_later_version(piece, best)))
                g_hash_table_insert(latest, g_steal_pointer(&series), piece);
            if (pass == 1 && best && !g_str_equal(best->path, piece->path))
                survey_set_standing(survey, piece, STANDING_LEFT_OVER, "is an older version of %s",
                                    path_name(best->path));
        }
    }
}

static bool is_shared_library(const struct piece *piece)
{
    return g_str_has_suffix(piece->label, ".so") || strstr(path_name(piece->label), ".so.");
}

/* setuptools keeps the objects for each version of Python in a folder "temp.PLATFORM-VERSION". */
static bool are_for_two_pythons(const struct piece *piece, const struct piece *twin)
{
    g_autofree char *folder =
        g_strndup(piece->path, find_differing_folder(piece->path, twin->path));
    g_autofree char *other = g_strndup(twin->path, find_differing_folder(twin->path, piece->path));
    return g_str_has_prefix(path_name(folder), "temp.") &&
           g_str_has_prefix(path_name(other), "temp.");
}

/* Whether the build has moved on from the out-of-date `piece` to its current `twin`. A test's
 * object does not stand for the library that is shipped, nor a debug build for a release. */
static bool takes_place_of(struct survey *survey, const struct piece *twin,
                           const struct piece *piece)
{
    if (twin->standing != STANDING_CURRENT)
        return false;
    if (piece->configuration != twin->configuration)
        return g_strcmp0(piece->configuration, DEBUG_CONFIGURATION) == 0;
    if (are_for_two_pythons(piece, twin))
        return true;
    const struct step *step = steps_find(survey->plan->steps, piece->path);
    const struct step *twins_step = steps_find(survey->plan->steps, twin->path);
    if (step && (step->target || !step->source))
        return false;
    return (twins_step && twins_step->target) || makefiles_omit_folder(survey, piece, twin) ||
           (piece->is_packed && twin->is_packed &&
            is_shared_library(piece) == is_shared_library(twin) &&
            path_has_suffix(piece->path, ".a") == path_has_suffix(twin->path, ".a"));
}

/* A download may have given an old object a new time. */
static bool was_dropped_for(struct survey *survey, const struct piece *twin,
                            const struct piece *piece)
{
    return twin != piece && twin->standing == STANDING_CURRENT &&
           piece->standing == STANDING_CURRENT && !piece->was_just_built && !piece->is_packed &&
           !twin->is_packed && piece->configuration == twin->configuration && survey->edits &&
           makefiles_dropped_folder(survey, piece, twin);
}

/* What is still current of a stale Debug build would lack its device link. */
static void leave_out_debug_build(struct survey *survey, const struct piece *successor)
{
    for (guint i = 0; i < survey->pieces->len; i++) {
        struct piece *piece = survey->pieces->pdata[i];
        if (g_strcmp0(piece->configuration, DEBUG_CONFIGURATION) == 0 &&
            piece->standing != STANDING_LEFT_OVER && !piece->was_just_built)
            survey_set_standing(survey, piece, STANDING_LEFT_OVER,
                                "is from an earlier build than %s", successor->label);
    }
}

void rivals_leave_out(struct survey *survey)
{
    g_autoptr(GHashTable) by_source = survey_by_source(survey);
    const struct piece *after_debug = NULL;
    keep_latest_versions(survey);
    if (survey->command)
        keep_what_command_built(survey, by_source);
    for (guint i = 0; i < survey->pieces->len; i++) {
        struct piece *piece = survey->pieces->pdata[i];
        const GPtrArray *twins = piece->source && piece->standing != STANDING_LEFT_OVER
                                     ? g_hash_table_lookup(by_source, piece->source)
                                     : NULL;
        for (guint j = 0; twins && j < MIN(twins->len, TWINS_COMPARED_MAX); j++) {
            const struct piece *twin = twins->pdata[j];
            if (was_dropped_for(survey, twin, piece))
                survey_set_standing(survey, piece, STANDING_LEFT_OVER, "is no longer built");
            if (piece->standing != STANDING_OUT_OF_DATE || !takes_place_of(survey, twin, piece))
                continue;
            survey_set_standing(survey, piece, STANDING_LEFT_OVER,
                                "is from an earlier build than %s", twin->label);
            after_debug = piece->configuration != twin->configuration ? twin : after_debug;
        }
    }
    if (after_debug)
        leave_out_debug_build(survey, after_debug);
}
