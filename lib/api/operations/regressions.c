/* Lists a branch's regressions. */
#include "lib/api/history_scope.h"
#include "lib/base/limits.h"
#include "lib/kernel/search.h"
#include "lib/report/culprit_json.h"
#include "lib/report/regression_json.h"
#include "lib/store/ids.h"
#include "lib/store/rows.h"

#include <string.h>

#define LISTED_BY_DEFAULT 1000

static const char *const statuses[] = {NULL, "open", "accepted", "fixed", "removed"};

static bool read_filter(const json_t *params, struct regression_filter *filter, GError **error)
{
    int status, severity, group;
    if (!parameters_get_choice(params, "group", "none family", &group, error) ||
        !parameters_get_choice(params, "status", "all open accepted fixed removed", &status,
                               error) ||
        !parameters_get_choice(params, "severity", "fail warn", &severity, error) ||
        !parameters_get_time(params, "since", &filter->since, error) ||
        !parameters_get_time(params, "until", &filter->until, error))
        return false;
    const char *until = json_get_text(params, "until");
    if (until && strlen(until) == strlen("2031-01-31"))
        filter->until += SECONDS_PER_DAY - 1;
    filter->status = statuses[status];
    filter->warnings_too = severity;
    filter->by_family = group;
    filter->arch = json_get_text(params, "arch");
    return true;
}

/* The ids of the index's records that the text finds. */
static GArray *search_records(struct session *session, int64_t index_id, const char *text)
{
    g_autoptr(search_t) search = search_new(text);
    g_autoptr(GArray) ids = store_regressed_records(session, index_id);
    g_autoptr(facts_t) facts = facts_new();
    store_load_records(session, ids, facts);
    g_array_set_size(ids, 0);
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++)
        for (size_t i = 0; i < facts_count(facts, kind); i++)
            if (search_matches(search, facts_at(facts, kind, i)))
                ids_add(ids, facts_at(facts, kind, i)->id);
    return g_steal_pointer(&ids);
}

static json_t *list(const struct api_request *request, GError **error)
{
    const json_t *params = request->params;
    struct session *session = request->session;
    g_autoptr(regression_index_t) index = scope_regression_index(request, error);
    if (!index)
        return NULL;
    struct regression_filter filter = regression_filter_for(index->id);
    if (!read_filter(params, &filter, error))
        return NULL;
    const char *search = json_get_text(params, "search");
    g_autoptr(GArray) found = search ? search_records(session, index->id, search) : NULL;
    filter.record_ids = found;

    struct regression_counts counts = store_count_regressions(session, &filter);
    g_autoptr(GArray) regressions =
        store_list_regressions(session, &filter, json_get_int(params, "limit", LISTED_BY_DEFAULT),
                               json_get_int(params, "offset", 0));
    g_autoptr(assessor_t) assessor = assessor_new(index->policy, NULL);
    json_t *result =
        json_pack("{sssssosIs{sIsIsIsI}sb}", "branch", index->history->branch, "variant",
                  index->history->variant, "regressions",
                  regressions_json(session, index->id, regressions, assessor), "total",
                  (json_int_t)counts.listed, "counts", "open", (json_int_t)counts.open, "accepted",
                  (json_int_t)counts.accepted, "fixed", (json_int_t)counts.fixed, "removed",
                  (json_int_t)counts.removed, "deriving", index->deriving);
    if (filter.by_family)
        json_put_int(result, "group_total", store_count_regression_groups(session, &filter));
    return result;
}

const struct operation regressions_operation = {
    .name = "regressions",
    .method = "GET",
    .path = "/api/v1/projects/{project}/regressions",
    .summary = "A branch's regressions, newest first: open, accepted or fixed",
    .transaction = TRANSACTION_READ,
    .parameters =
        (const struct parameter[]){
            BRANCH_PARAMETERS,
            ARCH_PARAMETER,
            {"status", PARAMETER_LABEL, "open, accepted, fixed, removed or all (the default)"},
            {"search", PARAMETER_TEXT, "Words that the kernel's name or file must have"},
            {"group", PARAMETER_LABEL,
             "family: limit and offset count a build's templates, not rows"},
            {"recent_first", PARAMETER_FLAG,
             "Do not wait for older regressions that are being derived"},
            {"severity", PARAMETER_LABEL, "fail (the default), or warn for warnings too"},
            {"since", PARAMETER_LABEL, "Only those introduced from this date or time on"},
            {"until", PARAMETER_LABEL, "Only those introduced up to this date or time"},
            {"limit", PARAMETER_NUMBER, "At most this many (default: 1000)"},
            {"offset", PARAMETER_NUMBER, "Rows to skip first"},
            {0},
        },
    .run = list,
    .rows = "regressions",
    .columns = (const struct column[]){{"id"},
                                       {"status"},
                                       {"name"},
                                       {"arch"},
                                       {"severity"},
                                       {"rule"},
                                       {"message"},
                                       {"note"},
                                       {"introduced.commit"},
                                       CULPRIT_CSV_COLUMNS,
                                       {0}},
};
