#include "lib/api/parameters.h"
#include "lib/api/profile_parameter.h"
#include "lib/base/error.h"
#include "lib/base/hash.h"
#include "lib/input/input.h"
#include "lib/kernel/gap.h"
#include "lib/kernel/name.h"
#include "lib/report/kernel_json.h"
#include "lib/report/profile_json.h"
#include "lib/report/record_json.h"

/* The answer is built in memory, at a few kilobytes a record. */
#define SERVER_MAX_RECORDS 50000

static json_t *list_archs(const struct facts *facts)
{
    g_autoptr(GHashTable) seen = hash_table_of_text(NULL, NULL);
    g_autoptr(GPtrArray) archs = g_ptr_array_new();
    for (size_t i = 0; i < facts_count(facts, RECORD_KERNEL); i++) {
        const char *arch = facts_at(facts, RECORD_KERNEL, i)->arch;
        if (arch && g_hash_table_add(seen, (char *)arch))
            g_ptr_array_add(archs, (char *)arch);
    }
    archs_sort(archs);
    return texts_json(archs);
}

static json_t *summarize(const struct facts *facts)
{
    json_t *result = json_object();
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++) {
        g_autofree char *key = g_strconcat(record_kind_name(kind), "_count", NULL);
        json_put_int(result, key, facts_count(facts, kind));
    }
    json_put_int(result, "ambiguous_count", facts_count_ambiguous(facts));
    json_put_int(result, "incomplete_count", facts->incomplete->len);
    json_put(result, "archs", list_archs(facts));
    json_put(result, "gaps", gaps_json(facts));
    json_put_text(result, "toolkit", facts->toolkit);
    json_put_bool(result, "failed", facts->failed);
    json_put(result, "notes", texts_json(facts->notes));
    return result;
}

static void send_kernels(const struct facts *facts, struct assessor *assessor, bool is_brief,
                         struct row_sink rows)
{
    for (size_t i = 0; i < facts_count(facts, RECORD_KERNEL); i++) {
        const struct record *kernel = facts_at(facts, RECORD_KERNEL, i);
        const struct kernel_runs *runs = assessor_runs(assessor, kernel);
        struct assessment assessment = assessor_assess_at(assessor, kernel, runs);
        g_autoptr(json_t) row =
            is_brief ? record_json_brief(kernel) : record_json(kernel, UNKNOWN_OMITTED);
        json_put(row, "occupancy", assessment_json(&assessment));
        if (assessor_profile(assessor))
            json_put(row, "time_share", runs ? json_real(runs->time_share) : NULL);
        rows.take(row, rows.data);
    }
}

static void put_hint(json_t *result, const struct facts *facts, const char *name)
{
    g_autoptr(GError) hint = NULL;
    if (!input_require_kernels(facts, name ? name : "the input", &hint))
        json_put_text(result, "hint", hint->message);
    else if (facts->failed && facts_count(facts, RECORD_KERNEL) == 0)
        json_put_text(result, "hint", "The build failed before any kernel was compiled.");
}

static bool check_size(const struct api_request *request, GError **error)
{
    size_t records = 0;
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++)
        records += facts_count(request->facts, kind);
    return !request->api || records <= SERVER_MAX_RECORDS ||
           fail(error, ERROR_TOO_LARGE,
                "the input has %zu records, and a server lists at most %d without storing them: "
                "ingest it, or run `ptxtrack parse`",
                records, SERVER_MAX_RECORDS);
}

static json_t *run(const struct api_request *request, GError **error)
{
    struct facts *facts = request->facts;
    struct launch_overrides overrides;
    if (!parameters_get_launch(request->params, &overrides, error))
        return NULL;
    if (json_get_bool(request->params, "summary"))
        return summarize(facts);

    g_autoptr(policy_t) policy =
        policy_parse(json_get_text(request->params, "policy"), "policy", error);
    g_autoptr(profile_t) profile = NULL;
    if (!policy || !check_size(request, error) || !kernel_names_assign(facts, error) ||
        !profile_parameter_match(request->params, facts, &profile, error))
        return NULL;
    json_t *result = summarize(facts);
    json_put(result, "functions", records_json(facts, RECORD_FUNCTION, UNKNOWN_OMITTED));
    json_put(result, "modules", records_json(facts, RECORD_MODULE, UNKNOWN_OMITTED));
    json_put(result, "diagnostics", records_json(facts, RECORD_DIAGNOSTIC, UNKNOWN_OMITTED));
    json_put(result, "incomplete", texts_json(facts->incomplete));
    put_hint(result, facts, json_get_text(request->params, "name"));
    if (profile)
        json_put(result, "profile", profile_use_json(profile));

    g_autoptr(assessor_t) assessor = assessor_new(policy, &overrides);
    assessor_use_build(assessor, facts);
    assessor_use_profile(assessor, profile);
    send_kernels(facts, assessor, json_get_bool(request->params, "brief"),
                 api_begin_rows(request, result));
    return result;
}

static const struct parameter parameters[] = {
    {"summary", PARAMETER_FLAG, "Answer with counts only"},
    {"brief", PARAMETER_FLAG,
     "Give each kernel only its short name, labels, main figures and occupancy"},
    {"policy", PARAMETER_TEXT, "A policy file's text, for its GPUs and block sizes"},
    {"name", PARAMETER_TEXT, "The name of the file, for messages"},
    LAUNCH_PARAMETERS,
    PROFILE_PARAMETER,
    {0},
};

static const struct column columns[] = {
    {"name"},
    {"arch"},
    {"registers"},
    {"local_memory"},
    {"spill_stores"},
    {"smem"},
    {"cmem_total"},
    {"occupancy.occupancy"},
    {"occupancy.block_size"},
    {"occupancy.limiters"},
    {"source"},
    {"occupancy.gpu"},
    {"occupancy.block_size_source"},
    {"stack_frame"},
    {"cumulative_stack"},
    {"spill_loads"},
    {"lmem"},
    {"barriers"},
    {"max_threads"},
    {"code_size"},
    {"ambiguous"},
    {"symbol"},
    {"configuration"},
    {"assembled_from"},
    {"time_share"},
    OTHER_METRIC_COLUMNS(""),
    {0},
};

const struct operation parse_operation = {
    .name = "parse",
    .method = "POST",
    .path = "/api/v1/parse",
    .summary =
        "Read a log, a binary or an archive of them, and answer with its kernels, storing nothing",
    .access = ACCESS_READ,
    .body = BODY_FACTS,
    .stateless = true,
    .parameters = parameters,
    .run = run,
    .rows = "kernels",
    .columns = columns,
};
