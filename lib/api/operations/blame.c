/* The commits at which a kernel got worse. */
#include "lib/api/history_scope.h"
#include "lib/report/culprit_json.h"
#include "lib/report/regression_json.h"

#define CULPRITS_MAX 500

static json_t *run(const struct api_request *request, GError **error)
{
    g_auto(lineage_scope_t) scope = {0};
    if (!lineage_scope_load(&scope, request, error))
        return NULL;
    struct lineage *lineage = scope.lineage;
    g_autoptr(facts_t) memory = facts_new();
    g_autoptr(GArray) culprits = culprits_to_blame(request->session, &scope.context, memory);
    json_t *listed = json_array();
    const struct culprit *worst_in_range = NULL;
    const char *bisect = NULL;
    for (size_t i = 0; i < MIN(culprits->len, CULPRITS_MAX); i++) {
        const struct culprit *culprit = &g_array_index(culprits, struct culprit, i);
        json_t *row = (culprit->regression ? regression_json : culprit_json)(
            request->session, culprit, lineage->assessor);
        json_array_append_new(listed, row);
        if (json_get_text(row, "bisect") &&
            (!worst_in_range || culprit_compare_harm(culprit, worst_in_range) > 0)) {
            worst_in_range = culprit;
            bisect = json_get_text(row, "bisect");
        }
    }
    const struct branch_history *history = scope.index->history;
    return json_pack("{sssssosisisiso}", "branch", history->branch, "variant", history->variant,
                     "culprits", listed, "total", (int)culprits->len, "kernel_count",
                     (int)lineage->ends->len, "build_count", lineage->timeline->length, "bisect",
                     json_text(bisect));
}

const struct operation blame_operation = {
    .name = "blame",
    .method = "GET",
    .path = "/api/v1/projects/{project}/blame",
    .summary = "The commits, or ranges of commits, at which a kernel got worse",
    .transaction = TRANSACTION_READ,
    .parameters = (const struct parameter[]){LINEAGE_PARAMETERS, CHECKED_OUT_PARAMETER, {0}},
    .run = run,
    .rows = "culprits",
    .columns = (const struct column[]){{"name"},
                                       {"arch"},
                                       {"severity"},
                                       {"message"},
                                       {"introduced.commit"},
                                       CULPRIT_CSV_COLUMNS,
                                       {0}},
};
