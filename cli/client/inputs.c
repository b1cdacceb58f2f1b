#include "cli/client/inputs.h"

#include "cli/client/params.h"
#include "cli/hook/gather.h"
#include "cli/hook/local_input.h"
#include "cli/hook/source_paths.h"
#include "lib/base/disk.h"
#include "lib/occupancy/probe.h"

#include <errno.h>
#include <unistd.h>

static size_t count_records(const struct facts *facts)
{
    size_t count = 0;
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++)
        count += facts_count(facts, kind);
    return count;
}

static bool add_folders(struct input *input, const char *const *folders, struct facts *facts,
                        GError **error)
{
    size_t count_before = count_records(facts) + input_count_binaries(input);
    guint notes_before = facts->notes->len;
    if (!gather_folders(folders, NULL, facts, input, error))
        return false;
    if (count_records(facts) + input_count_binaries(input) > count_before || facts->failed)
        return true;
    bool explained = facts->notes->len > notes_before;
    return fail(error, ERROR_UNUSABLE, "%s holds no compiled kernel. %s", folders[0],
                explained ? (const char *)facts->notes->pdata[notes_before]
                          : "Build it first, with or without `ptxtrack cc`. A log in a folder is "
                            "read only if it is named.");
}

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

static bool read_all(struct input *input, const char *const *paths, struct facts *facts,
                     GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (const char *const *path = paths; *path; path++) {
        if (!g_str_equal(*path, "-") && g_file_test(*path, G_FILE_TEST_IS_DIR))
            g_strv_builder_add(builder, *path);
        else if (!add_file(input, *path, error))
            return false;
    }
    g_auto(GStrv) folders = g_strv_builder_end(builder);
    return (!folders[0] || add_folders(input, (const char *const *)folders, facts, error)) &&
           input_end(input, error);
}

struct facts *inputs_load(const struct invocation *invocation, const char *const *paths,
                          GError **error)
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
    if (!read_all(local->input, paths, facts, error))
        return NULL;
    input_finish(facts);
    source_paths_shorten(facts);
    return g_steal_pointer(&facts);
}

bool inputs_visit_code(const char *const *paths, code_visitor *visit, void *data, GError **error)
{
    g_autoptr(facts_t) facts = facts_new();
    g_autoptr(local_input_t) local = local_input_new(facts, NULL);
    local->options.visit = visit;
    local->options.visitor = data;
    return read_all(local->input, paths, facts, error);
}
