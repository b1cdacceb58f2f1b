/* The table of metrics. Columns, sorting, budgets, thresholds, CSV and the dashboard's charts all
 * follow from it. */
#pragma once
#include "lib/kernel/record.h"

enum metric_scale {
    SCALE_COUNT,
    SCALE_BYTES,
    SCALE_FRACTION,
};

/* What a report makes of a change that breaks no rule. */
enum metric_change {
    CHANGE_UNTOLD,  /* other metrics tell it */
    CHANGE_MINOR,   /* it is told */
    CHANGE_NOTABLE, /* it is told, and can cost speed */
};

/* One figure of two records. Both are UNKNOWN if either is. */
struct figures {
    int32_t before;
    int32_t after;
};

struct metric_info {
    const char *id;    /* its JSON field, CSV heading and database column: "static_smem" */
    const char *label; /* for people: "Static shared memory" */
    const char *unit;  /* follows a number in a sentence: "bytes of smem" */
    enum metric_scale scale;
    bool lower_is_worse;
    int32_t (*read)(const struct record *record); /* for a derived metric */
    /* Where two records state it in ways that must first be made comparable. */
    struct figures (*compare)(const struct record *before, const struct record *after);
    enum metric_change change;
    bool changes_often; /* the database keeps it in `record`, and the others in `figures` */

    /* The rest is for headline metrics: those that tables show and sort by, and a policy bounds. */
    int rank;              /* its place among them, from 1; 0 for any other metric */
    const char *key;       /* as in `--sort smem` and `threshold.smem` */
    const char *heading;   /* in a terminal's table */
    int drop_order;        /* as in struct column */
    const char *limit_key; /* its budget, and its ceiling in a waiver: "max_smem" */
    int32_t (*read_limited)(const struct record *record); /* where that bounds another number */
    bool has_threshold;                                   /* `threshold.KEY` judges its worsening */
    int32_t threshold; /* by default; UNKNOWN leaves the rule off */
    bool per_thread;
    bool has_total; /* its sum over a build means something */
};

const struct metric_info *metric_info(enum metric metric);

/* The headline metrics in order of rank, ended by METRIC_COUNT. */
const enum metric *metric_headlines(void);
/* The headline metric with this key, or METRIC_COUNT. */
enum metric metric_find(const char *key);

/* UNKNOWN if the record does not tell. */
int32_t metric_read(const struct record *record, enum metric metric);
/* The number that the metric's budget or ceiling bounds. */
int32_t metric_read_limited(const struct record *record, enum metric metric);

struct figures metric_figures(int32_t before, int32_t after);

bool metric_is_within(enum metric metric, int32_t value, int32_t limit);
/* Appends a value as a policy file spells it: "64", "43.75%". */
void metric_append(GString *out, enum metric metric, int32_t value);
