#include "cli/progress.h"

#include "lib/report/table.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define FIRST_DELAY_US 200000
#define INTERVAL_US 100000
#define DEFAULT_COLUMNS 80
#define ERASE_LINE "\r\033[K"

struct progress progress_start(void)
{
    return (struct progress){isatty(STDERR_FILENO), false, g_get_monotonic_time() + FIRST_DELAY_US};
}

void progress_show(struct progress *progress, const char *verb, const char *object, double fraction)
{
    if (!progress->is_wanted || g_get_monotonic_time() < progress->next_us)
        return;
    progress->next_us = g_get_monotonic_time() + INTERVAL_US;
    progress->is_shown = true;
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "%3d%% %s ", (int)(100 * fraction), verb);
    text_append_printable(line, object);
    /* A line that wraps could not be erased. */
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    g_string_truncate(line, (size.ws_col ? size.ws_col : DEFAULT_COLUMNS) - 1);
    g_autofree char *valid = g_utf8_make_valid(line->str, -1);
    fprintf(stderr, ERASE_LINE "%s", valid);
}

void progress_end(struct progress *progress)
{
    if (progress->is_shown)
        fputs(ERASE_LINE, stderr);
    progress->is_shown = false;
}
