/* What the judge is asked, and what it answers. */
#pragma once
#include "lib/kernel/packed_code.h"
#include "lib/match/match.h"
#include "lib/verdict/assess.h"
#include "lib/verdict/finding.h"

/* What a reader may want besides the verdict, which does not depend on it. */
struct judge_wishes {
    bool unknown_code; /* list every kernel whose code was not seen in both builds */
    enum {
        SUMMARY_NEVER,
        SUMMARY_IF_LARGE,
        SUMMARY_ALWAYS,
    } summary;
};

struct judge_request {
    /* Named and without repeats. Records equal in both may be left out, unless they may break a
     * budget, some are ambiguous, they are copies of a kernel that came or went, or
     * judge_needs_all_records says so: the result is the same, but for notes on the policy.
     * `before` is NULL for a first build, of which only budgets, errors and launchability are
     * judged. */
    const struct facts *before;
    const struct facts *after;
    size_t before_kernel_count; /* counting those left out */
    size_t after_kernel_count;
    size_t after_code_count; /* how many of those have a fingerprint, if any were left out */
    bool omits_archs; /* the user left some out, so what the policy names may only be unseen */
    struct judge_wishes wishes;
    const struct policy *policy;
    const struct launch_overrides *overrides; /* or NULL */
    const char *today;                        /* "2031-01-31": for the expiry of waivers */
    /* Any may be NULL. The first gives launch shapes and shares of time; the others are the two
     * builds' own, and give the measured change. */
    const struct profile *profile;
    const struct profile *profile_before;
    const struct profile *profile_after;
    /* Or NULL: other builds' measurements, which count for any change between the versions that
     * they timed. */
    const struct profile *measured;
};

/* A kernel or device function that was changed, added or removed, or breaks a budget. */
struct change {
    struct match match;
    enum verdict severity; /* the worst of its findings */
    enum code_change code;
    bool is_lost;                   /* the later build lacks it, but may only not have shown it */
    double cost;                    /* orders changes of one severity; larger is worse */
    GArray *findings;               /* struct finding, worst first */
    const struct kernel_runs *runs; /* what the profile says of the kernel, or NULL */
    struct time_change time;        /* its `launches` is 0 where the change was not measured */
};

/* The later record, or the earlier where there is none. */
const struct record *change_subject(const struct change *change);

struct comparison {
    enum verdict verdict;
    GArray *changes;   /* struct change, in the order of changes_sort */
    GArray *findings;  /* struct finding: those about the build as a whole, worst first */
    GPtrArray *notes;  /* sentences that do not bear on the verdict */
    GPtrArray *causes; /* sentences on compile flags that changed, and for how many kernels */
    size_t unchanged_count;
    /* Of the kernels that both builds have. */
    size_t same_code_count, changed_code_count, unknown_code_count;
    size_t measured_count;
    struct release_summary *summary; /* NULL unless it was wished for */
    GPtrArray *added_archs;          /* each in order of number */
    GPtrArray *dropped_archs;
    struct assessor *assessor;
    GPtrArray *stand_ins; /* records that its changes point to, and that no build has */
};

/* `archs` may be NULL. */
bool archs_contain(const GPtrArray *archs, const char *arch);

bool match_both_spill(const struct match *match);
