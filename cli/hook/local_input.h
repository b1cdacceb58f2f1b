/* Reading as the command does it: on every core, with this machine's ptxas, showing progress. */
#pragma once
#include "cli/progress.h"
#include "lib/input/input.h"

struct local_input {
    struct input *input;
    struct read_options options; /* a visitor may be set before the first file is added */
    struct progress progress;
};

/* Borrows its arguments. `targets` is ended by NULL, or is NULL. */
struct local_input *local_input_new(struct facts *facts, const struct gpu *const *targets);
void local_input_free(struct local_input *local);
typedef struct local_input local_input_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(local_input_t, local_input_free)
