/* Reports of a comparison. */
#pragma once
#include "lib/report/verdict_view.h"

/* GitHub refuses a longer comment. */
#define MARKDOWN_BYTES_MAX 65535

struct text_style {
    bool all; /* leave no change out */
    bool colour;
};

/* These two take the changes one by one, in the comparison's order, so that they need not all be in
 * memory. Each call may append to `out`, and ending a report frees it. */
struct text_report *text_report_begin(GString *out, const struct verdict_view *view,
                                      struct text_style style);
void text_report_add(struct text_report *report, const struct change_view *change);
void text_report_end(struct text_report *report);

struct junit_report *junit_report_begin(GString *out, const struct verdict_view *view);
void junit_report_add(struct junit_report *report, const struct change_view *change);
void junit_report_end(struct junit_report *report);

/* `changes` holds the worst, as struct change_view. */
void verdict_append_markdown(GString *out, const struct verdict_view *view,
                             const GPtrArray *changes);
