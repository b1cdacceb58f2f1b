#include "lib/report/profile_json.h"

#include "lib/base/hash.h"
#include "lib/input/profile/profile_file.h"
#include "lib/profile/measurement.h"
#include "lib/report/build_json.h"

static json_t *share_json(const struct profile *profile, int64_t nanoseconds)
{
    return json_real((double)nanoseconds / (double)MAX(profile->total_ns, 1));
}

static json_t *measurement_json(const struct profile *profile)
{
    const struct measurement *measurement = profile_measurement(profile);
    if (!measurement || profile->builds_behind)
        return json_null();
    const struct time_ratio *total = &measurement->total;
    g_autoptr(GString) summary = g_string_new(NULL);
    g_string_printf(summary, "Measured%s%s, in %d runs of each: total GPU time ",
                    profile->gpu ? " on " : "", profile->gpu ? profile->gpu : "",
                    measurement->runs);
    duration_append(summary, total->before_ns);
    duration_append(g_string_append(summary, " -> "), total->after_ns);
    g_string_append(summary, ", ");
    time_ratio_append(summary, total);
    if (measurement->control.before_ns > 0)
        time_ratio_append(g_string_append(summary, "; kernels with the same code "),
                          &measurement->control);
    return json_pack("{si sf sf sf sf sf so}", "runs", measurement->runs, "before_ns",
                     total->before_ns, "after_ns", total->after_ns, "ratio",
                     total->after_ns / total->before_ns, "low", total->low, "high", total->high,
                     "summary", json_text(summary->str));
}

json_t *time_change_json(const struct time_change *time)
{
    json_t *object = json_pack("{sf sf sI sf}", "before_ns", time->before_ns, "after_ns",
                               time->after_ns, "launches", (json_int_t)time->launches, "ratio",
                               time->after_ns / time->before_ns);
    if (time->timing) {
        json_put(object, "low", json_real(time->low));
        json_put(object, "high", json_real(time->high));
        json_put_int(object, "before_launches", time->timing->before_count);
        json_put_int(object, "after_launches", time->timing->after_count);
        json_put_bool(object, "shapes_differ", time->timing->shapes_differ);
    }
    return object;
}

json_t *launches_json(const struct kernel_runs *runs)
{
    json_t *rows = json_array();
    for (size_t i = 0; runs && i < runs->launch_count; i++) {
        const struct launch *launch = &runs->launches[i];
        json_array_append_new(
            rows,
            json_pack("{sI si so sI sI sf}", "grid_blocks", (json_int_t)launch->grid_blocks,
                      "block_size", launch->block_size, "dynamic_smem",
                      launch->dynamic_smem == UNKNOWN ? json_null()
                                                      : json_integer(launch->dynamic_smem),
                      "count", (json_int_t)launch->count, "total_ns", (json_int_t)launch->total_ns,
                      "mean_ns", (double)launch->total_ns / (double)launch->count));
    }
    return rows;
}

json_t *profile_use_json(const struct profile *profile)
{
    if (!profile)
        return json_null();
    json_t *use = json_object();
    json_put_text(use, "commit", profile->commit);
    json_put(use, "time", profile->stored_at ? time_json(profile->stored_at) : json_null());
    json_put_int(use, "builds_behind", profile->builds_behind);
    json_put_text(use, "gpu", profile->gpu);
    json_put_text(use, "tool", profile->tool);
    json_put_int(use, "total_ns", profile->total_ns);
    json_put(use, "matched_share", share_json(profile, profile->matched_ns));
    json_put(use, "ambiguous_share", share_json(profile, profile->unsure_ns));
    json_put_text(use, "missing", profile->missing);
    json_put(use, "measurement", measurement_json(profile));
    return use;
}

static void add_launch(struct profile *profile, const char *name, struct launch launch)
{
    profile_add(profile, &(struct observation){name, launch, UNKNOWN, UNKNOWN, UNKNOWN}, NULL);
}

static void add_runs(struct profile *profile, GHashTable *added, const struct record *kernel,
                     const struct kernel_runs *runs)
{
    if (!runs || !kernel || !kernel->symbol || !g_hash_table_add(added, (char *)kernel->symbol))
        return;
    for (size_t i = 0; i < runs->launch_count; i++)
        add_launch(profile, kernel->symbol, runs->launches[i]);
}

json_t *profile_as_judged_json(const struct comparison *comparison, const struct facts *after)
{
    const struct profile *used = assessor_profile(comparison->assessor);
    if (!used)
        return json_null();
    g_autoptr(profile_t) renamed = profile_new();
    profile_add_tool(renamed, used->tool);
    profile_add_gpu(renamed, used->gpu, used->arch, used->sm_count);
    profile_add_missing(renamed, used->missing);
    g_autoptr(GHashTable) added = hash_table_of_text(NULL, NULL);
    for (size_t i = 0; i < comparison->changes->len; i++) {
        const struct change *change = &g_array_index(comparison->changes, struct change, i);
        add_runs(renamed, added, change->match.after, change->runs);
    }
    for (size_t i = 0; i < facts_count(after, RECORD_KERNEL); i++) {
        const struct record *kernel = facts_at(after, RECORD_KERNEL, i);
        add_runs(renamed, added, kernel, profile_find(used, kernel));
    }
    /* The time of other code keeps each kernel's share what it was. */
    add_launch(renamed, "(other code)",
               (struct launch){1, 0, 1, 1, MAX(used->total_ns - renamed->total_ns, 0)});
    g_autofree char *text = profile_format(renamed);
    return json_text(text);
}
