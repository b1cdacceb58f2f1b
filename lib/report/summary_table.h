/* The summary of a large comparison as the cells of a table, for any format to lay out. */
#pragma once
#include "lib/report/verdict_view.h"

#define SUMMARY_COLUMNS 7

/* Each returns rows of SUMMARY_COLUMNS texts, the headings first, or none if there is nothing to
 * show. The first column holds users' text. The array frees the rows. */
GPtrArray *summary_architecture_rows(const struct verdict_view *view);
GPtrArray *summary_template_rows(const struct verdict_view *view);
