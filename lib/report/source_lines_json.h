/* Source lines as JSON. */
#pragma once
#include "lib/kernel/source_lines.h"

/* JSON null for NULL. */
json_t *source_lines_json(const struct source_lines *lines);

/* Sets each `url` in such an object from the address of a commit's page on GitHub or GitLab. */
void source_lines_link(json_t *lines, const char *commit_url);

/* Appends "96 bytes of stores, 48 of loads". */
void traffic_append(GString *out, int32_t store_bytes, int32_t load_bytes, int32_t loop_bytes);
