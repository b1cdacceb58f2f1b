/* The one way to look for kernels by what a person types.
 *
 * Blanks divide the text into words, except after a comma. Every word must occur in a kernel's
 * name, signature, source or configuration, whatever the case and the blanks there, or be its key
 * or symbol. In a word, `*` and `?` are wildcards unless a backslash precedes them. */
#pragma once
#include "lib/kernel/record.h"

/* NULL text finds every record. */
struct search *search_new(const char *text);
void search_free(struct search *search);
typedef struct search search_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(search_t, search_free)

bool search_matches(const struct search *search, const struct record *record);
