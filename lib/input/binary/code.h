/* One cubin or PTX text: where it lies in a file, and how to get its bytes. */
#pragma once
#include "lib/base/span.h"

/* Large files are read part by part and never mapped, so that memory does not grow with them. */
struct file_part {
    int fd;
    uint64_t offset;
    uint64_t length;
};

/* Fails if the bytes do not lie within the part. */
bool file_part_read(struct file_part part, uint64_t offset, void *bytes, size_t length,
                    GError **error);

#define UTF8_BYTE_ORDER_MARK "\xef\xbb\xbf"

enum code_kind {
    CODE_CUBIN,
    CODE_PTX,
    CODE_LTO,     /* the input of link-time optimisation */
    CODE_FOREIGN, /* in no form that is known here */
};

enum code_compression {
    CODE_PLAIN,
    CODE_LZ4,
    CODE_ZSTD,
};

#define CODE_ARCH_BYTES 32

struct code_entry {
    enum code_kind kind;
    char arch[CODE_ARCH_BYTES]; /* "sm_90a" or "compute_80"; empty for a cubin on its own */
    struct file_part stored;
    enum code_compression compression;
    uint64_t expanded_bytes;
    bool relocatable;          /* by the section that it lies in */
    unsigned fatbin;           /* the entries of a fat binary hold one source's kernels */
    const char *source;        /* as the file names it: "k.cu" or a path; or NULL */
    const char *ptxas_options; /* those that PTX is to be assembled with, or NULL */
};

/* The stored bytes, unless they or their expansion exceed `max_bytes`. */
GBytes *code_load(const struct code_entry *entry, uint64_t max_bytes, GError **error);
/* Needs no file, so that another thread can do it later. PTX loses the NULs that pad it. */
GBytes *code_expand(const struct code_entry *entry, GBytes *stored, GError **error);

struct span span_of_bytes(GBytes *bytes);
