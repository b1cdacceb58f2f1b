/* Keeps account of device code that gave no records. Whether it is a gap in the build is known only
 * at the end, since another file may hold the same kernels in a form that can be read. */
#pragma once
#include "lib/input/binary/copies.h"

struct unread_code {
    const struct code_file *file;
    const char *reason; /* as a gap's */
    const char *source; /* or NULL */
    const char *arch;   /* set if only the figures for this architecture are missing */
    char **kernels;     /* their symbols, or NULL if those are unknown */
    bool awaits_link;   /* a device link of its file accounts for it */
};

struct unread_list *unread_list_new(void);
void unread_list_free(struct unread_list *list);

/* Copies the texts, takes over `code.kernels`, and borrows the file. */
void unread_list_add(struct unread_list *list, struct unread_code code);

/* Adds to `facts` one gap for each file and reason, for what its kernels do not account for.
 * `files` are all the build's. */
void unread_list_report(const struct unread_list *list, const GPtrArray *files,
                        struct facts *facts);
