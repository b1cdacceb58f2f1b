/* Pauses between attempts at a remote that failed. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* For an outage that would fail the job, as no spool takes the upload. */
#define RETRY_OUTAGE_SECONDS 20

/* Starts as {0}. */
struct retry {
    gint64 first_failure_microseconds;
    double pause_seconds;
};

/* Says what failed, if this is the first failure, and sleeps for longer each time and at least for
 * `asked_seconds`. False at once if failures have lasted `patience_seconds`, or as long as
 * PTXTRACK_RETRY_SECONDS says. */
bool retry_wait(struct retry *retry, const GError *failure, double patience_seconds,
                double asked_seconds);
