/* Gives a profile to a stored build. */
#include "lib/api/profile_parameter.h"
#include "lib/api/scope.h"
#include "lib/base/error.h"
#include "lib/history/profiles.h"
#include "lib/input/profile/profile_file.h"
#include "lib/report/build_json.h"
#include "lib/report/profile_json.h"

#define LABEL "the profile"

bool profile_parameter_match(const json_t *params, const struct facts *facts,
                             struct profile **profile, GError **error)
{
    const char *text = json_get_text(params, "profile");
    *profile = text ? profile_parse(text, LABEL, error) : NULL;
    if (!*profile)
        return !text;
    g_autoptr(GPtrArray) kernels = facts_list(facts, RECORD_KERNEL);
    return profile_match(*profile, kernels, NULL, error);
}

bool profile_parameter_store(const struct api_request *request, const struct build *build,
                             json_t *result, GError **error)
{
    const char *text = json_get_text(request->params, "profile");
    g_autoptr(profile_t) profile = text ? profile_parse(text, LABEL, error) : NULL;
    if (!profile)
        return !text;
    g_autoptr(GError) refusal = NULL;
    if (profile_store(request->session, build, json_get_text(request->params, "shard"), profile,
                      &refusal))
        json_put(result, "profile", profile_use_json(profile));
    else
        facts_note(request->facts, "The build is stored without its profile: %s.",
                   refusal->message);
    return true;
}

/* The profile is read first, so that other writers do not wait for that. */
static json_t *store(const struct api_request *request, struct profile *unmatched, GError **error)
{
    g_autoptr(profile_t) profile = unmatched;
    if (!profile)
        return NULL;
    g_autoptr(session_t) session = store_write(api_store(request->api));
    struct api_request writing = *request;
    writing.session = session;
    g_autoptr(GError) refusal = NULL;
    g_autoptr(build_t) build = scope_build(&writing, &refusal);
    bool stored = build && profile_store(session, build, NULL, profile, &refusal);
    if (!session_check(session, error))
        return NULL;
    if (!stored) {
        g_propagate_error(error, g_steal_pointer(&refusal));
        return NULL;
    }
    g_autoptr(json_t) result = build_json(build);
    json_put_text(result, "project", json_get_text(request->params, "project"));
    json_put(result, "profile", profile_use_json(profile));
    return session_commit(session, error) ? g_steal_pointer(&result) : NULL;
}

static json_t *upload(const struct api_request *request, GError **error)
{
    return store(request, profile_read(request->file, LABEL, error), error);
}

static json_t *add(const struct api_request *request, GError **error)
{
    return store(request, profile_parse(json_get_text(request->params, "profile"), LABEL, error),
                 error);
}

// clang-format off
#define PROFILED_BUILD_PARAMETERS \
    PROJECT_PARAMETER, \
    {"commit", PARAMETER_LABEL, "The commit whose build was profiled", true}, \
    {"variant", PARAMETER_LABEL, "The build configuration"}
// clang-format on

const struct operation upload_profile_operation = {
    .name = "upload_profile",
    .method = "POST",
    .path = "/api/v1/projects/{project}/profile",
    .summary = "Give a build a profile, from a file of any kind that --profile reads",
    .access = ACCESS_WRITE,
    .body = BODY_FILE,
    .parameters = (const struct parameter[]){PROFILED_BUILD_PARAMETERS, {0}},
    .run = upload,
};

const struct operation add_profile_operation = {
    .name = "add_profile",
    .method = "POST",
    .path = "/api/v1/projects/{project}/profile/text",
    .summary = "Give a build a profile, as a parameter",
    .access = ACCESS_WRITE,
    .body = BODY_JSON,
    .parameters =
        (const struct parameter[]){PROFILED_BUILD_PARAMETERS,
                                   {"profile", PARAMETER_TEXT, "The profile's text", true},
                                   {0}},
    .run = add,
};
