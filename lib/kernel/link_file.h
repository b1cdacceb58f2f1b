/* What a binary or its record file tells of device links. A log tells none of this. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct link_file {
    const char *label;
    GPtrArray *modules; /* its own, or those that went into its link; or NULL */
    int64_t time_us;    /* when it was made, or 0 */
    bool relocatable;   /* some of its code is */
    bool links;         /* it holds the result of a device link */
    bool has_lto;       /* so a link may compile its kernels anew */
    bool is_program;
};

/* Copies the names. `modules` is then the file's to free. */
void link_file_set_modules(struct link_file *file, const GPtrArray *names);
bool link_names_part(const struct link_file *link, const struct link_file *part);
/* Whether nothing rules out that `link` was made from `part` as it is now. */
bool link_may_include(const struct link_file *link, const struct link_file *part);
