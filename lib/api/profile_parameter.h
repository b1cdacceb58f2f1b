/* The "profile" parameter of the operations that take one. */
#pragma once
#include "lib/api/api.h"
#include "lib/profile/profile.h"
#include "lib/store/builds.h"

// clang-format off
#define PROFILE_PARAMETER {"profile", PARAMETER_TEXT, "The text of a profile: from `ptxtrack profile`, ncu --csv or PyTorch"}
// clang-format on

/* Reads it and ties it to `facts`, whose records are named. `*profile` is NULL if none is given. */
bool profile_parameter_match(const json_t *params, const struct facts *facts,
                             struct profile **profile, GError **error);

/* For ingest: stores it, if one is given, and puts its ProfileUse in `result`. One that fits none
 * of the build's kernels is left out, with a note in the request's facts. */
bool profile_parameter_store(const struct api_request *request, const struct build *build,
                             json_t *result, GError **error);
