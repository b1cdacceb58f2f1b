/* A line on the terminal that says how far a long task is. Nothing is shown in a pipe or file, nor
 * for a task that ends within a moment. */
#pragma once
#include <glib.h>
#include <stdbool.h>

struct progress {
    bool is_wanted, is_shown;
    gint64 next_us;
};

struct progress progress_start(void);
/* Cheap to call often. `fraction` is from 0 to 1. */
void progress_show(struct progress *progress, const char *verb, const char *object,
                   double fraction);
/* Erases the line. */
void progress_end(struct progress *progress);
