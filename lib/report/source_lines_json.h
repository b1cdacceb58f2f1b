/* Source lines as JSON, and the sentences that reports make of that. */
#pragma once
#include "lib/kernel/source_lines.h"

/* JSON null for NULL. */
json_t *source_lines_json(const struct source_lines *lines);

/* Sets each `url` in such an object from the address of a commit's page on GitHub or GitLab. */
void source_lines_link(json_t *lines, const char *commit_url);

/* "defined at" "k.cu:12" "", or "spills at" "k.cu:30" ": 96 bytes of stores, 48 of loads". */
struct line_sentence {
    const char *opening;
    char *place;
    const char *url; /* of the place, or NULL */
    char *ending;
};

/* Returns an array of struct line_sentence on a change of a comparison, which it borrows from. It
 * is empty where no lines are known. */
GArray *change_line_sentences(const json_t *change);

/* Appends "96 bytes of stores, 48 of loads". */
void traffic_append(GString *out, int32_t store_bytes, int32_t load_bytes, int32_t loop_bytes);
