#include "lib/input/profile/own_file.h"

#include "lib/base/error.h"
#include "lib/base/hash.h"
#include "lib/input/profile/profile_file.h"
#include "lib/profile/measurement.h"

#include <math.h>

/* Fingerprints and measurements are members that an earlier release passes over. */
#define FORMAT_VERSION 1
#define BLOCK_SIZE_MAX 1024

#define COLUMNS                                                                                    \
    "grid_blocks", "block_size", "dynamic_smem", "launches", "total_ns", "registers",              \
        "static_smem", "total_smem"

int64_t json_count_of(const json_t *value, double most, int64_t otherwise)
{
    double number = json_is_number(value) ? json_number_value(value) : -1;
    return number >= 0 && number <= most ? llround(number) : otherwise;
}

int32_t json_figure_of(const json_t *value)
{
    return !value || json_is_null(value) ? UNKNOWN : (int32_t)json_count_of(value, INT32_MAX, -1);
}

static int64_t count_in(const json_t *object, const char *key, double most)
{
    return json_count_of(json_object_get(object, key), most, 0);
}

static uint64_t read_fingerprint(const json_t *object)
{
    return g_ascii_strtoull(json_get_text_or(object, "fingerprint", ""), NULL, 16);
}

static struct launch read_launch(const json_t *row)
{
    return (struct launch){.grid_blocks =
                               json_count_of(json_array_get(row, 0), EXACT_NUMBER_MAX, 0),
                           .block_size = json_figure_of(json_array_get(row, 1)),
                           .dynamic_smem = json_figure_of(json_array_get(row, 2)),
                           .count = json_count_of(json_array_get(row, 3), EXACT_NUMBER_MAX, 0),
                           .total_ns = json_count_of(json_array_get(row, 4), EXACT_NUMBER_MAX, -1)};
}

static bool read_kernel(struct profile *profile, const json_t *kernel, GError **error)
{
    const json_t *shapes = json_object_get(kernel, "shapes");
    for (size_t i = 0; i < json_array_size(shapes); i++) {
        const json_t *row = json_array_get(shapes, i);
        struct observation seen = {.name = json_get_text(kernel, "name"),
                                   .launch = read_launch(row),
                                   .registers = json_figure_of(json_array_get(row, 5)),
                                   .static_smem = json_figure_of(json_array_get(row, 6)),
                                   .total_smem = json_figure_of(json_array_get(row, 7)),
                                   .fingerprint = read_fingerprint(kernel)};
        if (!profile_add(profile, &seen, error))
            return false;
    }
    return true;
}

static bool read_ratio(const json_t *object, struct time_ratio *time)
{
    return json_unpack((json_t *)object, "{sF sF sF sF}", "before_ns", &time->before_ns, "after_ns",
                       &time->after_ns, "low", &time->low, "high", &time->high) == 0 &&
           MIN(time->before_ns, time->after_ns) >= 1 && time->low > 0 && time->low <= time->high &&
           MAX(MAX(time->before_ns, time->after_ns), time->high) <= EXACT_NUMBER_MAX;
}

static struct timed_code read_code(const json_t *side)
{
    return (struct timed_code){(int)count_in(side, "arch", INT32_MAX),
                               json_figure_of(json_object_get(side, "registers")),
                               read_fingerprint(side)};
}

static bool read_earlier_launches(struct profile *profile, const json_t *shapes,
                                  struct kernel_runs *runs)
{
    runs->launch_count = json_array_size(shapes);
    struct launch *launches = g_new(struct launch, runs->launch_count);
    g_ptr_array_add(profile->owned, launches);
    runs->launches = launches;
    for (size_t i = 0; i < runs->launch_count; i++) {
        launches[i] = read_launch(json_array_get(shapes, i));
        if (launches[i].block_size < 1 || launches[i].block_size > BLOCK_SIZE_MAX ||
            launches[i].dynamic_smem < 0 || launches[i].total_ns < 0)
            return false;
    }
    return runs->launch_count > 0;
}

static bool read_timing(struct profile *profile, const json_t *object, struct timing *timing)
{
    const json_t *before = json_object_get(object, "before"),
                 *after = json_object_get(object, "after");
    *timing = (struct timing){.before_symbol = profile_text(profile, json_get_text(before, "name")),
                              .after_symbol = profile_text(profile, json_get_text(after, "name")),
                              .before_code = read_code(before),
                              .after_code = read_code(after),
                              .paired_count = count_in(object, "paired", EXACT_NUMBER_MAX),
                              .before_count = count_in(before, "launches", EXACT_NUMBER_MAX),
                              .after_count = count_in(after, "launches", EXACT_NUMBER_MAX),
                              .shapes_differ = json_get_bool(object, "shapes_differ"),
                              .is_paired_by_place = json_get_bool(object, "by_place")};
    return timing->before_symbol && timing->after_symbol && timing->paired_count &&
           read_ratio(json_object_get(object, "time"), &timing->time) &&
           read_earlier_launches(profile, json_object_get(before, "shapes"), &timing->before_runs);
}

static struct unpaired read_unpaired(struct profile *profile, const json_t *object)
{
    return (struct unpaired){(double)count_in(object, "total_ns", EXACT_NUMBER_MAX),
                             profile_text(profile, json_get_text(object, "description"))};
}

static bool read_measurement(struct profile *profile, const json_t *object, GError **error)
{
    struct measurement *measurement = measurement_new();
    measurement->runs = (int)count_in(object, "runs", INT32_MAX);
    measurement->control_shapes_differ = json_get_bool(object, "control_shapes_differ");
    measurement->missing = profile_text(profile, json_get_text(object, "missing"));
    measurement->only_before = read_unpaired(profile, json_object_get(object, "only_before"));
    measurement->only_after = read_unpaired(profile, json_object_get(object, "only_after"));
    const json_t *control = json_object_get(object, "control"),
                 *timings = json_object_get(object, "timings");
    bool is_sound = read_ratio(json_object_get(object, "total"), &measurement->total) &&
                    (json_is_null(control) || read_ratio(control, &measurement->control));
    for (size_t i = 0; is_sound && i < json_array_size(timings); i++) {
        struct timing timing;
        is_sound = read_timing(profile, json_array_get(timings, i), &timing);
        g_array_append_val(measurement->timings, timing);
    }
    if (is_sound)
        profile_add_measurement(profile, measurement);
    else
        measurement_free(measurement);
    return is_sound || fail(error, ERROR_INVALID,
                            "the profile is damaged: its measurement lacks a figure, or has an "
                            "impossible one");
}

bool own_file_read_entry(struct profile *profile, const json_t *entry, GError **error)
{
    return json_object_get(entry, "timings") ? read_measurement(profile, entry, error)
                                             : read_kernel(profile, entry, error);
}

bool own_file_read_outline(struct profile *profile, const json_t *outline, GError **error)
{
    if (count_in(outline, OWN_FILE_MARKER, INT32_MAX) > FORMAT_VERSION)
        return fail(error, ERROR_INVALID, "the profile is from a newer ptxtrack: upgrade this one");
    profile_add_tool(profile, json_get_text_or(outline, "tool", "ptxtrack"));
    profile_add_gpu(profile, json_get_text(outline, "gpu"), (int)count_in(outline, "arch", 9999),
                    (int)count_in(outline, "sm_count", INT32_MAX));
    profile_add_missing(profile, json_get_text(outline, "missing"));
    return true;
}

static json_t *figure_json(int32_t figure)
{
    return figure == UNKNOWN ? json_null() : json_integer(figure);
}

static json_t *kernel_entry(const char *name, uint64_t fingerprint)
{
    json_t *entry = json_pack("{so}", "name", json_text(name));
    if (fingerprint)
        json_put(entry, "fingerprint", json_sprintf("%016" G_GINT64_MODIFIER "x", fingerprint));
    return entry;
}

static json_t *launch_row(const struct launch *launch)
{
    return json_pack("[IioII]", (json_int_t)launch->grid_blocks, launch->block_size,
                     figure_json(launch->dynamic_smem), (json_int_t)launch->count,
                     (json_int_t)launch->total_ns);
}

static json_t *kernels_json(const struct profile *profile)
{
    json_t *kernels = json_array();
    g_autoptr(GHashTable) shapes_by_kernel = hash_table_of_text(g_free, NULL);
    for (guint i = 0; i < profile->observations->len; i++) {
        const struct observation *seen = profile->observations->pdata[i];
        /* Equal names share an address. */
        g_autofree char *key =
            g_strdup_printf("%p %" G_GINT64_MODIFIER "x", (void *)seen->name, seen->fingerprint);
        json_t *shapes = g_hash_table_lookup(shapes_by_kernel, key);
        if (!shapes) {
            g_hash_table_insert(shapes_by_kernel, g_steal_pointer(&key), shapes = json_array());
            json_t *entry = kernel_entry(seen->name, seen->fingerprint);
            json_put(entry, "shapes", shapes);
            json_array_append_new(kernels, entry);
        }
        json_t *row = launch_row(&seen->launch);
        json_array_append_new(row, figure_json(seen->registers));
        json_array_append_new(row, figure_json(seen->static_smem));
        json_array_append_new(row, figure_json(seen->total_smem));
        json_array_append_new(shapes, row);
    }
    return kernels;
}

static json_t *ratio_json(const struct time_ratio *time)
{
    return time->before_ns > 0
               ? json_pack("{sf sf sf sf}", "before_ns", time->before_ns, "after_ns",
                           time->after_ns, "low", time->low, "high", time->high)
               : json_null();
}

static json_t *side_json(const char *symbol, const struct timed_code *code, int64_t count)
{
    json_t *side = kernel_entry(symbol, code->fingerprint);
    json_put_int(side, "arch", code->arch);
    json_put(side, "registers", figure_json(code->registers));
    json_put_int(side, "launches", count);
    return side;
}

static json_t *timing_json(const struct timing *timing)
{
    json_t *before = side_json(timing->before_symbol, &timing->before_code, timing->before_count),
           *shapes = json_array();
    for (size_t i = 0; i < timing->before_runs.launch_count; i++)
        json_array_append_new(shapes, launch_row(&timing->before_runs.launches[i]));
    json_put(before, "shapes", shapes);
    return json_pack("{so so so sI sb sb}", "before", before, "after",
                     side_json(timing->after_symbol, &timing->after_code, timing->after_count),
                     "time", ratio_json(&timing->time), "paired", (json_int_t)timing->paired_count,
                     "shapes_differ", timing->shapes_differ, "by_place",
                     timing->is_paired_by_place);
}

static json_t *unpaired_json(const struct unpaired *unpaired)
{
    return json_pack("{sf so}", "total_ns", unpaired->total_ns, "description",
                     json_text(unpaired->description));
}

static json_t *measurement_json(const struct measurement *measurement)
{
    json_t *timings = json_array();
    for (guint i = 0; i < measurement->timings->len; i++)
        json_array_append_new(timings,
                              timing_json(&g_array_index(measurement->timings, struct timing, i)));
    return json_pack("{si so so so sb so so so}", "runs", measurement->runs, "missing",
                     json_text(measurement->missing), "total", ratio_json(&measurement->total),
                     "control", ratio_json(&measurement->control), "control_shapes_differ",
                     measurement->control_shapes_differ, "only_before",
                     unpaired_json(&measurement->only_before), "only_after",
                     unpaired_json(&measurement->only_after), "timings", timings);
}

char *profile_format(const struct profile *profile)
{
    g_autoptr(json_t) document = json_pack(
        "{s:i, s:o, s:o, s:i, s:i, s:[ssssssss], s:o}", OWN_FILE_MARKER, FORMAT_VERSION, "tool",
        json_text(profile->tool), "gpu", json_text(profile->gpu), "arch", profile->arch, "sm_count",
        profile->sm_count, "columns", COLUMNS, "kernels", kernels_json(profile));
    if (profile->missing)
        json_put_text(document, "missing", profile->missing);
    if (profile->measurements->len)
        json_put(document, "measurements", json_array());
    for (guint i = 0; i < profile->measurements->len; i++)
        json_array_append_new(json_object_get(document, "measurements"),
                              measurement_json(profile->measurements->pdata[i]));
    GString *text = g_string_new(NULL);
    json_append(text, document);
    return g_string_free(g_string_append_c(text, '\n'), false);
}
