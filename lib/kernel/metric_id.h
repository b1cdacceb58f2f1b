/* The figures that a record has or gives. metric.h has the table that describes them. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* A number that the input did not state. Not -1: spill counts can be negative. */
#define UNKNOWN INT32_MIN
/* A fraction is counted in parts of this. */
#define OCCUPANCY_FULL 10000

enum metric {
    /* A record holds these as a tool stated them. Their order is stored, so new ones go last. */
    METRIC_REGISTERS,
    METRIC_STACK_FRAME,
    METRIC_CUMULATIVE_STACK,
    METRIC_SPILL_STORES,
    METRIC_SPILL_LOADS,
    METRIC_LMEM,
    METRIC_SMEM,
    METRIC_BARRIERS,
    METRIC_MAX_THREADS,
    METRIC_CODE_SIZE,
    METRIC_REQUIRED_THREADS, /* this and the next: what a JIT cache says of the launch */
    METRIC_DYNAMIC_SMEM,
    METRIC_STORED_COUNT,
    /* These are derived from them. */
    METRIC_SPILLS = METRIC_STORED_COUNT,
    METRIC_LOCAL_MEMORY,
    METRIC_STATIC_SMEM,
    METRIC_CMEM,
    METRIC_OCCUPANCY, /* needs a GPU and a launch, so only an assessor can read it */
    METRIC_COUNT,
};

/* Facts files and fingerprints always have a place for the first metrics. They leave out a later
 * one that is unknown, so that adding a metric changes nothing that is stored. */
#define METRICS_WITH_A_PLACE (METRIC_CODE_SIZE + 1)
