/* What of a record is stored in another form than it has in memory. For lib/store only. */
#pragma once
#include "lib/kernel/facts.h"

int32_t row_pack_flags(const struct record *record);
/* The record's metrics must be set. */
void row_unpack_flags(int64_t flags, struct record *record);

/* JSON objects, or NULL where there is nothing to store. Free them. */
char *row_encode_other_banks(const struct cmem *cmem);
char *row_encode_detail(const struct record_detail *detail);
void row_decode_other_banks(const char *text, struct cmem *cmem);
const struct record_detail *row_decode_detail(const char *text, struct facts *facts);

/* The stored metrics that the table `record` has, or else those of `figures`. */
struct metric_columns {
    int count;
    enum metric metrics[METRIC_STORED_COUNT];
    char *names; /* each after a comma */
    char *marks; /* as many parameters, each after a comma */
};

const struct metric_columns *row_metric_columns(bool of_record);
