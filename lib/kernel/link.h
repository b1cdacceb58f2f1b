/* With -rdc, ptxas sees a kernel without its callees, and the device link gives the final figures.
 * Whoever reads logs, record files or binaries lists the kernels from before a link, its parts, and
 * those from after one, its results. Which belong together, and what follows, is decided here. */
#pragma once
#include "lib/kernel/facts.h"
#include "lib/kernel/link_file.h"

/* A note for a log of such a build. It is withdrawn once a link is seen. */
#define PROVISIONAL_NOTE                                                                           \
    "This build links device code (-rdc), so these numbers leave out called functions and may "    \
    "be far too low. Add -Xnvlink -v to the device link, or use the launcher (ptxtrack cc)."

/* Whether `linked` costs more than `compiled` in a way that a link could explain. */
bool link_adds_cost(const struct record *linked, const struct record *compiled);

/* Borrows the records and files. A kernel from a log has no file. */
struct linking *linking_new(void);
void linking_free(struct linking *linking);
typedef struct linking linking_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(linking_t, linking_free)

/* Also for a link that has no results, as it dropped all its parts' kernels. */
void linking_add_file(struct linking *linking, const struct link_file *file);
void linking_add_part(struct linking *linking, struct record *kernel, const struct link_file *file);
void linking_add_result(struct linking *linking, struct record *kernel,
                        const struct link_file *file);

/* Gives each part the figures and code of its link, from which it then borrows, and notes in
 * `facts` what stays provisional or in doubt. Where a part's links differ, each further result
 * becomes a copy of it with those figures, and is marked `linked`. */
void linking_apply(struct linking *linking, struct facts *facts);
/* Whether a part now stands for this result. */
bool linking_has_used(const struct linking *linking, const struct record *result);

/* All of that for what ptxas and a linker printed. Doing it again changes nothing. */
void link_printed_kernels(struct facts *facts);
