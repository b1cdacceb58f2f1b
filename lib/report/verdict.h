/* Reports of a comparison. Each is a function of its JSON alone, which may have come from a server
 * and may also have `build`, `baseline`, `project` and `url`, the dashboard's address. */
#pragma once
#include "lib/base/json.h"

/* GitHub refuses a longer comment. */
#define MARKDOWN_BYTES_MAX 65535

struct text_style {
    bool all; /* leave no change out */
    bool colour;
};

/* These two take the changes one by one, in the comparison's order, so that they need not all be in
 * memory. `head` is the comparison without them. Each call may append to `out`, and ending a report
 * frees it. */
struct text_report *text_report_begin(GString *out, const json_t *head, struct text_style style);
void text_report_add(struct text_report *report, const json_t *change);
void text_report_end(struct text_report *report);

struct junit_report *junit_report_begin(GString *out, const json_t *head);
void junit_report_add(struct junit_report *report, const json_t *change);
void junit_report_end(struct junit_report *report);

void verdict_append_markdown(GString *out, const json_t *comparison);
