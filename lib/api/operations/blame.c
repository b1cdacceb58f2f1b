/* The commits at which a kernel got worse. */
#include "lib/api/history_scope.h"
#include "lib/report/culprit_json.h"

#define CULPRITS_MAX 500

static json_t *run(const struct api_request *request, GError **error)
{
    g_auto(lineage_scope_t) scope = {0};
    if (!lineage_scope_load(&scope, request, error))
        return NULL;
    struct lineage *lineage = scope.lineage;
    g_autoptr(GArray) culprits = culprits_of_lineage(lineage);
    json_t *listed = json_array();
    for (size_t i = 0; i < MIN(culprits->len, CULPRITS_MAX); i++)
        json_array_append_new(listed, culprit_json(request->session,
                                                   &g_array_index(culprits, struct culprit, i),
                                                   lineage->assessor));
    return json_pack("{sssssosisisi}", "branch", scope.history->branch, "variant",
                     scope.history->variant, "culprits", listed, "total", (int)culprits->len,
                     "kernel_count", (int)lineage->ends->len, "build_count",
                     lineage->timeline->length);
}

const struct operation blame_operation = {
    .name = "blame",
    .method = "GET",
    .path = "/api/v1/projects/{project}/blame",
    .summary = "The commits, or ranges of commits, at which a kernel got worse",
    .transaction = TRANSACTION_READ,
    .parameters = (const struct parameter[]){LINEAGE_PARAMETERS, {0}},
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
