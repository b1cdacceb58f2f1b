/* The kernels in a PTX text, and that text with other launch bounds for some of them. */
#pragma once
#include "lib/base/span.h"
#include "lib/kernel/facts.h"

/* Takes `*text` past the next kernel's head, which lies between its name and its body. */
bool ptx_next_entry(struct span *text, struct span *name, struct span *head);

struct ptx_entries {
    struct facts *kernels; /* named records, with a symbol and any line but no numbers */
    GArray *heads;         /* for each, a struct span */
    struct span text;
};

/* Borrows the text. */
struct ptx_entries *ptx_entries_read(struct span text, GError **error);
void ptx_entries_free(struct ptx_entries *entries);

/* `max_threads` has a number for each kernel, or 0 to leave that one as it is. */
GString *ptx_entries_set_bounds(const struct ptx_entries *entries, const int32_t *max_threads,
                                int min_blocks);
