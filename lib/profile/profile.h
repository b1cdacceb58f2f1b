/* How kernels really ran on a GPU: their launch shapes, counts and time. */
#pragma once
#include "lib/kernel/record.h"

/* All launches of one kernel in one shape. */
struct launch {
    int32_t block_size;   /* threads */
    int32_t dynamic_smem; /* bytes; UNKNOWN if the tool did not say */
    int64_t grid_blocks;
    int64_t count;
    int64_t total_ns;
};

void launches_sort_by_cost(struct launch *launches, size_t count);

/* CUPTI reports no fewer. */
#define REPORTED_REGISTERS_MIN 16

/* Launches as a tool reported them. A figure that it left out is UNKNOWN. */
struct observation {
    const char *name; /* mangled, or demangled in the tool's own way */
    struct launch launch;
    int32_t registers;
    int32_t static_smem;
    int32_t total_smem;   /* static plus dynamic, from a tool that does not tell them apart */
    uint64_t fingerprint; /* of the code that ran; 0 if unknown */
};

/* What tells one version of a kernel from another. */
struct timed_code {
    int arch;
    int32_t registers;
    uint64_t fingerprint; /* 0 if unknown */
};

struct timed_code timed_code_of(const struct record *kernel);
/* By fingerprints where both have one, and else by registers. What is unknown fits. */
bool timed_code_fits(const struct timed_code *code, const struct record *kernel);

struct timing;

/* What a profile says of one kernel of a build. */
struct kernel_runs {
    const struct launch *launches; /* the costliest first; at least one */
    size_t launch_count;
    int64_t total_ns;
    double time_share; /* of the profile's GPU time, from 0 to 1 */
    /* The kernel, on each architecture, in the builds that agree with what the tool saw. */
    const struct timed_code *codes;
    size_t code_count;
    const struct timing *timing; /* against an earlier build, or NULL */
};

/* Whether they are launches of this version of the kernel. False for NULL. */
bool kernel_runs_are_of(const struct kernel_runs *runs, const struct record *kernel);

struct profile {
    const char *gpu;  /* "NVIDIA H100 80GB HBM3"; NULL if unknown or of several models */
    int arch;         /* 90; 0 if unknown or of several */
    int sm_count;     /* the fewest, if the GPUs differ; 0 if unknown */
    const char *tool; /* "ptxtrack", "ncu", "nsys", "pytorch", "csv" or "several" */
    int64_t total_ns;
    int64_t matched_ns;    /* the part that profile_match tied to kernels of the build */
    int64_t unsure_ns;     /* the part whose names fit several of them */
    int64_t other_code_ns; /* the part of the matched that is of another version of its kernel */
    bool has_timed_change; /* a measurement in it is of a changed kernel as the build has it */
    const char *missing;   /* why it lacks some of the program's GPU time, or NULL */
    /* Of a stored profile: its build's commit, when it was stored, and how many builds later the
     * one being judged is. NULL and 0 for a file. */
    const char *commit;
    int64_t stored_at;
    int builds_behind;

    /* For lib/profile and the readers. */
    GPtrArray *observations; /* in order of first mention */
    GHashTable *distinct;    /* the same, as a set */
    GHashTable *texts;
    size_t text_bytes;
    bool has_gpu;
    GHashTable *runs;        /* by kernel: see runs.h */
    GPtrArray *measurements; /* see measurement.h */
    GHashTable *timings;
    GPtrArray *owned;
};

struct profile *profile_new(void);
void profile_free(struct profile *profile);
typedef struct profile profile_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(profile_t, profile_free)

/* A copy that lives as long as the profile. NULL stays NULL. */
const char *profile_text(struct profile *profile, const char *text);
/* Adds launches to those of the same name and shape. Fails for figures that no launch can have,
 * and beyond the limit on distinct shapes. */
bool profile_add(struct profile *profile, const struct observation *observation, GError **error);
/* Reports a tool that measured some of them. */
void profile_add_tool(struct profile *profile, const char *tool);
/* Reports GPU time that the tool did not see. NULL reports none. */
void profile_add_missing(struct profile *profile, const char *reason);
/* Reports a GPU that ran some of them. NULL and 0 mean unknown. */
void profile_add_gpu(struct profile *profile, const char *name, int arch, int sm_count);

/* Ties the profile's names to `kernels`, which are all the named kernel records of a build. Where
 * the profile may be from before a change, `earlier` holds the records that the change replaced;
 * else it is NULL. Call it once. A stored profile is matched already. Fails as
 * kernel_names_assign does. */
bool profile_match(struct profile *profile, const GPtrArray *kernels, const GPtrArray *earlier,
                   GError **error);

/* The runs of this kernel, for a record of any architecture. NULL if `profile` is NULL or holds
 * none. For a pair of records, try the later and then the earlier. */
const struct kernel_runs *profile_find(const struct profile *profile, const struct record *kernel);

/* Whether launches could be this kernel's or another's. profile_find then gives NULL, yet the
 * kernel's share is unknown rather than zero, so nothing may be softened by it. */
bool profile_is_unsure(const struct profile *profile, const struct record *kernel);

/* A kernel of a later build, and which it was in the build that the profile is tied to. */
struct succession {
    const struct record *before; /* NULL for a new kernel */
    const struct record *after;
    bool doubtful;
};

/* Ties the profile to the later build, given every kernel of it that changed. */
void profile_follow(struct profile *profile, const struct succession *successions, size_t count);

/* The time of the shapes that both sides launched, each weighted by its count in the later. */
struct time_change {
    double before_ns, after_ns; /* per launch */
    int64_t launches;           /* the fewer of the two sides' counts, for judging noise */
    /* Only from `ptxtrack measure`: the interval of the ratio, and all else that it found. */
    double low, high;
    const struct timing *timing;
};

/* Whether the times of two profiles compare: both name the same GPU model and the same tool. */
bool profiles_compare(const struct profile *before, const struct profile *after);
/* False if either is NULL, or they share no shape. */
bool kernel_runs_time_change(const struct kernel_runs *before, const struct kernel_runs *after,
                             struct time_change *change);
