/* Lists, sets and deletes tags. */
#include "lib/store/tags.h"
#include "lib/api/scope.h"
#include "lib/base/error.h"
#include "lib/history/build_lookup.h"
#include "lib/report/build_json.h"

/* `builds` are those of the tag's commit. */
static json_t *tag_json(const char *name, const GPtrArray *builds)
{
    const struct build *first = builds->pdata[0];
    json_t *variants = json_array();
    for (size_t i = 0; i < builds->len; i++)
        json_array_append_new(variants, json_text(((struct build *)builds->pdata[i])->variant));
    json_t *tag = json_object();
    json_put_text(tag, "name", name);
    json_put_text(tag, "commit", first->commit);
    json_put(tag, "time", time_json(first->time));
    json_put_text(tag, "subject", first->subject);
    json_put(tag, "variants", variants);
    return tag;
}

static json_t *list_tags(const struct api_request *request, GError **error)
{
    int64_t project_id = scope_project(request, error);
    if (!project_id)
        return NULL;
    g_autoptr(GPtrArray) names = store_list_tags(request->session, project_id);
    json_t *tags = json_array();
    for (size_t i = 0; i < names->len; i++) {
        g_autofree char *commit = store_find_tag(request->session, project_id, names->pdata[i]);
        g_autoptr(GPtrArray) builds = store_commit_builds(request->session, project_id, commit);
        if (builds->len)
            json_array_append_new(tags, tag_json(names->pdata[i], builds));
    }
    return json_pack("{so}", "tags", tags);
}

const struct operation tags_operation = {
    .name = "tags",
    .method = "GET",
    .path = "/api/v1/projects/{project}/tags",
    .summary = "The tags that have a build, newest first",
    .transaction = TRANSACTION_READ,
    .parameters = (const struct parameter[]){PROJECT_PARAMETER, {0}},
    .run = list_tags,
    .rows = "tags",
    .columns = (const struct column[]){{"name", "TAG", COLUMN_NAME},
                                       {"commit", "COMMIT", COLUMN_COMMIT},
                                       {"time", "TIME", COLUMN_TEXT, 1},
                                       {"subject", "SUBJECT", COLUMN_TEXT, 2},
                                       {0}},
};

static json_t *set_tag(const struct api_request *request, GError **error)
{
    const char *name = json_get_text(request->params, "tag");
    int64_t project_id = scope_project(request, error);
    g_autoptr(GPtrArray) builds =
        project_id ? build_lookup_all(request->session, project_id,
                                      json_get_text(request->params, "commit"), error)
                   : NULL;
    if (!builds)
        return NULL;
    store_set_tag(request->session, project_id, name, ((struct build *)builds->pdata[0])->commit,
                  true);
    return tag_json(name, builds);
}

const struct operation tag_operation = {
    .name = "tag",
    .method = "POST",
    .path = "/api/v1/projects/{project}/tags",
    .summary = "Give a stored commit a tag, or move the tag to it",
    .access = ACCESS_WRITE,
    .body = BODY_JSON,
    .transaction = TRANSACTION_WRITE,
    .parameters =
        (const struct parameter[]){PROJECT_PARAMETER,
                                   {"tag", PARAMETER_LABEL, "The tag's name", true},
                                   {"commit", PARAMETER_LABEL, "A commit that has a build", true},
                                   {0}},
    .run = set_tag,
};

static json_t *delete_tag(const struct api_request *request, GError **error)
{
    const char *name = json_get_text(request->params, "tag");
    int64_t project_id = scope_project(request, error);
    if (!project_id)
        return NULL;
    if (!store_delete_tag(request->session, project_id, name))
        return fail_null(error, ERROR_NOT_FOUND, "there is no tag '%s'", name);
    return json_pack("{so}", "name", json_text(name));
}

const struct operation delete_tag_operation = {
    .name = "delete_tag",
    .method = "DELETE",
    .path = "/api/v1/projects/{project}/tags",
    .summary = "Delete a tag, and none of its builds",
    .access = ACCESS_ADMIN,
    .transaction = TRANSACTION_WRITE,
    .parameters = (const struct parameter[]){PROJECT_PARAMETER,
                                             {"tag", PARAMETER_LABEL, "The tag's name", true},
                                             {0}},
    .run = delete_tag,
};
