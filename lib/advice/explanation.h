/* Which source lines of a kernel spill, keep arrays in local memory, and need the most registers.
 */
#pragma once
#include "lib/advice/census_change.h"
#include "lib/input/binary/line_uses.h"

enum line_list {
    LINES_SPILLS,
    LINES_SHARED_SPILLS,
    LINES_ARRAYS, /* also spills, where the cubin does not mark those */
    LINE_LIST_COUNT,
};

struct explained_line {
    struct line_use use;
    int32_t earlier_bytes; /* stores and loads in the build compared with, or UNKNOWN */
};

struct peak {
    int32_t registers; /* UNKNOWN if nvdisasm has not told */
    struct inline_chain chain;
};

/* Borrows from the record and the cubin. */
struct explanation {
    const struct record *record;
    const struct record *before; /* or NULL */
    const struct lined_cubin *cubin;
    const struct cubin_function *function;
    struct source_line own;         /* its file is NULL if the cubin has no lines for it */
    GArray *lists[LINE_LIST_COUNT]; /* struct explained_line, worst first */
    struct peak peak;
    struct census *census;        /* NULL if the architecture is unknown */
    struct census_change *change; /* NULL unless the earlier code is there, and differs */
    char *disassembly; /* or its diff, if there is a change; NULL if it was not asked for */
};

/* NULL if the cubin has no function with that symbol. */
struct explanation *explanation_new(const struct record *record, const struct lined_cubin *cubin,
                                    const char *symbol);
void explanation_free(struct explanation *explanation);

/* Says of each line how much it had before, and puts what is new or has grown first. `earlier`
 * explains `before`; without it, only what `before` had none of can be called new. It has to
 * outlive `explanation`. */
void explanation_compare(struct explanation *explanation, const struct record *before,
                         const struct explanation *earlier);

bool explanation_has_same_code(const struct explanation *explanation);

/* Takes the output of `nvdisasm -lrm count` for that function. */
void explanation_read_peak(struct explanation *explanation, struct span listing);
