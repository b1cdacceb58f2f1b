/* What `ptxtrack measure` found by timing two builds in turn, and what that proves. It is kept in
 * the later build's profile. */
#pragma once
#include "lib/profile/profile.h"

/* The slowdown that fails where the policy names none. */
#define MEASURED_THRESHOLD 0.05

/* Two times, and the interval in which the ratio of the later to the earlier lies. */
struct time_ratio {
    double before_ns, after_ns;
    double low, high;
};

/* One kernel in both builds. Its texts and launches belong to the profile. */
struct timing {
    const struct measurement *measurement;
    const char *before_symbol, *after_symbol;
    struct timed_code before_code, after_code;
    struct time_ratio time;            /* of one launch */
    int64_t paired_count;              /* launches compared in each run */
    int64_t before_count, after_count; /* launches in a run */
    bool shapes_differ;
    bool is_paired_by_place;        /* only its place in the run says that it is the same kernel */
    struct kernel_runs before_runs; /* only its launches and share are set */
};

/* The kernels that only one of the commands launched. */
struct unpaired {
    double total_ns;
    const char *description; /* "init (5.0 us), sum (1.2 ms)", or NULL; it belongs to the profile */
};

struct measurement {
    int runs;                  /* of each build */
    struct time_ratio total;   /* of all kernels in a run */
    struct time_ratio control; /* of those whose code is the same; all 0 if there is none */
    bool control_shapes_differ;
    const char *missing; /* as in the profile that it came with */
    struct unpaired only_before, only_after;
    GArray *timings; /* struct timing */
};

struct measurement *measurement_new(void);
void measurement_free(struct measurement *measurement);
/* Takes over a measurement that is complete. */
void profile_add_measurement(struct profile *profile, struct measurement *measurement);
/* That in which the total grew most, or NULL. `profile` may be NULL. */
const struct measurement *profile_measurement(const struct profile *profile);
/* Of several timings of the observation's kernel, the worst. NULL if there is none. */
const struct timing *profile_timing(const struct profile *profile, const struct observation *seen);
/* The same by the fingerprints of two records. `profile` may be NULL, and need not be matched. */
const struct timing *profile_timing_between(const struct profile *profile,
                                            const struct record *before,
                                            const struct record *after);

/* Whether the kernels with the same code surely took another time. */
bool measurement_control_moved(const struct measurement *measurement);
/* "5.0 us", "1.25 ms" */
void duration_append(GString *out, double nanoseconds);
/* "+73% (+71% to +75%)" */
void time_ratio_append(GString *out, const struct time_ratio *time);

/* Whether it says more against the kernel than `other`, which may be NULL. */
bool timing_is_worse(const struct timing *timing, const struct timing *other);

/* Whether its code is known to be the same in both builds. */
bool timing_is_control(const struct timing *timing);

enum timing_outcome {
    TIMING_NO_SLOWER, /* surely not by more than the threshold */
    TIMING_SLOWER,
    TIMING_SLOWER_BUT_MINOR,  /* it adds too little to the total */
    TIMING_SLOWER_BUT_OFFSET, /* it may do other work now, and the total did not surely grow */
    TIMING_CONFOUNDED,        /* slower, but a noisy GPU or another workload could explain it */
    TIMING_MINOR,             /* undecided, and it could add little at worst */
    TIMING_UNDECIDED,
};

/* `threshold` is a fraction. */
enum timing_outcome timing_outcome(const struct timing *timing, double threshold);
