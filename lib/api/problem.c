#include "lib/api/problem.h"

static const struct problem_kind {
    const char *code;
    int status;
    const char *title;
    const char *cause; /* tells it from another kind of the same code */
} kinds[] = {
    [ERROR_INVALID] = {"invalid", 400, "Bad Request"},
    [ERROR_UNAUTHORIZED] = {"unauthorized", 401, "Unauthorized"},
    [ERROR_FORBIDDEN] = {"forbidden", 403, "Forbidden"},
    [ERROR_NOT_FOUND] = {"not_found", 404, "Not Found"},
    [ERROR_CONFLICT] = {"conflict", 409, "Conflict"},
    [ERROR_TOO_LARGE] = {"too_large", 413, "Content Too Large"},
    [ERROR_UNUSABLE] = {"unusable", 422, "Unprocessable Content"},
    [ERROR_BUSY] = {"busy", 503, "Service Unavailable"},
    [ERROR_DISK_FULL] = {"disk_full", 507, "Insufficient Storage"},
    [ERROR_UNREACHABLE] = {"unreachable", 502, "Bad Gateway"},
    [ERROR_IO] = {"internal", 500, "Internal Server Error"},
    [ERROR_SHORT_HISTORY] = {"unusable", 422, "Unprocessable Content", "short_history"},
};

json_t *problem_from_error(const GError *error)
{
    bool known = error->domain == PTX_ERROR && (size_t)error->code < G_N_ELEMENTS(kinds);
    const struct problem_kind *kind = &kinds[known ? error->code : ERROR_IO];
    return json_pack("{ss si ss ss* so}", "title", kind->title, "status", kind->status, "code",
                     kind->code, "cause", kind->cause, "detail", json_text(error->message));
}

bool problem_to_error(const json_t *problem, GError **error)
{
    const char *code = json_get_text(problem, "code");
    const char *detail = json_get_text(problem, "detail");
    if (!code || !detail)
        return false;
    enum error_code found = ERROR_IO;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (g_str_equal(kinds[i].code, code) &&
            (!kinds[i].cause || g_strcmp0(kinds[i].cause, json_get_text(problem, "cause")) == 0))
            found = (enum error_code)i;
    fail(error, found, "%s", detail);
    return true;
}

json_t *problem_codes(void)
{
    json_t *codes = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (!kinds[i].cause)
            json_array_append_new(codes, json_string(kinds[i].code));
    return codes;
}
