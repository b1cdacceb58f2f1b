#include "lib/report/build_json.h"

#include "lib/report/record_json.h"

#include <time.h>

json_t *time_json(int64_t seconds)
{
    struct tm parts = {0};
    gmtime_r(&(time_t){seconds}, &parts);
    char text[32];
    return json_stringn(text, strftime(text, sizeof text, "%FT%TZ", &parts));
}

json_t *tags_json(const struct build *build)
{
    json_t *tags = json_array();
    g_auto(GStrv) names = g_strsplit(build->tags ? build->tags : "", "\n", -1);
    for (char **name = names; *name; name++)
        json_array_append_new(tags, json_text(*name));
    return tags;
}

json_t *build_json(const struct build *build)
{
    if (!build)
        return json_null();
    json_t *object = json_object();
    json_put_int(object, "build", build->id);
    json_put_text(object, "commit", build->commit);
    json_put_text(object, "branch", build->branch);
    json_put_text(object, "variant", build->variant);
    json_put(object, "time", time_json(build->time));
    json_put_text(object, "subject", build->subject);
    json_put_text(object, "toolkit", build->toolkit);
    json_put_text(object, "status", build_status_name(build->status));
    json_put_int(object, "kernel_count", build->kernel_count);
    json_put_int(object, "ambiguous_count", build->ambiguous_count);
    json_put_int(object, "carried_count", build->carried_count);
    json_put_int(object, "shards_received", build->shards_received);
    json_put_int(object, "shards_expected", build->shards_expected);
    json_put_text(object, "pull_request", build->pull_request);
    json_put_text(object, "job_url", build->job_url);
    json_put_text(object, "commit_url", build->commit_url);
    json_put_text(object, "inputs", build->inputs);
    json_put(object, "tags", tags_json(build));
    return object;
}

json_t *build_json_by_id(struct session *session, int64_t build_id)
{
    g_autoptr(build_t) build = store_load_build(session, build_id);
    return build_json(build);
}

void comparison_json_add_builds(json_t *comparison, const struct build *build,
                                const struct baseline *baseline)
{
    json_put(comparison, "build", build_json(build));
    json_t *described = build_json(baseline->build);
    if (baseline->build) {
        json_put_text(described, "reason", baseline->reason);
        json_put(described, "skipped_commits",
                 baseline->skipped_commits < 0 ? NULL : json_integer(baseline->skipped_commits));
    }
    json_put(comparison, "baseline", described);
}

json_t *identity_json(const struct record *record)
{
    static const char *const members[] = {"name",   "family", "key",   "signature",
                                          "symbol", "arch",   "source"};
    g_autoptr(json_t) whole = record_json(record, UNKNOWN_OMITTED);
    json_t *object = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
        json_put(object, members[i], json_incref(json_object_get(whole, members[i])));
    record_json_put_labels(object, record);
    return object;
}
