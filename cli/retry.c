#include "cli/retry.h"

#include "cli/output.h"
#include "lib/base/system.h"

#define FIRST_PAUSE_SECONDS 0.25
#define LONGEST_PAUSE_SECONDS 10.0

bool retry_wait(struct retry *retry, const GError *failure, double patience_seconds,
                double asked_seconds)
{
    bool is_first = !retry->first_failure_microseconds;
    gint64 now = g_get_monotonic_time();
    if (is_first)
        *retry = (struct retry){now, FIRST_PAUSE_SECONDS};
    const char *setting = environment_get("PTXTRACK_RETRY_SECONDS");
    double left = (setting ? g_ascii_strtod(setting, NULL) : patience_seconds) -
                  (double)(now - retry->first_failure_microseconds) / G_USEC_PER_SEC;
    if (!(left > 0))
        return false;
    if (is_first)
        output_message("trying again for up to %g s: %s", left, failure->message);
    /* At random, so that jobs refused together do not come back together. */
    double pause = MAX(retry->pause_seconds, asked_seconds) * g_random_double_range(1, 1.5);
    g_usleep((gulong)(MIN(pause, left) * G_USEC_PER_SEC));
    retry->pause_seconds = MIN(retry->pause_seconds * 2, LONGEST_PAUSE_SECONDS);
    return true;
}
