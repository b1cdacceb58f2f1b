#include "cli/client/next_steps.h"

#include "cli/vcs/ci.h"
#include "cli/vcs/git.h"
#include "lib/kernel/name.h"
#include "lib/report/source_lines_json.h"
#include "lib/report/verdict_parts.h"

#define FAMILIES_NAMED 3

struct next_steps {
    const struct invocation *invocation;
    char *commit_url;
    GHashTable *families; /* that have their commands */
};

static bool is_printable(const char *text)
{
    for (; *text; text++)
        if (!g_ascii_isprint(*text))
            return false;
    return true;
}

static bool has_control(const char *text)
{
    while (*text && !g_ascii_iscntrl(*text))
        text++;
    return *text;
}

static void append_word(GString *command, const char *word)
{
    bool is_plain = *word;
    for (const char *at = word; *at; at++)
        is_plain &= g_ascii_isalnum(*at) || strchr("_-+./:,@", *at);
    g_autofree char *quoted = is_plain ? g_strdup(word) : g_shell_quote(word);
    g_string_append_printf(command, " %s", quoted);
}

static void append_option(GString *command, const char *name, const char *value)
{
    if (!value || !*value)
        return;
    g_string_append_printf(command, " --%s", name);
    append_word(command, value);
}

static void repeat_option(GString *command, const struct invocation *invocation, const char *name)
{
    g_autofree char *key = g_strdelimit(g_strdup(name), "-", '_');
    const json_t *value = json_object_get(invocation->options, key);
    g_autofree char *text =
        json_is_integer(value) ? g_strdup_printf("%" JSON_INTEGER_FORMAT, json_integer_value(value))
                               : g_strdup(json_string_value(value));
    /* The report may be posted, and such an address holds a password. */
    if (!(text && g_str_equal(name, "server") && strchr(text, '@')))
        append_option(command, name, text);
}

static GString *start_command(const char *verb, const json_t *change, char *const *inputs)
{
    const char *name = text_of(change, "name");
    g_autoptr(GString) pattern = g_string_new(NULL);
    kernel_pattern_append_literal(
        pattern, is_printable(name) && *name != '-' ? name : text_of(change, "key"));
    GString *command = g_string_new("ptxtrack ");
    append_word(g_string_append(command, verb), pattern->str);
    /* A log holds no code, but the folder in which it was made does. */
    const json_t *after = json_object_get(change, "after");
    bool has_code = inputs[0] && json_is_integer(json_object_get(after, "code_size"));
    for (char *const *input = inputs; has_code && *input; input++)
        has_code = **input != '-' && !has_control(*input);
    for (char *const *input = inputs; has_code && *input; input++)
        append_word(command, *input);
    if (!has_code)
        append_word(command, g_file_test("build", G_FILE_TEST_IS_DIR) ? "build" : ".");
    return command;
}

static void add_commands(json_t *commands, const struct invocation *invocation,
                         const json_t *comparison, const json_t *change)
{
    bool is_diff = g_str_equal(invocation->command->name, "diff");
    const char *old = is_diff && *invocation->arguments[0] != '-' ? invocation->arguments[0] : NULL;
    g_auto(GStrv) stored =
        g_strsplit(text_of(json_object_get(comparison, "build"), "inputs"), "\n", -1);
    char *const *inputs = invocation->arguments[0] ? invocation->arguments + is_diff : stored;
    g_autoptr(GString) explain = start_command("explain", change, inputs);
    append_option(explain, "arch", text_of(change, "arch"));
    append_option(explain, "against", old);
    json_array_append_new(commands, json_text(explain->str));

    /* Neither a device function nor a JIT kernel has launch bounds to edit. */
    if (!g_str_equal(text_of(change, "kind"), "kernel") ||
        json_get_text(json_object_get(change, "after"), "configuration"))
        return;
    g_autoptr(GString) tune = start_command("tune", change, inputs);
    append_option(tune, "against", old);
    const json_t *baseline = json_object_get(comparison, "baseline");
    if (json_is_object(baseline)) {
        const char *commit = text_of(baseline, "commit");
        g_autofree char *shortened = g_strndup(commit, strlen(commit) == 40 ? 12 : strlen(commit));
        append_option(tune, "base", shortened);
        if (!g_str_equal(text_of(baseline, "variant"), "default"))
            append_option(tune, "variant", text_of(baseline, "variant"));
    }
    static const char *const repeated[] = {"project", "db",  "server",     "store-branch", "policy",
                                           "profile", "gpu", "block-size", "dynamic-smem"};
    for (size_t i = 0; i < G_N_ELEMENTS(repeated); i++)
        repeat_option(tune, invocation, repeated[i]);
    json_array_append_new(commands, json_text(tune->str));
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

void next_steps_take(struct next_steps *steps, json_t *head, const json_t *change)
{
    const json_t *after = json_object_get(change, "after");
    source_lines_link(json_object_get(after, "lines"), steps->commit_url);
    if (!has_severity(change, "fail") || !*text_of(after, "key") ||
        g_hash_table_size(steps->families) == FAMILIES_NAMED ||
        !g_hash_table_add(steps->families, g_strdup(text_of(change, "family"))))
        return;
    if (g_hash_table_size(steps->families) == 1)
        json_put(head, "commands", json_array());
    add_commands(json_object_get(head, "commands"), steps->invocation, head, change);
}
