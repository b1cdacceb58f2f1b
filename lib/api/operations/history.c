/* Kernels' numbers through the builds of a branch. */
#include "lib/api/history_scope.h"
#include "lib/kernel/name.h"
#include "lib/report/culprit_json.h"
#include "lib/report/history_json.h"
#include "lib/report/offered_commands.h"
#include "lib/report/regression_json.h"
#include "lib/store/lineup.h"
#include "lib/store/source_lines.h"

/* Bounds an answer's memory. `series_total` says how many series there would be. */
#define POINTS_MAX 60000
#define SERIES_ALWAYS 8

static json_t *command_json(GString *command)
{
    g_autoptr(GString) owned = command;
    return json_text(owned ? owned->str : NULL);
}

/* The build that the kernel should be as good as: the one before its oldest open regression. */
static const char *find_base_commit(const struct timeline *timeline, const GArray *culprits)
{
    int position = timeline->length - 2;
    for (size_t i = 0; i < culprits->len; i++) {
        const struct culprit *culprit = &g_array_index(culprits, struct culprit, i);
        int good = timeline_position(timeline, culprit->last_good_id);
        if (!culprit->ended_id && !culprit->regression->accepted && good >= 0)
            position = MIN(position, good);
    }
    return timeline->moments[MAX(position, 0)].commit;
}

static json_t *commands_json(struct session *session, const struct lineage_scope *scope,
                             const struct run *end, const GArray *culprits)
{
    const struct timeline *timeline = scope->lineage->timeline;
    const struct build *head = scope->index->history->complete_head;
    const struct record *record = end->record;
    g_auto(GStrv) inputs = g_strsplit(head->inputs ? head->inputs : "", "\n", -1);
    struct offer offer = {
        .name = record->name->short_name,
        .key = end->last == timeline->length - 1 ? record->name->key : NULL,
        .arch = record->arch,
        .source = store_has_namesake_elsewhere(session, record->id) ? record->source : NULL,
        .is_jit = record_configuration(record) != NULL,
        .has_code = record->metrics[METRIC_CODE_SIZE] != UNKNOWN,
        .inputs = inputs,
        .base_commit = find_base_commit(timeline, culprits),
        .base_variant = head->variant};
    return json_pack("{soso}", "explain", command_json(offer_explain(&offer)), "tune",
                     command_json(offer_tune(&offer)));
}

static void put_regressions(json_t *series, struct session *session,
                            const struct lineage_scope *scope, const struct run *end)
{
    g_autoptr(facts_t) memory = facts_new();
    g_autoptr(GArray) culprits = culprits_of_series(session, &scope->context, end, memory);
    json_t *rows = json_array();
    for (size_t i = 0; i < culprits->len; i++)
        json_array_append_new(rows,
                              regression_json(session, &g_array_index(culprits, struct culprit, i),
                                              scope->context.assessor));
    json_put(series, "regressions", rows);
    json_put(series, "commands", commands_json(session, scope, end, culprits));
}

/* Series are in the order of their last builds, so each of those is read once. */
static void put_lines(json_t *all_series, struct session *session, const struct lineage *lineage)
{
    struct run *const *ends = (struct run *const *)lineage->ends->pdata;
    for (size_t first = 0, next = 0; first < json_array_size(all_series); first = next) {
        g_autoptr(facts_t) kernels = facts_new();
        for (; next < json_array_size(all_series) && ends[next]->last == ends[first]->last; next++)
            facts_add(kernels, ends[next]->record);
        g_autoptr(build_t) build =
            store_load_build(session, lineage->timeline->moments[ends[first]->last].build_id);
        if (!build)
            return;
        store_attach_lines(session, build, kernels);
        for (size_t i = first; i < next; i++)
            json_put_lines(json_array_get(all_series, i),
                           facts_at(kernels, RECORD_KERNEL, i - first), build->commit_url);
    }
}

static json_t *run(const struct api_request *request, GError **error)
{
    g_auto(lineage_scope_t) scope = {0};
    if (!lineage_scope_load(&scope, request, error))
        return NULL;
    const struct branch_history *history = scope.index->history;
    const GPtrArray *ends = scope.lineage->ends;
    bool compact = json_get_bool(request->params, "compact");
    json_t *builds = timeline_json(scope.lineage->timeline);
    json_t *all_series = json_array();
    size_t point_count = 0;
    for (size_t i = 0; i < ends->len && (compact || point_count < POINTS_MAX || i < SERIES_ALWAYS);
         i++) {
        json_t *series = series_json(scope.lineage, ends->pdata[i], builds, compact);
        put_regressions(series, request->session, &scope, ends->pdata[i]);
        point_count += json_array_size(json_object_get(series, "points"));
        json_array_append_new(all_series, series);
    }
    put_lines(all_series, request->session, scope.lineage);
    return json_pack("{sssssososisb}", "branch", history->branch, "variant", history->variant,
                     "builds", builds, "series", all_series, "series_total", (int)ends->len,
                     "deriving", scope.index->deriving || (scope.trunk && scope.trunk->deriving));
}

const struct operation history_operation = {
    .name = "history",
    .method = "GET",
    .path = "/api/v1/projects/{project}/history",
    .summary = "Kernels' numbers through a branch's builds, across renames",
    .transaction = TRANSACTION_READ,
    .parameters = (const struct parameter[]){LINEAGE_PARAMETERS,
                                             CHECKED_OUT_PARAMETER,
                                             {"limit", PARAMETER_NUMBER, "Only the newest builds"},
                                             {"compact", PARAMETER_FLAG,
                                              "One point for each span of builds without a change"},
                                             {0}},
    .run = run,
};
