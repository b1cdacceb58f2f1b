#include "cli/client/profile_option.h"

#include "cli/client/client.h"
#include "cli/client/spool.h"
#include "cli/client/upload.h"
#include "cli/output.h"
#include "lib/base/disk.h"
#include "lib/input/profile/profile_file.h"

#include <errno.h>

const struct option_spec profile_options[] = {
    {"profile", PARAMETER_LIST, "FILE",
     "How the kernels really ran: from `ptxtrack profile`, ncu, nsys or PyTorch. Several add up"},
    {0},
};

static bool add_file(struct profile *profile, const char *path, GError **error)
{
    bool is_piped = g_str_equal(path, "-");
    g_autoptr(FILE) file = is_piped ? NULL : fopen(path, "re");
    if (!is_piped && !file)
        return fail(error, ERROR_IO, "cannot read the profile %s: %s", path, g_strerror(errno));
    g_autoptr(profile_t) part =
        profile_read(fileno(file ? file : stdin), file ? path : "standard input", error);
    g_autofree char *text = part ? profile_format(part) : NULL;
    return text && profile_add_text(profile, text, path, error);
}

bool params_add_profile(json_t *params, const char *key, GError **error)
{
    json_t *given = json_object_get(params, key);
    if (!given)
        return true;
    g_autoptr(json_t) paths = json_is_array(given) ? json_incref(given) : json_pack("[O]", given);
    g_autoptr(profile_t) sum = profile_new();
    for (size_t i = 0; i < json_array_size(paths); i++)
        if (!add_file(sum, json_string_value(json_array_get(paths, i)), error))
            return false;
    g_autofree char *text = profile_format(sum);
    json_put_text(params, key, text);
    return true;
}

json_t *profile_describe_build(const struct invocation *invocation, GError **error)
{
    g_autoptr(json_t) build = invocation_params(invocation, "add_profile", error);
    return build && upload_describe(build, ".", error) ? g_steal_pointer(&build) : NULL;
}

json_t *profile_send(const struct invocation *invocation, const json_t *build, GError **error)
{
    g_autoptr(json_t) params = params_for(build, "add_profile");
    return spool_flush(invocation, error)
               ? client_call(invocation, "add_profile", params, NULL, error)
               : NULL;
}

int profile_add_to_build(const struct invocation *invocation, GError **error)
{
    g_autoptr(json_t) build = profile_describe_build(invocation, error);
    if (!build || !params_add_profile(build, "profile", error))
        return EXIT_ERROR;
    g_autoptr(json_t) result = profile_send(invocation, build, error);
    if (!result)
        return EXIT_ERROR;
    if (!output_data(invocation, NULL, result)) {
        output_line("Stored a profile for build %lld of %s (%.12s)",
                    json_get_int(result, "build", 0), json_get_text(result, "project"),
                    json_get_text(result, "commit"));
        profile_print_use(result);
    }
    return EXIT_DONE;
}

void profile_print_use(const json_t *result)
{
    const json_t *use = json_object_get(result, "profile");
    if (!json_is_object(use))
        return;
    const char *gpu = json_get_text(use, "gpu");
    double ambiguous = json_number_value(json_object_get(use, "ambiguous_share"));
    g_autofree char *rest =
        ambiguous > 0 ? g_strdup_printf("; %.3g%% has names that fit several", 100 * ambiguous)
                      : NULL;
    output_line("Profile%s%s: %.3g%% of its GPU time is in these kernels%s", gpu ? " on " : "",
                gpu ? gpu : "", 100 * json_number_value(json_object_get(use, "matched_share")),
                rest ? rest : "");
}
