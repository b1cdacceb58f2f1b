/* The readers behind profile_file.h. Each adds to a profile as its input arrives. */
#pragma once
#include "lib/base/span.h"
#include "lib/profile/profile.h"

struct profile_reader {
    void *(*begin)(struct profile *profile);
    span_sink *feed;
    bool (*finish)(void *state, GError **error);
    void (*free)(void *state);
};

extern const struct profile_reader csv_reader, json_reader, sqlite_reader;

#define PROFILE_KINDS                                                                              \
    "a file from `ptxtrack profile`, `ncu --csv`, PyTorch's export_chrome_trace or `nsys export "  \
    "--type sqlite`"
