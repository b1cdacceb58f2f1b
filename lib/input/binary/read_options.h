/* How device code is to be read, and what the caller supplies for that. */
#pragma once
#include "lib/input/binary/code.h"
#include "lib/kernel/facts.h"
#include "lib/occupancy/gpu.h"

/* A cubin or PTX text. Nothing here outlives the call that it is passed to. */
struct code {
    enum code_kind kind;
    struct span bytes;
    const char *arch;          /* "sm_90a" or "compute_80" */
    const char *label;         /* for messages: "demo.whl: demo/libdemo.so" */
    const char *path;          /* of the file on disk that holds it; NULL for a stream */
    const char *source;        /* or NULL */
    const char *ptxas_options; /* or NULL. They come from the file, so pass on only known ones. */
    bool relocatable;
};

/* An assembler sets this in the header of its facts, if the PTX calls code of another module. */
#define HEADER_RELOCATABLE "relocatable"

typedef bool code_visitor(const struct code *code, void *data, GError **error);
/* The records of PTX compiled for `arch`; or if that is NULL, for the oldest that it can be. Fails
 * with ERROR_NOT_FOUND if there is no ptxas. */
typedef struct facts *code_assembler(const struct code *ptx, const char *arch, void *data,
                                     GError **error);

/* All zero suits an upload. */
struct read_options {
    bool is_local; /* the user's own files, which may be far larger */
    unsigned threads;
    const struct gpu *const *targets; /* ended by NULL, or NULL */
    code_assembler *assemble;         /* called on any thread */
    void *assembler;
    /* If set, it gets all code in place of its being read, in order and on the caller's thread. */
    code_visitor *visit;
    void *visitor;
    /* If set, it is called once before copies are merged, with every struct code_file and their
     * records. It may set a file's `left_out`, and label its records. */
    void (*select)(GPtrArray *files, struct facts *found, void *selector);
    void *selector;
    void (*report_progress)(const char *label, double fraction, void *progress);
    void *progress;
};
