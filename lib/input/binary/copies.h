/* A build holds a kernel several times: in its object, in the libraries made of that, in a wheel,
 * and perhaps in a log. This counts it once. */
#pragma once
#include "lib/kernel/facts.h"
#include "lib/kernel/link_file.h"

/* In order of how near the file is to the compiler. */
enum file_role {
    ROLE_OBJECT,
    ROLE_ARCHIVED_OBJECT,
    ROLE_BARE_CODE, /* a cubin, fat binary or PTX file */
    ROLE_PROGRAM,   /* or shared library, or a device link's object */
};

struct code_file {
    char *label;
    enum file_role role;
    struct link_file link;
    GByteArray *relocatable_kernels; /* for each of its kernels, whether that is */
    char *library;       /* "libdemo.so", if it is or lies in a library that was not named */
    bool has_own_source; /* one of its sources is in the project */
    bool needs_source;   /* its kernels count only if they name one */
    bool left_out;       /* it is no part of the build, so nothing of it counts */
    const char *compile; /* a JIT cache's hash for it, or NULL */
    uint64_t compile_id; /* as its container's */
    const char *toolkit; /* that of its first cubin, or NULL */
    size_t first[RECORD_KIND_COUNT], end[RECORD_KIND_COUNT]; /* its records among all found */
};

/* Adds to `facts` those `found` records that are no copies of each other or of its own, and notes
 * what is provisional or left out. A linked kernel's figures replace those from before the link.
 * Sorts `files`, an array of pointers. `found` must live as long as `facts`. */
void copies_merge(struct facts *facts, struct facts *found, GPtrArray *files);

/* The toolkit that built the project, of `files` that were merged; or NULL. */
const char *copies_toolkit(const GPtrArray *files);

/* Completes what ptxas printed of a kernel with what its cubin says. */
void copies_complete(struct record *printed, const struct record *read);

/* Either may be NULL. Prebuilt code is seldom newer than the toolkit that links it. */
const char *toolkit_newer(const char *left, const char *right);
