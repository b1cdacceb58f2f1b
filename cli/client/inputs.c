#include "cli/client/inputs.h"

#include "cli/client/params.h"
#include "cli/hook/gather.h"
#include "cli/hook/local_input.h"
#include "cli/hook/source_paths.h"
#include "cli/path.h"
#include "cli/vcs/ci.h"
#include "cli/vcs/git.h"
#include "lib/base/disk.h"
#include "lib/occupancy/probe.h"

#include <errno.h>
#include <unistd.h>

/* A cubin from a Triton cache is not whole without the files beside it. */
static bool add_neighbours(struct input *input, const char *path, GError **error)
{
    struct span stem = span_of(path);
    if (!span_take_end(&stem, ".cubin"))
        return true;
    for (const char *const *suffix = (const char *[]){".json", ".ttir", NULL}; *suffix; suffix++) {
        g_autofree char *name = g_strdup_printf("%.*s%s", (int)span_length(stem), path, *suffix);
        g_autoptr(FILE) file =
            g_file_test(name, G_FILE_TEST_IS_REGULAR) ? fopen(name, "rbe") : NULL;
        struct origin origin = {name, name, .in_folder = true};
        if (file && !input_add(input, fileno(file), &origin, error))
            return false;
    }
    return true;
}

static bool add_file(struct input *input, const char *path, GError **error)
{
    if (g_str_equal(path, "-"))
        return input_add(input, STDIN_FILENO, &(struct origin){"standard input"}, error);
    g_autoptr(FILE) file = fopen(path, "rbe");
    if (!file)
        return fail(error, ERROR_IO, "cannot read %s: %s", path, g_strerror(errno));
    return input_add(input, fileno(file), &(struct origin){path, path}, error) &&
           add_neighbours(input, path, error);
}

static bool read_all(struct local_input *local, const char *const *paths, bool is_of_another_tree,
                     struct facts *facts, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (const char *const *path = paths; *path; path++) {
        if (!g_str_equal(*path, "-") && g_file_test(*path, G_FILE_TEST_IS_DIR))
            g_strv_builder_add(builder, *path);
        else if (!add_file(local->input, *path, error))
            return false;
    }
    g_auto(GStrv) folders = g_strv_builder_end(builder);
    struct gather_request request = {(const char *const *)folders,
                                     .is_of_another_tree = is_of_another_tree, .needs_code = true};
    return folders[0] ? gather_folders(&request, facts, local, error)
                      : input_end(local->input, error);
}

static struct facts *load(const struct invocation *invocation, const char *const *paths,
                          bool is_of_another_tree, GError **error)
{
    /* Mistakes in either are for the command itself to report, where it uses them. */
    const char *name = json_get_text(invocation->options, "gpu");
    const char *resolved = name ? probe_resolve(name, NULL) : NULL;
    g_autoptr(policy_t) policy = invocation_policy(invocation, false, NULL);
    const struct gpu *targets[POLICY_TARGETS_MAX + 2] = {resolved ? gpu_find(resolved, NULL)
                                                                  : NULL};
    if (policy)
        memcpy(targets + (targets[0] != NULL), policy->targets, sizeof policy->targets);
    g_autoptr(facts_t) facts = facts_new();
    g_autoptr(local_input_t) local = local_input_new(facts, targets);
    if (!read_all(local, paths, is_of_another_tree, facts, error))
        return NULL;
    input_finish(facts);
    source_paths_shorten(facts);
    return g_steal_pointer(&facts);
}

struct facts *inputs_load(const struct invocation *invocation, const char *const *paths,
                          GError **error)
{
    /* A label such as "nightly-7" is no commit of git's, so it may well stand for HEAD. */
    const char *named = json_get_text(invocation->options, "commit");
    g_autoptr(json_t) job = ci_describe();
    g_autofree char *commit = named ? git_resolve_commit(".", named) : NULL;
    g_autofree char *head = named ? git_resolve_commit(".", "HEAD") : NULL;
    bool is_unknown_hash = named && !commit && head && strlen(named) >= GIT_ABBREVIATION_LEAST &&
                           !named[strspn(named, "0123456789abcdef")];
    return load(invocation, paths,
                json_get_bool(job, "foreign_checkout") || is_unknown_hash ||
                    (commit && g_strcmp0(commit, head) != 0),
                error);
}

struct facts *inputs_load_compared(const struct invocation *invocation, const char *path,
                                   enum compared_side side, GError **error)
{
    g_autofree char *here = realpath(".", NULL);
    g_autofree char *top = here ? git_top_folder(here) : NULL;
    g_autofree char *resolved = path_resolve(path);
    return load(invocation, (const char *[]){path, NULL},
                side == COMPARED_OLD || !path_within(resolved, top), error);
}

bool inputs_visit_code(const char *const *paths, code_visitor *visit, void *data, GError **error)
{
    g_autoptr(facts_t) facts = facts_new();
    g_autoptr(local_input_t) local = local_input_new(facts, NULL);
    local->options.visit = visit;
    local->options.visitor = data;
    return read_all(local, paths, true, facts, error);
}
