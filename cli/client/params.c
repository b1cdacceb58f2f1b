/* From a command's options to an operation's parameters. */
#include "cli/client/params.h"

#include "cli/vcs/git.h"
#include "lib/base/error.h"
#include "lib/base/limits.h"
#include "lib/base/system.h"
#include "lib/input/text/encoding.h"
#include "lib/occupancy/probe.h"

#include <errno.h>
#include <stdio.h>

// clang-format off
#define PROJECT_OPTION \
    {"project", PARAMETER_LABEL, "NAME", \
     "The project (default: PTXTRACK_PROJECT, or the git repository's name)"}
// clang-format on

const struct option_spec project_options[] = {
    PROJECT_OPTION,
    {"variant", PARAMETER_LABEL, "NAME", "The build configuration, such as cuda12-debug"},
    {0},
};

const struct option_spec whole_project_options[] = {PROJECT_OPTION, {0}};

const struct option_spec launch_options[] = {
    {"gpu", PARAMETER_LABEL, "GPU", "Compute occupancy for this GPU, where it runs the kernel"},
    {"block-size", PARAMETER_NUMBER, "N", "Threads per block"},
    {"dynamic-smem", PARAMETER_NUMBER, "BYTES", "Dynamic shared memory per block"},
    {0},
};

const struct option_spec policy_options[] = {
    {"policy", PARAMETER_TEXT, "FILE", "The policy file (default: " POLICY_FILE_NAME ")"},
    {0},
};

/* Reads one byte past the limit at most: the file may be huge, or a pipe without end. */
static char *read_policy_text(const char *path, GError **error)
{
    g_autofree char *link = g_file_read_link(path, NULL);
    if (link && !g_file_test(path, G_FILE_TEST_EXISTS))
        return fail_null(error, ERROR_NOT_FOUND,
                         "the policy %s is a link to %s, which is missing: check that file out too",
                         path, link);
    FILE *file = fopen(path, "rbe");
    if (!file)
        return fail_null(error, ERROR_NOT_FOUND, "%s: %s", path, g_strerror(errno));
    g_autofree char *bytes = g_malloc0(LIMIT_POLICY_BYTES + 1);
    size_t length = fread(bytes, 1, LIMIT_POLICY_BYTES + 1, file);
    int read_errno = ferror(file) ? errno : 0;
    (void)fclose(file);
    if (read_errno)
        return fail_null(error, ERROR_INVALID, "%s: %s", path, g_strerror(read_errno));
    if (length > LIMIT_POLICY_BYTES)
        return fail_null(error, ERROR_TOO_LARGE, "%s: a policy may have at most %d bytes", path,
                         LIMIT_POLICY_BYTES);
    char *text = text_decode(bytes, length, error);
    if (!text)
        g_prefix_error(error, "%s: ", path);
    return text;
}

/* Parsed here too, so that a mistake is reported with the file's name. */
static bool add_policy(json_t *params, const char *path, bool is_editable, GError **error)
{
    g_autofree char *text = read_policy_text(path, error);
    g_autoptr(policy_t) policy = text ? policy_parse(text, path, error) : NULL;
    if (!policy || (is_editable && !policy_require_reasons(policy, error)))
        return false;
    json_put_text(params, "policy", text);
    return true;
}

/* A link counts even if it leads nowhere: a policy that cannot be read must not pass for none. */
static bool folder_has(const char *folder, const char *name, GFileTest test)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, test) ||
           (g_file_test(path, G_FILE_TEST_IS_SYMLINK) && !g_file_test(path, G_FILE_TEST_EXISTS));
}

/* The folder of the nearest policy file, looking no higher than the repository's top. Outside a
 * repository only `start` counts. */
static char *find_policy_folder(const char *start)
{
    g_autofree char *folder = g_canonicalize_filename(start, NULL);
    if (folder_has(folder, POLICY_FILE_NAME, G_FILE_TEST_IS_REGULAR))
        return g_steal_pointer(&folder);
    g_autofree char *found = NULL;
    while (!folder_has(folder, ".git", G_FILE_TEST_EXISTS)) {
        if (g_str_equal(folder, "/"))
            return NULL;
        g_autofree char *child = g_steal_pointer(&folder);
        folder = g_path_get_dirname(child);
        if (!found && folder_has(folder, POLICY_FILE_NAME, G_FILE_TEST_IS_REGULAR))
            found = g_strdup(folder);
    }
    return g_steal_pointer(&found);
}

static bool add_nearest_policy(json_t *params, const char *folder, bool is_editable, GError **error)
{
    g_autofree char *found = json_object_get(params, "policy") ? NULL : find_policy_folder(folder);
    if (!found)
        return true;
    g_autofree char *path = g_build_filename(found, POLICY_FILE_NAME, NULL);
    return add_policy(params, path, is_editable, error);
}

bool params_add_checked_in_policy(json_t *params, const char *folder, GError **error)
{
    return add_nearest_policy(params, folder, true, error);
}

bool params_add_past_policy(json_t *params, const char *folder, GError **error)
{
    return add_nearest_policy(params, folder, false, error);
}

/* --policy; or, where the current folder has no policy, the one over the build that is judged. */
static char *chosen_policy_path(const struct invocation *invocation)
{
    const char *given = json_get_text(invocation->options, "policy");
    guint count = invocation->arguments ? g_strv_length(invocation->arguments) : 0;
    const char *input = count ? invocation->arguments[count - 1] : NULL;
    if (given || !input || !g_file_test(input, G_FILE_TEST_EXISTS))
        return g_strdup(given);
    g_autofree char *here = find_policy_folder(".");
    g_autofree char *there = here ? NULL : find_policy_folder(input);
    return there ? g_build_filename(there, POLICY_FILE_NAME, NULL) : NULL;
}

struct policy *invocation_policy(const struct invocation *invocation, bool required, GError **error)
{
    g_autoptr(json_t) params = json_object();
    g_autofree char *path = chosen_policy_path(invocation);
    if (!(path ? add_policy(params, path, true, error)
               : params_add_checked_in_policy(params, ".", error)))
        return NULL;
    if (required && !json_get_text(params, "policy"))
        return fail_null(error, ERROR_NOT_FOUND,
                         "no " POLICY_FILE_NAME " here or above in this repository; give --policy");
    return policy_parse(json_get_text(params, "policy"), path ? path : POLICY_FILE_NAME, error);
}

static bool add_project(json_t *params, GError **error)
{
    const char *setting = environment_get("PTXTRACK_PROJECT");
    g_autofree char *project = setting ? g_strdup(setting) : git_project_name(".");
    if (!project)
        return fail(error, ERROR_INVALID,
                    "which project? This is no git repository, so give --project or set "
                    "PTXTRACK_PROJECT");
    json_put_text(params, "project", project);
    return true;
}

/* The cards are this machine's, not the server's. */
static bool add_gpu(json_t *params, const char *name, GError **error)
{
    const char *resolved = probe_resolve(name, error);
    json_put_text(params, "gpu", resolved);
    return resolved != NULL;
}

json_t *params_for(const json_t *params, const char *operation)
{
    json_t *taken = json_object();
    for (const struct parameter *each = api_find(operation)->parameters; each->name; each++)
        if (json_object_get(params, each->name))
            json_object_set(taken, each->name, json_object_get(params, each->name));
    return taken;
}

json_t *invocation_params(const struct invocation *invocation, const char *operation,
                          GError **error)
{
    const struct operation *found = api_find(operation);
    g_autoptr(json_t) params = json_object();
    for (const struct parameter *each = found->parameters; each && each->name; each++) {
        json_t *value = json_object_get(invocation->options, each->name);
        bool done = true;
        g_autofree char *policy_path =
            g_str_equal(each->name, "policy") ? chosen_policy_path(invocation) : NULL;
        if (policy_path)
            done = add_policy(params, policy_path, true, error);
        else if (value && g_str_equal(each->name, "gpu"))
            done = add_gpu(params, json_string_value(value), error);
        else if (value)
            json_put(params, each->name, json_incref(value));
        else if (each->required && g_str_equal(each->name, "project"))
            done = add_project(params, error);
        if (!done)
            return NULL;
    }
    return g_steal_pointer(&params);
}
