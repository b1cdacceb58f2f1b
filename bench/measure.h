/* Timing, child processes and the table of results. Any failure ends the benchmark. */
#pragma once
#include "lib/base/json.h"

struct bench {
    char *folder;   /* for scratch files */
    char *ptxtrack; /* the programs' paths */
    char *ptxtrackd;
    char *source_root;
    int builds;
    int records; /* in each build of the history */
    int large_records;
    bool with_rows; /* measure the baseline of a row per record too */
    int rounds;
};

/* A path in the scratch folder. It is never freed. */
const char *bench_path(const struct bench *bench, const char *format, ...) G_GNUC_PRINTF(2, 3);

double now_ms(void);

struct run_cost {
    double ms;
    double peak_mb;
};

/* Runs a program to its end, reading and dropping its output. It must exit with 0 or 1. */
struct run_cost run_program(const char *const *arguments);
#define RUN(...) run_program((const char *const[]){__VA_ARGS__, NULL})

#define SAMPLES_MAX 20000

struct samples {
    double values[SAMPLES_MAX];
    int count;
};

void samples_add(struct samples *samples, double value);
double samples_quantile(struct samples *samples, double quantile);
double samples_median(struct samples *samples);

/* One line of the table. A `goal` of 0 is none; otherwise figure / baseline must not exceed it. */
void report_ratio(const char *work, double figure, const char *baseline_name, double baseline,
                  const char *unit, double goal);
void report_value(const char *work, double figure, const char *unit, double goal);
void report_heading(const char *format, ...) G_GNUC_PRINTF(1, 2);
