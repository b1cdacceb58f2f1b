#include "lib/report/history_json.h"

#include "lib/history/measured.h"
#include "lib/kernel/name.h"
#include "lib/kernel/packed_code.h"
#include "lib/report/build_json.h"
#include "lib/report/kernel_json.h"
#include "lib/report/profile_json.h"
#include "lib/report/record_json.h"

#include <string.h>

static void put_link(json_t *point, const struct run *run, struct lineage *lineage)
{
    const struct record *before = run->before ? run->before->record : run->record;
    if (strcmp(before->name->key, run->record->name->key) != 0 || run->doubtful) {
        json_t *renamed =
            json_pack("{sssb}", "tier", match_tier_name(run->tier), "doubtful", run->doubtful);
        json_put_text(renamed, "from", before->name->short_name);
        json_put(point, "renamed", renamed);
    }
    const struct finding *cause = lineage_cause(lineage, run, 0);
    if (cause)
        json_put(point, "regression",
                 json_pack("{ssso}", "severity", verdict_name(cause->severity), "message",
                           json_text(cause->message)));
}

struct series_writer {
    struct lineage *lineage;
    const struct run *end;
    const json_t *builds;
    bool compact;
    json_t *points;
    const GArray *times; /* struct measured_time */
    size_t next_time;
    const struct record *last_with_code; /* or NULL */
};

/* How many builds from `position` on share a compact point. A measured build has its own. */
static int span_from(const struct run *run, int position, const struct measured_time *next)
{
    if (next && next->position == position)
        return 1;
    return (next ? MIN(next->position, run->last + 1) : run->last + 1) - position;
}

static void add_points(struct series_writer *writer, const struct run *run)
{
    /* The points of a run share its values. */
    g_autoptr(json_t) usage = json_pack("{snsn}", "commit", "build");
    struct assessment assessment = lineage_assess(writer->lineage, run, writer->end);
    record_json_put_usage(usage, run->record, UNKNOWN_AS_NULL);
    json_put(usage, "occupancy", assessment_json(&assessment));
    for (int position = run->first, span = 1; position <= run->last; position += span) {
        const json_t *build = json_array_get(writer->builds, position);
        const struct measured_time *time =
            writer->next_time < writer->times->len
                ? &g_array_index(writer->times, struct measured_time, writer->next_time)
                : NULL;
        json_t *point = json_copy(usage);
        json_put(point, "commit", json_incref(json_object_get(build, "commit")));
        json_put(point, "build", json_incref(json_object_get(build, "build")));
        if (position > run->first || run->before)
            json_put_text(
                point, "code",
                code_change_name(writer->last_with_code
                                     ? code_change_between(writer->last_with_code, run->record)
                                     : CODE_UNKNOWN));
        if (run->record->code)
            writer->last_with_code = run->record;
        if (position == run->first)
            put_link(point, run, writer->lineage);
        if (writer->compact)
            json_put_int(point, "span", span = span_from(run, position, time));
        if (time && time->position == position) {
            json_put(point, "gpu_time", json_real(time->microseconds));
            if (time->ratio > 0)
                json_put(point, "time",
                         json_pack("{sfsfsf}", "ratio", time->ratio, "low", time->low, "high",
                                   time->high));
            writer->next_time++;
        }
        json_array_append_new(writer->points, point);
    }
}

static json_t *cliffs_json(struct assessment assessment)
{
    json_t *array = json_array();
    if (!assessment.gpu)
        return array;
    g_autoptr(GArray) cliffs = occupancy_register_cliffs(assessment.gpu, &assessment.input);
    for (size_t i = 0; i < cliffs->len; i++) {
        const struct register_cliff *cliff = &g_array_index(cliffs, struct register_cliff, i);
        json_array_append_new(array, json_pack("{sisf}", "registers", cliff->registers, "occupancy",
                                               cliff->fraction));
    }
    return array;
}

static json_t *former_keys_json(const struct run *end)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    for (const struct run *run = end; run; run = run->before) {
        const char *key = run->record->name->key;
        if (strcmp(key, end->record->name->key) != 0 &&
            !g_ptr_array_find_with_equal_func(keys, key, g_str_equal, NULL))
            g_ptr_array_add(keys, (char *)key);
    }
    return texts_json(keys);
}

json_t *series_json(struct lineage *lineage, const struct run *end, const json_t *builds,
                    bool compact)
{
    g_autoptr(GPtrArray) runs = run_list_to(end);
    g_autoptr(GArray) times = measured_times(lineage, end);
    struct series_writer writer = {lineage, end, builds, compact, json_array(), times};
    for (size_t i = 0; i < runs->len; i++)
        add_points(&writer, runs->pdata[i]);
    json_t *series = identity_json(end->record);
    json_put(series, "former_keys", former_keys_json(end));
    bool is_removed = lineage_removal(lineage, end);
    json_put_bool(series, "removed", is_removed);
    json_put_bool(series, "arch_dropped", is_removed && lineage_lives_on_elsewhere(lineage, end));
    json_put(series, "points", writer.points);
    const char *commit = NULL;
    json_put(series, "launches", launches_json(measured_launches(lineage, end, &commit)));
    json_put_text(series, "launches_commit", commit);
    json_put(series, "cliffs", cliffs_json(lineage_assess(lineage, end, end)));
    return series;
}

json_t *timeline_json(const struct timeline *timeline)
{
    json_t *builds = json_array();
    for (int position = 0; position < timeline->length; position++) {
        const struct moment *moment = &timeline->moments[position];
        json_t *build = json_object();
        json_put_int(build, "build", moment->build_id);
        json_put_text(build, "commit", moment->commit);
        json_put_text(build, "branch", moment->branch);
        json_put(build, "time", time_json(moment->time));
        json_put_text(build, "subject", moment->subject);
        json_put_text(build, "toolkit", moment->toolkit);
        json_put_text(build, "commit_url", moment->commit_url);
        json_put(build, "tags", tags_json(&(struct build){.tags = moment->tags}));
        json_array_append_new(builds, build);
    }
    return builds;
}
