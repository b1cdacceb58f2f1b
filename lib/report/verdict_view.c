#include "lib/report/verdict_view.h"

#include "lib/verdict/release_summary.h"

static const char *text_of(const json_t *object, const char *key)
{
    return json_get_text_or(object, key, "");
}

static int count_of(const json_t *object, const char *key)
{
    return (int)json_get_int(object, key, 0);
}

static double real_of(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

/* With NULL `texts`, the result is borrowed. */
static const char *keep(GStringChunk *texts, const json_t *object, const char *key)
{
    return texts ? g_string_chunk_insert(texts, text_of(object, key)) : text_of(object, key);
}

/* What is not known to pass fails. */
static enum verdict verdict_of(const json_t *object, const char *key)
{
    enum verdict verdict = VERDICT_PASS;
    while (verdict < VERDICT_FAIL && !g_str_equal(text_of(object, key), verdict_name(verdict)))
        verdict++;
    return verdict;
}

static void add_finding(GArray *findings, GStringChunk *texts, const json_t *finding)
{
    struct finding_view view = {keep(texts, finding, "rule"), keep(texts, finding, "message"),
                                keep(texts, finding, "waiver"), verdict_of(finding, "severity"),
                                json_get_bool(finding, "waived")};
    g_array_append_val(findings, view);
}

static GArray *read_findings(GStringChunk *texts, const json_t *subject)
{
    const json_t *array = json_object_get(subject, "findings");
    GArray *findings = g_array_new(false, false, sizeof(struct finding_view));
    for (size_t i = 0; i < json_array_size(array); i++)
        add_finding(findings, texts, json_array_get(array, i));
    if (!array && json_object_get(subject, "rule"))
        add_finding(findings, texts, subject);
    return findings;
}

static struct place_view read_place(GStringChunk *texts, const json_t *place)
{
    return (struct place_view){keep(texts, place, "file"),
                               (int32_t)json_get_int(place, "line", 1),
                               json_get_text(place, "url") ? keep(texts, place, "url") : NULL,
                               count_of(place, "stores"),
                               count_of(place, "loads"),
                               count_of(place, "loop_bytes")};
}

void change_view_set_lines(struct change_view *view, const json_t *lines)
{
    const json_t *spills = json_object_get(lines, "spills");
    view->lines = (struct lines_view){json_is_object(lines), read_place(view->texts, lines),
                                      MIN(json_array_size(spills), SPILL_LINES_KEPT)};
    for (size_t i = 0; i < view->lines.spill_count; i++)
        view->lines.spills[i] = read_place(view->texts, json_array_get(spills, i));
}

static enum change_status read_status(const json_t *change)
{
    const char *status = text_of(change, "status");
    if (g_str_equal(status, "removed"))
        return json_get_bool(change, "lost")      ? STATUS_LOST
               : json_get_bool(change, "dropped") ? STATUS_DROPPED
                                                  : STATUS_REMOVED;
    return g_str_equal(status, "added") ? STATUS_ADDED : STATUS_CHANGED;
}

static enum code_change read_code(const json_t *change)
{
    const char *code = text_of(change, "code");
    return g_str_equal(code, code_change_name(CODE_SAME))      ? CODE_SAME
           : g_str_equal(code, code_change_name(CODE_CHANGED)) ? CODE_CHANGED
                                                               : CODE_UNKNOWN;
}

static bool figures_moved(const json_t *before, const json_t *after)
{
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        const struct metric_info *info = metric_info(metric);
        if (info->change == CHANGE_NOTABLE &&
            count_of(before, info->id) != count_of(after, info->id))
            return true;
    }
    return false;
}

static struct time_view read_time(const json_t *time)
{
    struct time_view view = {real_of(time, "before_ns"), real_of(time, "after_ns"),
                             real_of(time, "ratio"),     real_of(time, "low"),
                             real_of(time, "high"),      json_get_int(time, "launches", 0)};
    if (!view.ratio && view.before_ns > 0)
        view.ratio = view.after_ns / view.before_ns;
    return view;
}

struct change_view *change_view_new(const json_t *change)
{
    const json_t *before = json_object_get(change, "before"),
                 *after = json_object_get(change, "after"),
                 *occupancy = json_object_get(after, "occupancy"),
                 *lines = json_object_get(change, "lines");
    GStringChunk *texts = g_string_chunk_new(512);
    struct change_view *view = g_new(struct change_view, 1);
    *view = (struct change_view){
        .name = keep(texts, change, "name"),
        .family = keep(texts, change, "family"),
        .key = keep(texts, change, "key"),
        .arch = keep(texts, change, "arch"),
        .source = keep(texts, change, "source"),
        .configuration = keep(texts, change, "configuration"),
        .assembled_from = keep(texts, change, "assembled_from"),
        .former_name = keep(texts, before, "name"),
        .former_key = keep(texts, before, "key"),
        .match = keep(texts, change, "match"),
        .waiver = keep(texts, change, "waiver"),
        .status = read_status(change),
        .severity = verdict_of(change, "severity"),
        .code = read_code(change),
        .is_function = g_str_equal(text_of(change, "kind"), record_kind_name(RECORD_FUNCTION)),
        .is_doubtful = json_get_bool(change, "doubtful"),
        .has_code = json_is_integer(json_object_get(after, metric_info(METRIC_CODE_SIZE)->id)),
        .figures_moved = figures_moved(before, after),
        .registers = (int32_t)json_get_int(after, metric_info(METRIC_REGISTERS)->id, UNKNOWN),
        .local_memory_bytes =
            (int32_t)json_get_int(after, metric_info(METRIC_LOCAL_MEMORY)->id, UNKNOWN),
        .occupancy = json_is_object(occupancy) ? real_of(occupancy, "occupancy") : -1,
        .is_profiled = json_object_get(change, "time_share") != NULL,
        .time_share = real_of(change, "time_share"),
        .time = read_time(json_object_get(change, "time")),
        .findings = read_findings(texts, change),
        .texts = texts,
    };
    change_view_set_lines(view, json_is_object(lines) ? lines : json_object_get(after, "lines"));
    return view;
}

void change_view_free(struct change_view *view)
{
    g_array_unref(view->findings);
    g_string_chunk_free(view->texts);
    g_free(view);
}

GPtrArray *change_views_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)change_view_free);
}

struct profile_view profile_view_of(const json_t *use)
{
    return (struct profile_view){
        .is_used = json_is_object(use),
        .commit = text_of(use, "commit"),
        .time = text_of(use, "time"),
        .gpu = text_of(use, "gpu"),
        .measurement = text_of(json_object_get(use, "measurement"), "summary"),
        .builds_behind = count_of(use, "builds_behind"),
        .matched_share = real_of(use, "matched_share"),
        .ambiguous_share = real_of(use, "ambiguous_share"),
    };
}

static struct build_view read_build(const json_t *build)
{
    return (struct build_view){json_get_text(build, "commit"), text_of(build, "branch"),
                               text_of(build, "variant"), text_of(build, "inputs"),
                               json_get_text(build, "pull_request") != NULL};
}

static struct counts_view read_counts(const json_t *summary)
{
    return (struct counts_view){
        .changed = count_of(summary, "changed"),
        .added = count_of(summary, "added"),
        .removed = count_of(summary, "removed"),
        .lost = count_of(summary, "lost"),
        .dropped = count_of(summary, "dropped"),
        .unchanged = count_of(summary, "unchanged"),
        .failing = count_of(summary, "failing"),
        .warning = count_of(summary, "warning"),
        .same_code = count_of(summary, "same_code"),
        .changed_code = count_of(summary, "changed_code"),
        .unknown_code = count_of(summary, "unknown_code"),
        .measured = count_of(summary, "measured"),
    };
}

static GPtrArray *read_texts(const json_t *object, const char *key)
{
    const json_t *array = json_object_get(object, key);
    GPtrArray *texts = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_is_string(json_array_get(array, i)))
            g_ptr_array_add(texts, (char *)json_string_value(json_array_get(array, i)));
    return texts;
}

static GArray *read_summary_rows(const json_t *array, const char *name_key)
{
    GArray *rows = g_array_new(false, false, sizeof(struct summary_row));
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *object = json_array_get(array, i);
        struct summary_row row = {
            .name = json_get_text(object, name_key),
            .better = count_of(object, "better"),
            .worse = count_of(object, "worse"),
            .same = count_of(object, "same"),
            .added = count_of(object, "added"),
            .removed = count_of(object, "removed"),
            .same_code = count_of(object, "same_code"),
            .code_bytes = {json_get_int(object, "code_size_before", -1),
                           json_get_int(object, "code_size_after", -1)},
        };
        g_array_append_val(rows, row);
    }
    return rows;
}

static GArray *read_variants(const json_t *array)
{
    GArray *variants = g_array_new(false, false, sizeof(struct variant_view));
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *object = json_array_get(array, i);
        struct variant_view variant = {text_of(object, "variant"),
                                       json_get_text(object, "verdict")};
        g_array_append_val(variants, variant);
    }
    return variants;
}

struct verdict_view *verdict_view_new(json_t *head)
{
    const json_t *baseline = json_object_get(head, "baseline"),
                 *archs = json_object_get(head, "architectures");
    enum verdict verdict = verdict_of(head, "verdict");
    struct verdict_view *view = g_new(struct verdict_view, 1);
    *view = (struct verdict_view){
        .json = json_incref(head),
        .has_verdict = g_str_equal(text_of(head, "verdict"), verdict_name(verdict)),
        .verdict = verdict,
        .counts = read_counts(json_object_get(head, "summary")),
        .findings = read_findings(NULL, head),
        .causes = read_texts(head, "causes"),
        .notes = read_texts(head, "notes"),
        .waivers = read_texts(head, "waivers"),
        .added_archs = read_texts(archs, "added"),
        .dropped_archs = read_texts(archs, "dropped"),
        .architectures = read_summary_rows(json_object_get(head, "by_architecture"), "arch"),
        .templates = read_summary_rows(json_object_get(head, "moved_templates"), "family"),
        .variants = read_variants(json_object_get(head, "variants")),
        .profile = profile_view_of(json_object_get(head, "profile")),
        .is_of_store = baseline != NULL,
        .build = read_build(json_object_get(head, "build")),
        .baseline = read_build(baseline),
        .baseline_reason = text_of(baseline, "reason"),
        .project = text_of(head, "project"),
        .skipped_commits = count_of(baseline, "skipped_commits"),
        .url = text_of(head, "url"),
        .commands = g_ptr_array_new_with_free_func(g_free),
    };
    return view;
}

void verdict_view_free(struct verdict_view *view)
{
    GArray *arrays[] = {view->findings, view->architectures, view->templates, view->variants};
    GPtrArray *lists[] = {view->causes,      view->notes,         view->waivers,
                          view->added_archs, view->dropped_archs, view->commands};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_ptr_array_unref(lists[i]);
    g_free(view->measure_command);
    json_decref(view->json);
    g_free(view);
}
