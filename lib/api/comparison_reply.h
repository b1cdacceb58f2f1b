/* Answers a request with a comparison, one change at a time. */
#pragma once
#include "lib/api/api.h"
#include "lib/verdict/change_filter.h"

// clang-format off
#define CHANGE_FILTER_PARAMETERS \
    {"limit", PARAMETER_NUMBER, "List only this many changes, the worst"}, \
    {"offset", PARAMETER_NUMBER, "Skip this many of the worst changes"}, \
    {"search", PARAMETER_TEXT, "List only kernels with these words in their name or file"}, \
    {"arch", PARAMETER_LABEL, "List only changes on this architecture"}, \
    {"family", PARAMETER_TEXT, "List only this template's changes"}, \
    {"show", PARAMETER_LABEL, "List only: fail, warn, changed, added, removed or lost"}
#define WISH_PARAMETERS \
    {"summary", PARAMETER_FLAG, "Sum up by architecture and template, however few the changes"}, \
    {"unknown_code", PARAMETER_FLAG, "Also list each kernel whose code was not seen in both builds"}
// clang-format on

struct judge_wishes parameters_get_wishes(const json_t *params);

/* The filter borrows from `params`. */
bool parameters_get_change_filter(const json_t *params, struct change_filter *filter,
                                  GError **error);

/* The operation's result. It takes over `extras`, which may be NULL, and adds its members. */
json_t *comparison_reply(const struct api_request *request, const struct comparison *comparison,
                         const struct change_filter *filter, json_t *extras);
