/* The kinds of compiler diagnostic that are known, and what to do about each. */
#pragma once
#include "lib/kernel/record.h"

struct diagnostic_kind {
    const char *id;          /* "shared-memory-overflow", "C7510" */
    const char *explanation; /* what it means and what to try */
    bool loses_performance;
};

/* NULL for a message of no known kind. */
const struct diagnostic_kind *diagnostic_classify(const char *message);

/* Reads the bytes in the warning that -warn-spills gives. False for any other message. */
bool diagnostic_read_spills(const char *message, int32_t *stores, int32_t *loads);

/* What a waiver calls it: "C7510", or "warning" for one of no known kind. Static. */
const char *diagnostic_kind_id(const struct record *diagnostic);
