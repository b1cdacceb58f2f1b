/* Something that a build's input holds, and its records do not account for. */
#pragma once
#include "lib/kernel/facts.h"

/* As JSON, facts files and the database spell them: "unread", "out_of_date", "left_over". */
const char *gap_kind_name(enum gap_kind kind);

/* "not judged", "out of date" or "left out"; and a sentence that begins so, to be freed. */
const char *gap_heading(enum gap_kind kind);
char *gap_describe(const struct gap *gap);

/* Appends a copy to `facts->gaps`. */
void facts_add_gap(struct facts *facts, const struct gap *gap);
void facts_copy_gaps(struct facts *facts, const struct facts *from);
size_t facts_count_gaps(const struct facts *facts, enum gap_kind kind);

static inline const struct gap *facts_gap_at(const struct facts *facts, size_t index)
{
    return &g_array_index(facts->gaps, struct gap, index);
}

/* An object that leaves out what is unknown; and an array of all. */
json_t *gap_json(const struct gap *gap);
json_t *gaps_json(const struct facts *facts);
/* False if the object is no gap. */
bool facts_add_gap_json(struct facts *facts, const json_t *object);
