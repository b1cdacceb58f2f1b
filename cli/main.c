#include "cli/arguments.h"
#include "cli/cache_order.h"
#include "cli/help.h"
#include "cli/output.h"

#include <errno.h>
#include <string.h>

static const struct command *find_command(const char *name)
{
    const struct command *command = command_find(name);
    if (!command)
        output_message("there is no command '%s'; 'ptxtrack --help' lists them", name);
    return command;
}

static bool is_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static bool asks_for_help(const struct command *command, char **words)
{
    for (char **word = words; *word && strcmp(*word, "--") != 0; word++)
        if (is_help(*word) && (word == words || !command->raw_arguments))
            return true;
    return false;
}

static int run_command(const struct command *command, char **words)
{
    g_autoptr(GError) error = NULL;
    g_auto(invocation_t) invocation = {0};
    if (!invocation_parse(&invocation, command, words, &error)) {
        output_message("%s (see 'ptxtrack %s --help')", error->message, command->name);
        return EXIT_ERROR;
    }
    int status = command->run(&invocation, &error);
    if (error)
        output_message("%s", error->message);
    return error ? EXIT_ERROR : status;
}

/* Lets options stand before the command, as in "ptxtrack --db FILE builds". */
static void move_command_first(char **words)
{
    size_t at = 0;
    while (words[at] && words[at + 1] && g_str_has_prefix(words[at], "--"))
        at += strchr(words[at], '=') ? 1 : 2;
    char *command = words[at];
    if (command && *command != '-') {
        memmove(words + 1, words, at * sizeof *words);
        words[0] = command;
    }
}

static int dispatch(char **words)
{
    if (!words[0]) {
        help_print_commands(stderr);
        return EXIT_ERROR;
    }
    if (cache_order_explain_probe(words))
        return EXIT_ERROR;
    if (strcmp(words[0], "--version") == 0) {
        puts(PACKAGE_STRING);
        return EXIT_DONE;
    }
    bool help = is_help(words[0]) || strcmp(words[0], "help") == 0;
    if (help && !words[1]) {
        help_print_commands(stdout);
        return EXIT_DONE;
    }
    if (!help)
        move_command_first(words);
    const struct command *command = find_command(words[help]);
    if (!command)
        return EXIT_ERROR;
    if (!help && !asks_for_help(command, words + 1))
        return run_command(command, words + 1);
    help_print_command(command);
    return EXIT_DONE;
}

int main(int argc, char **argv)
{
    int status = argc > 0 ? dispatch(argv + 1) : EXIT_ERROR;
    if (fflush(stdout) != 0 || ferror(stdout)) {
        output_message("cannot write the result: %s", g_strerror(errno));
        return EXIT_ERROR;
    }
    return status;
}
