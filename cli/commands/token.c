#include "cli/client/client.h"
#include "cli/output.h"
#include "lib/base/error.h"

static const struct option_spec options[] = {
    {"access", PARAMETER_LABEL, "LEVEL", "For create: read, write (the default) or admin"},
    {"project", PARAMETER_LABEL, "NAME", "For create: the only project it is good for"},
    {0},
};

static void print_created(G_GNUC_UNUSED const struct operation *operation, const json_t *result)
{
    const char *project = json_get_text(result, "project");
    output_line("%s", json_get_text(result, "token"));
    output_message("token %s has %s access to %s%s. It is shown only this once; clients read it "
                   "from PTXTRACK_TOKEN",
                   json_get_text(result, "name"), json_get_text(result, "access"),
                   project ? "project " : "every project", project ? project : "");
}

static void print_list(const struct operation *operation, const json_t *result)
{
    const json_t *tokens = json_object_get(result, "tokens");
    if (json_array_size(tokens) == 0)
        output_line("There are no tokens.");
    else
        output_table(tokens, operation->columns);
}

static void print_revoked(G_GNUC_UNUSED const struct operation *operation, const json_t *result)
{
    output_line("Revoked %s.", json_get_text(result, "revoked"));
}

static const struct action {
    const char *word;
    const char *operation;
    bool takes_name;
    void (*print)(const struct operation *operation, const json_t *result);
} actions[] = {
    {"create", "create_token", true, print_created},
    {"list", "tokens", false, print_list},
    {"revoke", "revoke_token", true, print_revoked},
};

static const struct action *find_action(const struct invocation *invocation, GError **error)
{
    for (const struct action *it = actions; it < actions + G_N_ELEMENTS(actions); it++)
        if (g_str_equal(it->word, invocation->arguments[0]) &&
            it->takes_name == (invocation->arguments[1] != NULL))
            return it;
    return fail_null(error, ERROR_INVALID,
                     "say 'token create NAME', 'token list' or 'token revoke NAME'");
}

static int run(struct invocation *invocation, GError **error)
{
    const struct action *action = find_action(invocation, error);
    if (!action)
        return EXIT_ERROR;
    g_autoptr(json_t) params =
        json_pack("{sO* sO*}", "access", json_object_get(invocation->options, "access"), "project",
                  json_object_get(invocation->options, "project"));
    if (action->takes_name)
        json_put_text(params, "name", invocation->arguments[1]);
    g_autoptr(json_t) result = client_call(invocation, action->operation, params, NULL, error);
    if (!result)
        return EXIT_ERROR;
    if (!output_data(invocation, action->operation, result))
        action->print(api_find(action->operation), result);
    return EXIT_DONE;
}

const struct command token_command = {
    .name = "token",
    .arguments = "create NAME | list | revoke NAME",
    .min_arguments = 1,
    .max_arguments = 2,
    .summary = "Create, list and revoke access tokens",
    .description = "A read token sees; a write token also uploads and accepts regressions; an "
                   "admin token also replaces and deletes. Only a digest is stored. On the server, "
                   "whoever can open the database needs no token for this; from elsewhere it takes "
                   "an admin token for all projects.\n\n"
                   "  ptxtrack token create ci --access write --project kernels\n"
                   "  ptxtrack token list\n"
                   "  ptxtrack token revoke ci",
    .options = {options, connection_options},
    .formats = "text,json",
    .run = run,
};
