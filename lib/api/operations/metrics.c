/* The table of metrics, for programs that show them. */
#include "lib/api/api.h"

static json_t *metric_json(enum metric metric)
{
    static const char *const scales[] = {"count", "bytes", "fraction"};
    const struct metric_info *info = metric_info(metric);
    json_t *object = json_object();
    json_put_text(object, "id", info->id);
    json_put_text(object, "label", info->label);
    json_put_text(object, "unit", info->unit);
    json_put_text(object, "scale", scales[info->scale]);
    json_put_text(object, "worse", info->lower_is_worse ? "lower" : "higher");
    json_put_bool(object, "headline", info->rank > 0);
    json_put_text(object, "key", info->key);
    json_put_text(object, "budget", info->limit_key);
    json_put_bool(object, "has_total", info->has_total);
    return object;
}

static json_t *run(const struct api_request *request G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    json_t *metrics = json_array();
    for (const enum metric *metric = metric_headlines(); *metric != METRIC_COUNT; metric++)
        json_array_append_new(metrics, metric_json(*metric));
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        if (!metric_info(metric)->rank)
            json_array_append_new(metrics, metric_json(metric));
    return json_pack("{so}", "metrics", metrics);
}

const struct operation metric_table_operation = {
    .name = "metric_table",
    .method = "GET",
    .path = "/api/v1/metrics",
    .summary = "The figures that a kernel can have, headline ones first",
    .stateless = true,
    .parameters = (const struct parameter[]){{0}},
    .run = run,
};
