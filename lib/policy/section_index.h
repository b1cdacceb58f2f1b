/* Finds the sections of a policy that apply to a record, without trying each exact name. */
#pragma once
#include "lib/kernel/record.h"
#include "lib/policy/section.h"

/* Borrows `sections`, an array of struct section that must not change afterwards. */
struct section_index *section_index_new(const GArray *sections);
void section_index_free(struct section_index *index);
typedef struct section_index section_index_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(section_index_t, section_index_free)

/* The `const struct section *` that apply, in the order of the file. NULL if none does. */
GPtrArray *section_index_find(const struct section_index *index, const struct record *record);
