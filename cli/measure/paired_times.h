/* The launches of one kernel that all runs of both commands have in common. Launches differ in
 * their work, so each is compared only with the one in its place: the nth of its shape where both
 * commands use the same shapes, and else the nth of all. Where their number varies, each counts
 * as the mean of all. */
#pragma once
#include "cli/measure/side.h"
#include "lib/match/match.h"
#include "lib/profile/interval.h"

struct paired_times {
    struct run_times times[2]; /* old and new */
    int64_t count;             /* 0 if some run did not launch the kernel */
    double whole_ns[2];        /* all its launches, in the run where they took least */
    double own_part[2]; /* of that time: 1 unless other launches run at once; the most of any run */
    bool shapes_differ, counts_differ;
    bool counts_vary; /* even between runs of one command */
};

/* With every time 0, to add others to. */
struct paired_times paired_times_empty(int runs);
struct paired_times paired_times_of(const struct side sides[2], const struct match *pair, int runs);
void paired_times_add(struct paired_times *sum, const struct paired_times *part, int runs);
void paired_times_clear(struct paired_times *paired);
typedef struct paired_times paired_times_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(paired_times_t, paired_times_clear)
