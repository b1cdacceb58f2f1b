#include "cli/client/profile_option.h"

#include "cli/client/client.h"
#include "cli/client/spool.h"
#include "cli/client/upload.h"
#include "cli/output.h"
#include "lib/base/disk.h"
#include "lib/input/profile/profile_file.h"

#include <errno.h>

const struct option_spec profile_options[] = {
    {"profile", PARAMETER_TEXT, "FILE",
     "How the kernels really ran: from `ptxtrack profile`, ncu, nsys or PyTorch"},
    {0},
};

bool params_add_profile(json_t *params, const char *key, GError **error)
{
    const char *path = json_get_text(params, key);
    if (!path)
        return true;
    bool is_piped = g_str_equal(path, "-");
    g_autoptr(FILE) file = is_piped ? NULL : fopen(path, "re");
    if (!is_piped && !file)
        return fail(error, ERROR_IO, "cannot read the profile %s: %s", path, g_strerror(errno));
    g_autoptr(profile_t) profile =
        profile_read(fileno(file ? file : stdin), file ? path : "standard input", error);
    g_autofree char *text = profile ? profile_format(profile) : NULL;
    if (text)
        json_put_text(params, key, text);
    return text;
}

int profile_add_to_build(const struct invocation *invocation, GError **error)
{
    g_autoptr(json_t) described = invocation_params(invocation, "add_profile", error);
    if (!described || !params_add_profile(described, "profile", error) ||
        !upload_describe(described, ".", error) || !spool_flush(invocation, error))
        return EXIT_ERROR;
    g_autoptr(json_t) params = params_for(described, "add_profile");
    g_autoptr(json_t) result = client_call(invocation, "add_profile", params, NULL, error);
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
