/* Takes what users say of regressions. */
#include "lib/regressions/triage.h"
#include "lib/api/scope.h"
#include "lib/base/error.h"
#include "lib/report/regression_json.h"

#define IDS_MAX 20000

/* Each is assessed by the policy of the build that brought it. */
static json_t *culprits_json(struct session *session, const GArray *culprits, GError **error)
{
    g_autoptr(json_t) array = json_array();
    for (size_t i = 0; i < culprits->len;) {
        int64_t build_id = g_array_index(culprits, struct culprit, i).introduced_id;
        g_autoptr(build_t) build = store_load_build(session, build_id);
        g_autoptr(policy_t) policy = policy_load(session, build ? build->policy_id : 0, error);
        if (!policy)
            return NULL;
        g_autoptr(assessor_t) assessor = assessor_new(policy, NULL);
        for (; i < culprits->len &&
               g_array_index(culprits, struct culprit, i).introduced_id == build_id;
             i++)
            json_array_append_new(
                array,
                regression_json(session, &g_array_index(culprits, struct culprit, i), assessor));
    }
    return g_steal_pointer(&array);
}

static json_t *run(const struct api_request *request, GError **error)
{
    const json_t *params = request->params;
    if (json_array_size(json_object_get(params, "ids")) > IDS_MAX)
        return fail_null(error, ERROR_TOO_LARGE, "at most %d regressions can be changed at once",
                         IDS_MAX);
    g_autofree const char **ids = scope_list(request, "ids");
    g_autofree const char **revisions = scope_list(request, "revisions");
    int action, expected;
    int64_t project_id = scope_project(request, error);
    if (!project_id ||
        !parameters_get_choice(params, "status", "accepted open undo", &action, error) ||
        !parameters_get_choice(params, "from", "any open accepted", &expected, error))
        return NULL;
    struct triage_request triage = {.project_id = project_id,
                                    .branch = json_get_text(params, "branch"),
                                    .ids = ids,
                                    .action = action,
                                    .expected = expected,
                                    .revisions = *revisions ? revisions : NULL,
                                    .note = json_get_text(params, "note"),
                                    .author = request->author};
    g_autoptr(facts_t) memory = facts_new();
    g_autoptr(GArray) culprits =
        triage_apply(api_store(request->api), request->session, &triage, memory, error);
    json_t *regressions = culprits ? culprits_json(request->session, culprits, error) : NULL;
    return regressions ? json_pack("{siso}", "count", (int)json_array_size(regressions),
                                   "regressions", regressions)
                       : NULL;
}

/* It reads first, and takes the writer only once it knows what to write. */
const struct operation triage_operation = {
    .name = "triage",
    .method = "POST",
    .path = "/api/v1/projects/{project}/triage",
    .summary = "Accept or reopen several regressions, all or none",
    .access = ACCESS_WRITE,
    .body = BODY_JSON,
    .transaction = TRANSACTION_READ,
    .parameters =
        (const struct parameter[]){
            PROJECT_PARAMETER,
            {"ids", PARAMETER_LIST, "The regressions' ids", true},
            {"revisions", PARAMETER_LIST,
             "The revision of each as it was listed: refuse if someone has decided since"},
            {"branch", PARAMETER_LABEL, "The branch whose list the ids are from"},
            {"status", PARAMETER_LABEL, "accepted (the default), open, or undo for the one before"},
            {"from", PARAMETER_LABEL, "open or accepted: refuse if any has the other status"},
            {"note", PARAMETER_TEXT, "Why; accepting needs one"},
            {0},
        },
    .run = run,
};
