/* The sentences that the reports of a comparison share. Free every `char *`. */
#pragma once
#include "lib/report/verdict_view.h"

#define MEASURE_HEADING "To time both builds on a GPU:"

/* The number of changes, whether or not they are all listed. */
int verdict_change_count(const struct verdict_view *view);

/* "2 kernels fail, 1 warning". */
char *verdict_headline(const struct verdict_view *view);
/* "12 changed, 3 added, 0 removed, 140 unchanged". */
char *verdict_counts(const struct verdict_view *view);
/* Which builds were compared and why; NULL if they are not stored builds. */
char *verdict_basis(const struct verdict_view *view);
/* The sentences that a report begins with: likely causes, architectures that came or went, the
 * basis, the other variants, the profile, and how many kernels have the same code. The array frees
 * them. */
GPtrArray *verdict_opening(const struct verdict_view *view);
/* Which profile, how old, and how well it fits; NULL if none is used. */
char *profile_describe(struct profile_view profile);

/* What the offered commands are for. Static. */
const char *verdict_commands_heading(const struct verdict_view *view);

/* The dashboard's pages, or NULL. */
char *verdict_link(const struct verdict_view *view);
char *change_link(const struct verdict_view *view, const struct change_view *change);

void waiver_append_printable(GString *out, const char *waiver);
