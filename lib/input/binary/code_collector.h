/* Has cubins read and PTX assembled in parallel, and collects their records file by file. */
#pragma once
#include "lib/input/binary/read_options.h"
#include "lib/input/binary/unread.h"

/* Borrows `unread`, which gets the code that gives no records. */
struct code_collector *code_collector_new(const struct read_options *options,
                                          struct unread_list *unread);
void code_collector_free(struct code_collector *collector);

struct code_task {
    struct code_file *file; /* gets the places of the records; its tasks must come in a row */
    struct code_entry entry;
    const char *path;
    const char *source;
    double position;
    const struct gpu *target;    /* for PTX; NULL for its own architecture */
    bool is_optional;            /* if it cannot be read, it is a gap and no error */
    const char *why_unassembled; /* for PTX of which only the kernels are to be listed */
};

/* Reads the entry's bytes before it returns. After a failure, further tasks are ignored. */
void code_collector_add(struct code_collector *collector, const struct code_task *task);
/* Waits for all tasks, and returns the records so far or the first failure. */
struct facts *code_collector_wait(struct code_collector *collector, GError **error);
/* Gives up the records. Fails if one of the targets needed a ptxas, and runs none of them. */
struct facts *code_collector_finish(struct code_collector *collector, const struct facts *printed,
                                    GError **error);
