/* Checks the parameters of a call, and reads those that several operations share. */
#pragma once
#include "lib/api/operation.h"
#include "lib/verdict/assess.h"

/* A new object with every value in its declared type; null members are left out. */
json_t *parameters_check(const struct operation *operation, const json_t *given, GError **error);

/* One value in its declared type. `name` is how the message calls it. */
json_t *parameter_convert(enum parameter_type type, const char *name, const json_t *value,
                          GError **error);

/* Whether a text would do as a PARAMETER_LABEL. */
bool parameter_check_label(const char *name, const char *text, GError **error);

/* Reads a date or an ISO 8601 time (UTC unless it says otherwise) as seconds since 1970. Leaves
 * `*seconds` alone if the parameter is not given. */
bool parameters_get_time(const json_t *params, const char *name, int64_t *seconds, GError **error);

/* The index of the parameter's value among `choices`, which blanks separate; 0 if not given. */
bool parameters_get_choice(const json_t *params, const char *name, const char *choices, int *index,
                           GError **error);

#define SECONDS_PER_DAY (24 * 60 * 60)

// clang-format off
#define LAUNCH_PARAMETERS \
    {"gpu", PARAMETER_LABEL, "Compute occupancy for this GPU, where it runs the kernel"}, \
    {"block_size", PARAMETER_NUMBER, "Threads per block"}, \
    {"dynamic_smem", PARAMETER_NUMBER, "Bytes of dynamic shared memory per block"}
// clang-format on

bool parameters_get_launch(const json_t *params, struct launch_overrides *overrides,
                           GError **error);
