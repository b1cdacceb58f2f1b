#include "lib/profile/measurement.h"

#include "lib/kernel/signature.h"

#include <math.h>

/* Kernels with the same code differ by this much from one program to the next on a quiet GPU. */
#define CONTROL_TOLERANCE 1.02
/* The part of the total GPU time that a kernel must add to matter on its own. */
#define ADDED_SHARE_MIN 0.005

struct measurement *measurement_new(void)
{
    struct measurement *measurement = g_new0(struct measurement, 1);
    measurement->timings = g_array_new(false, false, sizeof(struct timing));
    return measurement;
}

void measurement_free(struct measurement *measurement)
{
    g_array_unref(measurement->timings);
    g_free(measurement);
}

static char *timing_key(const char *symbol, uint64_t fingerprint)
{
    return g_strdup_printf("%" G_GINT64_MODIFIER "x %s", fingerprint, symbol);
}

/* Instantiations of a template may share their code, so the name counts too, but for what the
 * build's folder puts in it. */
static char *change_key(const char *symbol, uint64_t before, uint64_t after)
{
    struct span core = symbol_core(symbol);
    return g_strdup_printf("%" G_GINT64_MODIFIER "x>%" G_GINT64_MODIFIER "x %.*s", before, after,
                           (int)span_length(core), core.at);
}

/* Takes over `key`. */
static void file_timing(struct profile *profile, char *key, struct timing *timing)
{
    if (timing_is_worse(timing, g_hash_table_lookup(profile->timings, key)))
        g_hash_table_insert(profile->timings, key, timing);
    else
        g_free(key);
}

void profile_add_measurement(struct profile *profile, struct measurement *measurement)
{
    g_ptr_array_set_free_func(profile->measurements, (GDestroyNotify)measurement_free);
    g_ptr_array_add(profile->measurements, measurement);
    for (guint i = 0; i < measurement->timings->len; i++) {
        struct timing *timing = &g_array_index(measurement->timings, struct timing, i);
        timing->measurement = measurement;
        struct kernel_runs *earlier = &timing->before_runs;
        double earlier_ns = 0;
        for (size_t shape = 0; shape < earlier->launch_count; shape++)
            earlier_ns += (double)earlier->launches[shape].total_ns;
        earlier->time_share = MIN(earlier_ns / measurement->total.before_ns, 1);
        uint64_t before = timing->before_code.fingerprint, after = timing->after_code.fingerprint;
        file_timing(profile, timing_key(timing->after_symbol, after), timing);
        if (before && after)
            file_timing(profile, change_key(timing->after_symbol, before, after), timing);
    }
}

const struct measurement *profile_measurement(const struct profile *profile)
{
    const struct measurement *worst = NULL;
    for (guint i = 0; profile && i < profile->measurements->len; i++) {
        const struct measurement *each = profile->measurements->pdata[i];
        worst = !worst || each->total.low > worst->total.low ? each : worst;
    }
    return worst;
}

const struct timing *profile_timing(const struct profile *profile, const struct observation *seen)
{
    if (!profile_measurement(profile))
        return NULL;
    g_autofree char *key = timing_key(seen->name, seen->fingerprint);
    return g_hash_table_lookup(profile->timings, key);
}

const struct timing *profile_timing_between(const struct profile *profile,
                                            const struct record *before, const struct record *after)
{
    if (!profile_measurement(profile) || !after->symbol)
        return NULL;
    g_autofree char *key = change_key(after->symbol, timed_code_of(before).fingerprint,
                                      timed_code_of(after).fingerprint);
    return g_hash_table_lookup(profile->timings, key);
}

bool measurement_control_moved(const struct measurement *measurement)
{
    const struct time_ratio *control = &measurement->control;
    return control->before_ns > 0 &&
           (control->low > CONTROL_TOLERANCE || control->high < 1 / CONTROL_TOLERANCE);
}

void duration_append(GString *out, double nanoseconds)
{
    if (nanoseconds < 1e6)
        g_string_append_printf(out, "%.1f us", nanoseconds / 1e3);
    else
        g_string_append_printf(out, "%.2f ms", nanoseconds / 1e6);
}

static void append_percent(GString *out, double ratio)
{
    double percent = 100 * (ratio - 1);
    g_string_append_printf(out, "%+.*f%%", fabs(percent) < 9.95,
                           fabs(percent) < 0.05 ? 0 : percent);
}

void time_ratio_append(GString *out, const struct time_ratio *time)
{
    append_percent(out, time->after_ns / time->before_ns);
    g_string_append(out, " (");
    append_percent(out, time->low);
    g_string_append(out, " to ");
    append_percent(out, time->high);
    g_string_append_c(out, ')');
}

/* A sure slowdown comes first, and then the one that leaves most room for one. */
bool timing_is_worse(const struct timing *timing, const struct timing *other)
{
    if (!other)
        return true;
    bool is_slower = timing_outcome(timing, MEASURED_THRESHOLD) == TIMING_SLOWER,
         other_is_slower = timing_outcome(other, MEASURED_THRESHOLD) == TIMING_SLOWER;
    if (is_slower != other_is_slower)
        return is_slower;
    return is_slower ? timing->time.low > other->time.low : timing->time.high > other->time.high;
}

bool timing_is_control(const struct timing *timing)
{
    return timing->after_code.fingerprint &&
           timing->after_code.fingerprint == timing->before_code.fingerprint;
}

/* Many small kernels can slow a program together. Then each matters that adds its part. */
static bool would_matter(const struct timing *timing, double ratio, double limit)
{
    const struct measurement *measurement = timing->measurement;
    const struct time_ratio *total = &measurement->total;
    double added_ns = timing->time.before_ns * (ratio - 1) * (double)timing->after_count;
    double part_ns = (total->after_ns - total->before_ns) / measurement->timings->len;
    return added_ns >= ADDED_SHARE_MIN * total->before_ns ||
           (total->low > limit && added_ns >= part_ns / 2);
}

/* It may be another kernel altogether, or have taken over the work of some that are gone. */
static bool is_offset(const struct timing *timing, double limit)
{
    const struct measurement *measurement = timing->measurement;
    double added_ns = timing->time.after_ns * (double)timing->after_count -
                      timing->time.before_ns * (double)timing->before_count;
    double dropped_ns = measurement->only_before.total_ns - measurement->only_after.total_ns;
    return measurement->total.low <= limit &&
           (timing->is_paired_by_place || (dropped_ns > 0 && added_ns <= dropped_ns));
}

enum timing_outcome timing_outcome(const struct timing *timing, double threshold)
{
    const struct measurement *measurement = timing->measurement;
    const struct time_ratio *time = &timing->time;
    double limit = 1 + threshold;
    /* What moved the control may have moved this kernel as far, and either way. */
    bool is_control = timing_is_control(timing), moved = measurement_control_moved(measurement);
    double slower_from = limit * (moved ? MAX(measurement->control.high, 1) : 1);
    double no_slower_to = limit * (moved ? MIN(measurement->control.low, 1) : 1);
    bool has_other_work = timing->shapes_differ && measurement->control_shapes_differ;
    if (time->high <= no_slower_to && (is_control || !has_other_work))
        return TIMING_NO_SLOWER;
    if (time->low > limit && (is_control || has_other_work || time->low <= slower_from))
        return TIMING_CONFOUNDED;
    if (time->low > limit && is_offset(timing, limit))
        return TIMING_SLOWER_BUT_OFFSET;
    if (time->low > limit)
        return would_matter(timing, time->after_ns / time->before_ns, limit)
                   ? TIMING_SLOWER
                   : TIMING_SLOWER_BUT_MINOR;
    return would_matter(timing, time->high / no_slower_to * limit, limit) ? TIMING_UNDECIDED
                                                                          : TIMING_MINOR;
}
