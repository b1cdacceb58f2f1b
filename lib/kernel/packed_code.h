/* A code summary in few bytes, as a record, a facts file and the database hold it.
 *
 * The fingerprint in eight bytes, then variable-length numbers: the compile flags, the register
 * limit, how many counts are known, and for each seven of those a mask of the ones that are not 0,
 * followed by them. */
#pragma once
#include "lib/kernel/facts.h"

struct code_summary;

/* Each result lives as long as `facts`. */
const struct packed_code *code_pack(struct facts *facts, const struct code_summary *summary);
/* NULL if the bytes are no packed summary. */
const struct packed_code *code_from_bytes(struct facts *facts, const void *bytes, size_t length);

/* For NULL, false and a summary in which everything is unknown. */
bool code_unpack(const struct packed_code *code, struct code_summary *summary);
uint64_t code_fingerprint(const struct packed_code *code);
/* Whether the fingerprint covers all that the function runs. False for NULL. */
bool code_is_whole(const struct packed_code *code);

#define CODE_PATCH_BYTES_MAX UINT8_MAX

/* Writes `code` as its difference from `base`: the fingerprint, then masks and steps for the counts
 * that differ. Returns the length, or 0 if the two were compiled in different ways. */
size_t code_make_patch(const void *base, size_t base_length, const struct packed_code *code,
                       uint8_t patch[CODE_PATCH_BYTES_MAX]);
/* NULL if the bytes are damaged. */
const struct packed_code *code_from_patch(struct facts *facts, const void *base, size_t base_length,
                                          const void *patch, size_t patch_length);

enum code_change {
    CODE_UNKNOWN, /* the code of one or both was not seen */
    CODE_SAME,
    CODE_CHANGED,
};

/* Either record may be NULL: the code of a kernel that came or went has changed. */
enum code_change code_change_between(const struct record *before, const struct record *after);
/* How many kernels have a fingerprint that covers all their code. */
size_t facts_count_with_code(const struct facts *facts);
/* "unknown", "same" or "changed". */
const char *code_change_name(enum code_change change);
