#include "lib/api/traced.h"

#include "lib/history/regression_step.h"

bool traced_load(struct traced *traced, const struct api_request *request, GError **error)
{
    const json_t *params = request->params;
    struct launch_overrides overrides;
    *traced = (struct traced){.line = scope_branch_history(request, error)};
    if (!traced->line || !parameters_get_launch(params, &overrides, error) ||
        !scope_check_arch(request, traced->line->project_id, error))
        return false;
    traced->policy = scope_policy(request, branch_history_policy_id(traced->line), error);
    if (!traced->policy)
        return false;
    traced->assessor = assessor_new(traced->policy, &overrides);
    struct lineage_query query = {json_get_text(params, "pattern"), json_get_text(params, "arch"),
                                  json_get_text(params, "source"),
                                  (int)json_get_int(params, "limit", 0)};
    traced->lineage = lineage_trace(request->session, traced->line, traced->policy, &query, error);
    return traced->lineage != NULL;
}

void traced_clear(struct traced *traced)
{
    lineage_free(traced->lineage);
    g_clear_pointer(&traced->assessor, assessor_free);
    g_clear_pointer(&traced->policy, policy_free);
    branch_history_free(traced->line);
}

enum verdict run_judge(const struct run *run, struct assessor *assessor, char **message)
{
    enum verdict severity =
        ledger_judge_pair(assessor, run->before ? run->before->record : NULL, run->record, message);
    bool ambiguous = run->record->ambiguous || (run->before && run->before->record->ambiguous);
    return run->only_warns || ambiguous ? MIN(severity, VERDICT_WARN) : severity;
}
