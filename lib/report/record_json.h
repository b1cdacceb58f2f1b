/* Records as JSON. */
#pragma once
#include "lib/kernel/facts.h"

enum unknown_style {
    UNKNOWN_OMITTED, /* `parse`: a number is present only if the input states it */
    UNKNOWN_AS_NULL,
};

/* A record of any kind, with its names where it has them. */
json_t *record_json(const struct record *record, enum unknown_style style);
/* Only the numbers of a kernel, and `ambiguous` and `carried` where true. */
void record_json_put_usage(json_t *object, const struct record *record, enum unknown_style style);
/* `configuration` and `assembled_from`, where the record has them. */
void record_json_put_labels(json_t *object, const struct record *record);
/* An array of all records of one kind. */
json_t *records_json(const struct facts *facts, enum record_kind kind, enum unknown_style style);
/* A number, or null for UNKNOWN. */
json_t *number_json(int32_t number);

/* Only what a table of kernels shows. */
json_t *record_json_brief(const struct record *kernel);
