#include "lib/store/tokens.h"
#include "lib/api/token.h"
#include "lib/base/error.h"

static json_t *list(const struct api_request *request, G_GNUC_UNUSED GError **error)
{
    return json_pack("{so}", "tokens", tokens_list(request->session, NULL));
}

static const struct column columns[] = {
    {"name", "NAME", COLUMN_TEXT},
    {"access", "ACCESS", COLUMN_TEXT},
    {"project", "PROJECT", COLUMN_TEXT},
    {"created", "CREATED", COLUMN_TEXT},
    {0},
};

const struct operation tokens_operation = {
    .name = "tokens",
    .method = "GET",
    .path = "/api/v1/tokens",
    .summary = "List the tokens, without their secrets",
    .access = ACCESS_ADMIN,
    .transaction = TRANSACTION_READ,
    .run = list,
    .rows = "tokens",
    .columns = columns,
};

static json_t *create(const struct api_request *request, GError **error)
{
    const char *name = json_get_text(request->params, "name");
    const char *level = json_get_text(request->params, "access");
    enum access access = ACCESS_WRITE;
    if (level && !access_from_name(level, &access))
        return fail_null(error, ERROR_INVALID, "access must be read, write or admin, not '%s'",
                         level);
    g_autofree char *secret = token_new_secret();
    g_autofree char *digest = token_digest(secret);
    if (!tokens_add(request->session, name, digest, access_name(access),
                    json_get_text(request->params, "project")))
        return fail_null(error, ERROR_CONFLICT,
                         "there is a token named %s already: revoke it, or choose another name",
                         name);
    g_autoptr(json_t) stored = tokens_list(request->session, digest);
    json_t *result = json_pack("{ss}", "token", secret);
    json_object_update(result, json_array_get(stored, 0));
    return result;
}

static const struct parameter create_parameters[] = {
    {"name", PARAMETER_LABEL, "What the token is for; the request log shows it", true},
    {"access", PARAMETER_LABEL, "read, write (the default) or admin"},
    {"project", PARAMETER_LABEL, "The only project it is good for; by default all"},
    {0},
};

const struct operation create_token_operation = {
    .name = "create_token",
    .method = "POST",
    .path = "/api/v1/tokens",
    .summary = "Make a token; its secret is shown only this once",
    .access = ACCESS_ADMIN,
    .body = BODY_JSON,
    .transaction = TRANSACTION_WRITE,
    .parameters = create_parameters,
    .run = create,
};

static json_t *revoke_by_name(const struct api_request *request, GError **error)
{
    /* The message leaves the name out, in case a secret was given in its place. */
    const char *name = json_get_text(request->params, "name");
    if (!tokens_remove(request->session, name))
        return fail_null(error, ERROR_NOT_FOUND,
                         "no token has that name; 'ptxtrack token list' shows them");
    return json_pack("{ss}", "revoked", name);
}

static const struct parameter revoke_parameters[] = {
    {"name", PARAMETER_LABEL, "The token's name", true},
    {0},
};

const struct operation revoke_token_operation = {
    .name = "revoke_token",
    .method = "DELETE",
    .path = "/api/v1/tokens",
    .summary = "Revoke a token",
    .access = ACCESS_ADMIN,
    .transaction = TRANSACTION_WRITE,
    .parameters = revoke_parameters,
    .run = revoke_by_name,
};
