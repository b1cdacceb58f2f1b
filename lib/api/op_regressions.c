/* Lists a branch's regressions, and takes what users say of them. */
#include "lib/api/history_scope.h"
#include "lib/base/error.h"
#include "lib/base/limits.h"
#include "lib/report/culprit_json.h"
#include "lib/report/regression_json.h"

#include <string.h>

#define LISTED_BY_DEFAULT 1000

static const char *const statuses[] = {NULL, "open", "accepted", "fixed"};

static bool read_filter(const json_t *params, struct regression_filter *filter, GError **error)
{
    int status, severity;
    if (!parameters_get_choice(params, "status", "all open accepted fixed", &status, error) ||
        !parameters_get_choice(params, "severity", "fail warn", &severity, error) ||
        !parameters_get_time(params, "since", &filter->since, error) ||
        !parameters_get_time(params, "until", &filter->until, error))
        return false;
    const char *until = json_get_text(params, "until");
    if (until && strlen(until) == strlen("2031-01-31"))
        filter->until += SECONDS_PER_DAY - 1;
    filter->status = statuses[status];
    filter->warnings_too = severity;
    filter->arch = json_get_text(params, "arch");
    return true;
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

    json_t *counts = json_object();
    json_int_t total = 0;
    for (size_t i = 1; i < G_N_ELEMENTS(statuses); i++) {
        struct regression_filter each = filter;
        each.status = statuses[i];
        json_int_t count = store_count_regressions(session, &each);
        json_put_int(counts, statuses[i], count);
        total += !filter.status || filter.status == statuses[i] ? count : 0;
    }
    g_autoptr(GArray) regressions =
        store_list_regressions(session, &filter, json_get_int(params, "limit", LISTED_BY_DEFAULT),
                               json_get_int(params, "offset", 0));
    g_autoptr(assessor_t) assessor = assessor_new(index->policy, NULL);
    return json_pack("{sssssosIso}", "branch", index->history->branch, "variant",
                     index->history->variant, "regressions",
                     regressions_json(session, index->id, regressions, assessor), "total", total,
                     "counts", counts);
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
            {"status", PARAMETER_LABEL, "open, accepted, fixed or all (the default)"},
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

/* All that came with the build under this id: configurations of one name share it. */
static GArray *find_by_id(struct session *session, int64_t index_id, int64_t build_id,
                          const char *id)
{
    struct regression_filter filter = regression_filter_for(index_id);
    filter.warnings_too = true;
    filter.first_position = filter.last_position = store_step_position(session, index_id, build_id);
    GArray *found = store_list_regressions(session, &filter, -1, 0);
    for (size_t i = found->len; i-- > 0;) {
        g_autoptr(facts_t) memory = facts_new();
        struct culprit culprit =
            culprit_of_regression(session, index_id, regression_at(found, i), memory);
        g_autofree char *its_id = culprit.after ? culprit_id(&culprit) : NULL;
        if (g_strcmp0(its_id, id) != 0)
            g_array_remove_index_fast(found, i);
    }
    return found;
}

/* The index of a branch that has the build: the default branch if possible. */
static struct regression_index *open_index_with(const struct api_request *request,
                                                const struct build *build, GError **error)
{
    struct store *store = api_store(request->api);
    g_autoptr(regression_index_t) index = regression_index_open(
        store, request->session, build->project_id, NULL, build->variant, NULL);
    if (index && store_step_position(request->session, index->id, build->id))
        return g_steal_pointer(&index);
    return regression_index_open(store, request->session, build->project_id, build->branch,
                                 build->variant, error);
}

static bool write_triage(const struct api_request *request, const struct build *build,
                         const struct regression *regression, const char *note, GError **error)
{
    g_autoptr(session_t) session = store_write(api_store(request->api));
    g_autoptr(build_t) current = store_load_build(session, build->id);
    if (session_check(session, NULL) && (!current || current->set_id != build->set_id))
        return fail(error, ERROR_BUSY, "the build was just replaced; try again");
    store_delete_triage(session, regression->triage_id);
    if (note)
        store_add_triage(session, build->id, regression->after_record_id, note);
    return session_commit(session, error);
}

static bool read_note(const json_t *params, const char **note, GError **error)
{
    int reopens;
    if (!parameters_get_choice(params, "status", "accepted open", &reopens, error))
        return false;
    *note = reopens ? NULL : json_get_text(params, "note");
    if (!reopens && (!*note || !(*note)[strspn(*note, " \t\r\n")]))
        return fail(error, ERROR_INVALID, "accepting a regression needs a note that says why");
    return !*note || strlen(*note) <= LIMIT_NOTE_BYTES ||
           fail(error, ERROR_TOO_LARGE, "a note may have at most %d bytes", LIMIT_NOTE_BYTES);
}

static json_t *triage(const struct api_request *request, GError **error)
{
    struct session *session = request->session;
    const char *id = json_get_text(request->params, "id");
    const char *note;
    int64_t project_id = scope_project(request, error);
    if (!project_id || !read_note(request->params, &note, error))
        return NULL;
    g_autoptr(build_t) build = store_load_build(session, g_ascii_strtoll(id, NULL, 10));
    g_autoptr(regression_index_t) index = NULL;
    if (build && build->project_id == project_id &&
        !(index = open_index_with(request, build, error)))
        return NULL;
    g_autoptr(GArray) found = index ? find_by_id(session, index->id, build->id, id) : NULL;
    if (!found || !found->len)
        return fail_null(error, ERROR_NOT_FOUND,
                         "there is no regression '%s'; 'ptxtrack regressions' lists the ids", id);
    if (!write_triage(request, build, &g_array_index(found, struct regression, 0), note, error))
        return NULL;

    session_refresh(session);
    g_autoptr(GArray) updated = find_by_id(session, index->id, build->id, id);
    g_autoptr(assessor_t) assessor = assessor_new(index->policy, NULL);
    return regression_json(session, index->id,
                           &g_array_index(updated->len ? updated : found, struct regression, 0),
                           assessor);
}

const struct operation accept_operation = {
    .name = "accept",
    .method = "POST",
    .path = "/api/v1/projects/{project}/regressions/{id}",
    .summary = "Accept a regression with a note, or reopen it",
    .access = ACCESS_WRITE,
    .body = BODY_JSON,
    .transaction = TRANSACTION_READ, /* it takes the writer only once it knows what to write */
    .parameters =
        (const struct parameter[]){PROJECT_PARAMETER,
                                   {"id", PARAMETER_LABEL, "The regression's id", true},
                                   {"status", PARAMETER_LABEL, "accepted (the default) or open"},
                                   {"note", PARAMETER_TEXT, "Why it is accepted"},
                                   {0}},
    .run = triage,
};
