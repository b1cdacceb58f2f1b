/* Lists a branch's regressions. */
#include "lib/api/history_scope.h"
#include "lib/base/error.h"
#include "lib/base/limits.h"
#include "lib/kernel/search.h"
#include "lib/report/culprit_json.h"
#include "lib/report/regression_json.h"
#include "lib/store/ids.h"
#include "lib/store/projects.h"
#include "lib/store/rows.h"

#include <string.h>

#define LISTED_BY_DEFAULT 1000
#define INHERITED_LISTED 50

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

static json_t *list_index(const struct api_request *request, const struct regression_index *index,
                          int64_t limit, int64_t offset, GError **error)
{
    const json_t *params = request->params;
    struct session *session = request->session;
    g_autoptr(regression_index_t) trunk = scope_trunk_index(request, index);
    struct regression_filter filter = regression_filter_for(index->id);
    if (!read_filter(params, &filter, error))
        return NULL;
    const char *search = json_get_text(params, "search");
    g_autoptr(GArray) found = search ? search_records(session, index->id, search) : NULL;
    filter.record_ids = found;

    struct regression_counts counts = store_count_regressions(session, &filter);
    g_autoptr(GArray) regressions = store_list_regressions(session, &filter, limit, offset);
    g_autoptr(assessor_t) assessor = assessor_new(index->policy, NULL);
    json_t *result =
        json_pack("{sssssosIs{sIsIsIsI}sb}", "branch", index->history->branch, "variant",
                  index->history->variant, "regressions",
                  regressions_json(session, index, regressions, assessor), "total",
                  (json_int_t)counts.listed, "counts", "open", (json_int_t)counts.open, "accepted",
                  (json_int_t)counts.accepted, "fixed", (json_int_t)counts.fixed, "removed",
                  (json_int_t)counts.removed, "deriving", index->deriving);
    if (filter.by_family)
        json_put_int(result, "group_total", store_count_regression_groups(session, &filter));
    json_put_inherited(result, session,
                       (struct inheritance){index, trunk, filter.arch, INHERITED_LISTED}, assessor);
    return result;
}

static void add_numbers(json_t *sums, json_t *numbers)
{
    for (void *at = json_object_iter(numbers); at; at = json_object_iter_next(numbers, at)) {
        const char *key = json_object_iter_key(at);
        if (json_is_integer(json_object_iter_value(at)))
            json_put_int(sums, key, json_get_int(sums, key, 0) + json_get_int(numbers, key, 0));
    }
}

static void add_variant(json_t *all, json_t *variant)
{
    add_numbers(all, variant);
    add_numbers(json_object_get(all, "counts"), json_object_get(variant, "counts"));
    json_array_extend(json_object_get(all, "regressions"), json_object_get(variant, "regressions"));
    json_array_extend(json_object_get(all, "inherited"), json_object_get(variant, "inherited"));
    json_put_bool(all, "deriving",
                  json_get_bool(all, "deriving") || json_get_bool(variant, "deriving"));
}

static json_t *list(const struct api_request *request, GError **error)
{
    const json_t *params = request->params;
    int64_t limit = json_get_int(params, "limit", LISTED_BY_DEFAULT);
    int64_t offset = json_get_int(params, "offset", 0);
    g_autoptr(regression_index_t) index = scope_regression_index(request, error);
    if (!index)
        return NULL;
    if (!json_get_bool(params, "all_variants") || json_object_get(params, "variant"))
        return list_index(request, index, limit, offset, error);
    if (g_strcmp0(json_get_text(params, "group"), "family") == 0)
        return fail_null(error, ERROR_INVALID, "all_variants cannot be combined with group");

    const struct branch_history *history = index->history;
    g_autoptr(json_t) all = list_index(request, index, offset + limit, 0, error);
    g_autoptr(GPtrArray) variants =
        store_list_branch_variants(request->session, history->project_id, history->branch);
    for (size_t i = 0; all && i < variants->len; i++) {
        if (g_str_equal(variants->pdata[i], history->variant))
            continue;
        g_autoptr(regression_index_t) other = scope_index_of(
            request, history->project_id, history->branch, variants->pdata[i], error);
        g_autoptr(json_t) listed =
            other ? list_index(request, other, offset + limit, 0, error) : NULL;
        if (!listed)
            return NULL;
        add_variant(all, listed);
    }
    if (all)
        json_put(all, "regressions",
                 regressions_json_newest(json_object_get(all, "regressions"), offset, limit));
    return g_steal_pointer(&all);
}

const struct operation regressions_operation = {
    .name = "regressions",
    .method = "GET",
    .path = "/api/v1/projects/{project}/regressions",
    .summary = "A branch's regressions, newest first: open, accepted, fixed or removed",
    .transaction = TRANSACTION_READ,
    .parameters =
        (const struct parameter[]){
            BRANCH_PARAMETERS,
            CHECKED_OUT_PARAMETER,
            ARCH_PARAMETER,
            {"status", PARAMETER_LABEL, "open, accepted, fixed, removed or all (the default)"},
            {"all_variants", PARAMETER_FLAG, "With no variant named, list those of every variant"},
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
