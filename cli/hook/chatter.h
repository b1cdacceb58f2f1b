/* The lines that ptxas and nvlink print only when asked to report. */
#pragma once
#include "lib/base/span.h"

enum chatter {
    CHATTER_NONE,
    CHATTER_PTXAS,
    CHATTER_NVLINK,
};

enum chatter chatter_classify(const char *line, size_t length);

/* The output of one run of ptxas or nvlink, with the diagnostics that came before it. */
struct tool_run {
    struct span text;
    enum chatter tool; /* CHATTER_NONE if no tool got as far as reporting */
};

/* Cuts one compiler command's messages into an array of struct tool_run that borrows from them. */
GArray *chatter_split(const GString *messages);
