#include "cli/client/next_steps.h"

#include "cli/hook/record_file.h"
#include "cli/vcs/ci.h"
#include "cli/vcs/git.h"
#include "lib/base/url.h"
#include "lib/report/offered_commands.h"
#include "lib/report/source_lines_json.h"

#include <string.h>

#define FAMILIES_NAMED 3

struct next_steps {
    const struct invocation *invocation;
    char *commit_url;
    GHashTable *families; /* that have their commands */
};

static void repeat_option(GString *command, const struct invocation *invocation, const char *name)
{
    g_autofree char *key = g_strdelimit(g_strdup(name), "-", '_');
    const json_t *value = json_object_get(invocation->options, key);
    for (size_t i = 0; i < json_array_size(value); i++)
        command_append_option(command, name, json_string_value(json_array_get(value, i)));
    g_autofree char *text =
        json_is_integer(value) ? g_strdup_printf("%" JSON_INTEGER_FORMAT, json_integer_value(value))
                               : g_strdup(json_string_value(value));
    /* The report may be posted. */
    g_autofree char *shown = text && g_str_equal(name, "server") ? url_without_secrets(text) : NULL;
    command_append_option(command, name, shown ? shown : text);
}

static bool is_command(const struct invocation *invocation, const char *name)
{
    return g_str_equal(invocation->command->name, name);
}

/* Launch bounds change a kernel's resources, and not what its instructions do. */
static bool fails_for_resources(const struct change_view *change)
{
    for (size_t i = 0; i < change->findings->len; i++) {
        const struct finding_view *finding = finding_view_at(change->findings, i);
        bool is_of_resources = !g_str_equal(finding->rule, rule_info(RULE_TIME)->name);
        for (enum rule rule = FIRST_CODE_RULE; rule < RULE_NAMED_COUNT; rule++)
            is_of_resources &= !g_str_equal(finding->rule, rule_info(rule)->name);
        if (finding->severity == VERDICT_FAIL && is_of_resources)
            return true;
    }
    return false;
}

static bool has_record_file(char *const *inputs)
{
    for (char *const *input = inputs; *input; input++) {
        g_autofree char *record = g_strconcat(*input, RECORD_FILE_SUFFIX, NULL);
        if (g_file_test(record, G_FILE_TEST_EXISTS))
            return true;
    }
    return false;
}

static void add_commands(struct verdict_view *view, const struct invocation *invocation,
                         const struct change_view *change)
{
    const char *first = invocation->arguments[0];
    bool is_diff = first && is_command(invocation, "diff");
    g_auto(GStrv) stored = g_strsplit(view->build.inputs, "\n", -1);
    struct offer offer = {
        .name = change->name,
        .key = change->key,
        .arch = change->arch,
        .is_function = change->is_function,
        .is_jit = *change->configuration,
        .has_code = change->has_code,
        .inputs = first ? invocation->arguments + is_diff : stored,
        .folder = g_file_test("build", G_FILE_TEST_IS_DIR) ? "build" : ".",
        .against = is_diff && *first != '-' ? first : NULL,
        .base_commit = view->baseline.commit,
        .base_variant = view->baseline.variant,
    };
    offer.has_noted_command = has_record_file(offer.inputs);
    g_ptr_array_add(view->commands, g_string_free(offer_explain(&offer), false));
    GString *tune = view->is_foreign || !fails_for_resources(change) ? NULL : offer_tune(&offer);
    if (!tune)
        return;
    static const char *const repeated[] = {"project", "db",  "server",     "store-branch", "policy",
                                           "profile", "gpu", "block-size", "dynamic-smem"};
    for (size_t i = 0; i < G_N_ELEMENTS(repeated); i++)
        repeat_option(tune, invocation, repeated[i]);
    view->offers_tune = true;
    g_ptr_array_add(view->commands, g_string_free(tune, false));
}

static bool is_program(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
           g_file_test(path, G_FILE_TEST_IS_EXECUTABLE) && !strstr(path, ".so");
}

/* Only the user knows how a build is run, unless it is one program. */
static char *offer_measure(const struct verdict_view *view, const struct invocation *invocation)
{
    char *const *inputs = invocation->arguments;
    GString *command =
        g_string_new(view->build.commit ? "ptxtrack measure --store" : "ptxtrack measure");
    if (!is_command(invocation, "diff") || !is_program(inputs[0]) || !is_program(inputs[1]))
        return g_string_free(g_string_append(command, " 'OLD COMMAND' 'NEW COMMAND'"), false);
    for (char *const *input = inputs; *input; input++) {
        g_autoptr(GString) run = g_string_new(NULL);
        g_autofree char *path = g_strconcat(strchr(*input, '/') ? "" : "./", *input, NULL);
        command_append_word(run, path);
        command_append_word(command, run->str + 1);
    }
    return g_string_free(command, false);
}

struct next_steps *next_steps_new(const struct invocation *invocation)
{
    /* The lines of a stored build come with their links. Those of an input are of the checkout. */
    g_autoptr(json_t) job = invocation->arguments[0] ? ci_describe() : NULL;
    const char *prefix = json_get_text(job, "commit_url_prefix");
    g_autofree char *head = prefix ? git_resolve_commit(".", "HEAD") : NULL;
    struct next_steps steps = {invocation, head ? g_strconcat(prefix, head, NULL) : NULL,
                               g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return g_memdup2(&steps, sizeof steps);
}

void next_steps_free(struct next_steps *steps)
{
    g_free(steps->commit_url);
    g_hash_table_unref(steps->families);
    g_free(steps);
}

void next_steps_link(const struct next_steps *steps, const json_t *change)
{
    source_lines_link(json_object_get(json_object_get(change, "after"), "lines"),
                      steps->commit_url);
}

void next_steps_take(struct next_steps *steps, struct verdict_view *view,
                     const struct change_view *change)
{
    const struct invocation *invocation = steps->invocation;
    /* The code of a measured process need not be in any file. */
    if (change->severity != VERDICT_FAIL || change->status > STATUS_ADDED ||
        is_command(invocation, "measure"))
        return;
    if (!view->measure_command && change->status == STATUS_CHANGED && !*view->profile.measurement &&
        !change->time.high)
        view->measure_command = offer_measure(view, invocation);
    if (*change->key && g_hash_table_size(steps->families) < FAMILIES_NAMED &&
        g_hash_table_add(steps->families, g_strdup(change->family)))
        add_commands(view, invocation, change);
}
