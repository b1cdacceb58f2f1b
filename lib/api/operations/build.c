/* Describes one build, and the variants of one commit. */
#include "lib/api/scope.h"
#include "lib/api/view.h"
#include "lib/base/hash.h"
#include "lib/history/releases.h"
#include "lib/history/variants.h"
#include "lib/report/build_json.h"
#include "lib/report/record_json.h"
#include "lib/store/commits.h"
#include "lib/store/projects.h"
#include "lib/store/uploads.h"

#define DIAGNOSTICS_SHOWN 500
#define MODULES_SHOWN 500

static int compare_archs(const void *left, const void *right)
{
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

static void put_contents(json_t *result, const struct kernel_table *table)
{
    g_autoptr(GHashTable) seen = hash_table_of_text(NULL, NULL);
    g_autoptr(GPtrArray) archs = g_ptr_array_new();
    g_autoptr(GPtrArray) diagnostics = g_ptr_array_new();
    json_t *modules = json_array();
    for (size_t i = 0; i < table->records->len; i++) {
        const struct record *record = table->records->pdata[i];
        if (record->arch && g_hash_table_add(seen, (char *)record->arch))
            g_ptr_array_add(archs, (char *)record->arch);
        if (record->kind == RECORD_DIAGNOSTIC)
            g_ptr_array_add(diagnostics, (void *)record);
        if (record->kind == RECORD_MODULE && json_array_size(modules) < MODULES_SHOWN)
            json_array_append_new(modules, record_json(record, UNKNOWN_AS_NULL));
    }
    json_t *shown = json_array();
    for (int severity = SEVERITY_ERROR; severity >= SEVERITY_INFO; severity--)
        for (size_t i = 0; i < diagnostics->len && json_array_size(shown) < DIAGNOSTICS_SHOWN;
             i++) {
            const struct record *record = diagnostics->pdata[i];
            if ((int)record->detail->severity == severity)
                json_array_append_new(shown, record_json(record, UNKNOWN_AS_NULL));
        }
    g_ptr_array_sort(archs, compare_archs);
    json_put(result, "archs", texts_json(archs));
    json_put(result, "diagnostics", shown);
    json_put_int(result, "diagnostic_count", diagnostics->len);
    json_put(result, "modules", modules);
}

static json_t *run(const struct api_request *request, GError **error)
{
    struct session *session = request->session;
    g_autoptr(build_t) build = scope_build(request, error);
    if (!build || json_get_bool(request->params, "brief"))
        return build ? build_json(build) : NULL;
    g_autoptr(view_t) view = view_open(request, build, error);
    if (!view)
        return NULL;
    g_autoptr(GPtrArray) parents = store_commit_parents(session, build->project_id, build->commit);
    g_autoptr(GPtrArray) shards = store_list_shards(session, build->id);
    g_autofree char *policy = store_policy_text(session, build->policy_id);
    g_autoptr(facts_t) circumstances = facts_new();
    store_load_circumstances(session, build, circumstances);
    g_autoptr(ancestry_t) ancestry = ancestry_open(session, build->project_id);
    g_autoptr(build_t) release = release_before(session, ancestry, build);

    json_t *result = build_json(build);
    json_put(result, "parents", texts_json(parents));
    json_put(result, "previous", build_json_by_id(session, build->previous_id));
    json_put(result, "previous_release", build_json(release));
    json_put(result, "shards", texts_json(shards));
    json_put(result, "notes", texts_json(circumstances->notes));
    json_put(result, "incomplete", texts_json(circumstances->incomplete));
    json_put_text(result, "policy", policy);
    put_contents(result, view->table);
    return result;
}

const struct operation build_operation = {
    .name = "build",
    .method = "GET",
    .path = "/api/v1/projects/{project}/build",
    .summary = "One build, with its diagnostics and coverage",
    .transaction = TRANSACTION_READ,
    .parameters = (const struct parameter[]){BUILD_PARAMETERS,
                                             CHECKED_OUT_PARAMETER,
                                             {"brief", PARAMETER_FLAG,
                                              "Only what the list of builds says of it"},
                                             {0}},
    .run = run,
};

static json_t *variant_json(const char *variant, const char *status)
{
    return json_pack("{soss}", "variant", json_text(variant), "status", status);
}

static json_t *list_variants(const struct api_request *request, GError **error)
{
    g_autoptr(GPtrArray) builds = scope_commit_builds(request, error);
    if (!builds)
        return NULL;
    g_autoptr(GPtrArray) missing = variants_missing(request->session, builds);
    json_t *variants = json_array();
    for (size_t i = 0; i < builds->len; i++) {
        const struct build *build = builds->pdata[i];
        json_array_append_new(variants,
                              variant_json(build->variant, build_status_name(build->status)));
    }
    for (size_t i = 0; i < missing->len; i++)
        json_array_append_new(variants, variant_json(missing->pdata[i], "missing"));
    return json_pack("{so}", "variants", variants);
}

const struct operation variants_operation = {
    .name = "variants",
    .method = "GET",
    .path = "/api/v1/projects/{project}/variants",
    .summary = "The variants that a commit was built in, and those that it still lacks",
    .transaction = TRANSACTION_READ,
    .parameters = (const struct parameter[]){PROJECT_PARAMETER,
                                             {"commit", PARAMETER_LABEL, "A commit or a tag", true},
                                             {0}},
    .run = list_variants,
};
