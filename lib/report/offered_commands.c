#include "lib/report/offered_commands.h"

#include "lib/kernel/name.h"

#include <string.h>

#define GIT_HASH_LEAST 40
#define HASH_SHOWN 12

static bool is_printable(const char *text)
{
    while (g_ascii_isprint(*text))
        text++;
    return !*text;
}

static bool has_control(const char *text)
{
    while (*text && !g_ascii_iscntrl(*text))
        text++;
    return *text;
}

void command_append_word(GString *command, const char *word)
{
    bool is_plain = *word;
    for (const char *at = word; *at; at++)
        is_plain &= g_ascii_isalnum(*at) || strchr("_-+./:,@", *at);
    g_autofree char *quoted = is_plain ? g_strdup(word) : g_shell_quote(word);
    g_string_append_printf(command, " %s", quoted);
}

void command_append_option(GString *command, const char *name, const char *value)
{
    if (!value || !*value)
        return;
    g_string_append_printf(command, " --%s", name);
    command_append_word(command, value);
}

static GString *start_command(const char *verb, const struct offer *offer)
{
    g_autoptr(GString) pattern = g_string_new(NULL);
    bool can_be_typed = is_printable(offer->name) && *offer->name != '-';
    kernel_pattern_append_literal(pattern, can_be_typed ? offer->name : offer->key);
    GString *command = g_string_new("ptxtrack ");
    command_append_word(g_string_append(command, verb), pattern->str);
    /* A log holds no code, but the folder in which it was made does. */
    bool names_inputs = offer->has_code && offer->inputs && offer->inputs[0];
    for (char *const *input = offer->inputs; names_inputs && *input; input++)
        names_inputs = **input != '-' && !has_control(*input);
    for (char *const *input = offer->inputs; names_inputs && *input; input++)
        command_append_word(command, *input);
    if (!names_inputs)
        command_append_word(command, offer->folder ? offer->folder : "build");
    command_append_option(command, "source", offer->source);
    return command;
}

GString *offer_explain(const struct offer *offer)
{
    if (!offer->key || !*offer->key)
        return NULL;
    GString *command = start_command("explain", offer);
    command_append_option(command, "arch", offer->arch);
    command_append_option(command, "against", offer->against);
    return command;
}

/* `tune` needs PTX, which a cubin lacks, or else a command that the launcher noted. */
static bool can_compile_again(const struct offer *offer)
{
    if (offer->has_noted_command || !offer->inputs || !offer->inputs[0])
        return true;
    for (char *const *input = offer->inputs; *input; input++)
        if (!g_str_has_suffix(*input, ".cubin"))
            return true;
    return false;
}

GString *offer_tune(const struct offer *offer)
{
    /* Neither a device function nor a JIT kernel has launch bounds to edit. */
    if (!offer->key || !*offer->key || offer->is_function || offer->is_jit ||
        !can_compile_again(offer))
        return NULL;
    GString *command = start_command("tune", offer);
    command_append_option(command, "against", offer->against);
    const char *commit = offer->base_commit;
    if (!commit)
        return command;
    g_autofree char *shortened =
        g_strndup(commit, strlen(commit) >= GIT_HASH_LEAST ? HASH_SHOWN : strlen(commit));
    command_append_option(command, "base", shortened);
    if (g_strcmp0(offer->base_variant, "default") != 0)
        command_append_option(command, "variant", offer->base_variant);
    return command;
}
