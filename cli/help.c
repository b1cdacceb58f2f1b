#include "cli/help.h"

#include "cli/arguments.h"

#include <string.h>

#define HELP_WIDTH 80
#define OPTION_COLUMN 28

/* Continues a line that is `column` wide, wrapping to `indent`. */
static void print_wrapped(const char *text, int column, int indent)
{
    while (*text) {
        int length = (int)strcspn(text, " ");
        if (column > indent && column + 1 + length > HELP_WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        column += printf("%s%.*s", column > indent ? " " : "", length, text);
        text += length + strspn(text + length, " ");
    }
    putchar('\n');
}

/* Indented lines are examples, and stay as they are. */
static void print_description(const char *description)
{
    g_auto(GStrv) lines = g_strsplit(description, "\n", -1);
    g_autoptr(GString) paragraph = g_string_new(NULL);
    for (char **line = lines;; line++) {
        if (*line && **line && **line != ' ') {
            g_string_append_printf(paragraph, "%s ", *line);
            continue;
        }
        if (paragraph->len)
            print_wrapped(paragraph->str, 0, 0);
        g_string_truncate(paragraph, 0);
        if (!*line)
            return;
        if (**line || line[1])
            puts(*line);
    }
}

void help_print_commands(FILE *stream)
{
    fputs("Usage: ptxtrack COMMAND [OPTION...] [ARGUMENT...]\n\n"
          "Says which CUDA kernels changed, which changes look costly, and whether they are\n"
          "slower. It remembers every build, and fails the one that makes a kernel worse.\n",
          stream);
    for (const struct command_group *group = command_groups(); group->title; group++) {
        fprintf(stream, "\n%s:\n", group->title);
        for (const struct command *const *each = group->commands; *each; each++)
            fprintf(stream, "  %-12s %s\n", (*each)->name, (*each)->summary);
    }
    fputs("\n'ptxtrack COMMAND --help' explains one.\n"
          "Exit status: 0 done (pass or warn), 1 fail, 2 error.\n",
          stream);
}

void help_print_command(const struct command *command)
{
    g_autoptr(GPtrArray) options = command_list_options(command);
    printf("Usage: ptxtrack %s%s%s%s\n\n", command->name, options->len ? " [OPTION...]" : "",
           command->arguments ? " " : "", command->arguments ? command->arguments : "");
    print_description(command->description ? command->description : command->summary);
    if (options->len)
        puts("\nOptions:");
    for (size_t i = 0; i < options->len; i++) {
        const struct option_spec *option = options->pdata[i];
        int width = printf("  --%s %s", option->name, option->value_name ? option->value_name : "");
        if (width >= OPTION_COLUMN)
            printf("\n%*s", OPTION_COLUMN, "");
        else
            printf("%*s", OPTION_COLUMN - width, "");
        g_autoptr(GString) help = g_string_new(option->help);
        if (strcmp(option->name, "format") == 0) {
            g_autoptr(GString) formats = g_string_new(command->formats);
            g_string_replace(formats, ",", ", ", 0);
            g_string_append_printf(help, ": %s", formats->str);
        }
        print_wrapped(help->str, OPTION_COLUMN, OPTION_COLUMN);
    }
}
