#include "lib/input/profile/profile_file.h"

#include "lib/base/error.h"
#include "lib/input/profile/readers.h"
#include "lib/input/text/encoding.h"
#include "lib/input/unpack.h"

#define FILE_BYTES_MAX (INT64_C(32) << 30) /* once expanded */

struct reading {
    struct profile *profile;
    struct decoder *decoder;
    const struct profile_reader *reader; /* chosen by the first bytes */
    void *state;
};

static void start(struct reading *reading, const struct profile_reader *reader)
{
    reading->reader = reader;
    reading->state = reader->begin(reading->profile);
}

/* What a profiled program printed may precede a CSV, and may start with a bracket too. */
static bool starts_as_json(struct span text)
{
    bool is_list = span_take(&text, "[");
    while (is_list && !span_empty(text) && g_ascii_isspace(*text.at))
        text.at++;
    return span_starts(text, "{") && !span_find(text, "\"Kernel Name\",");
}

static bool feed_text(void *context, struct span text, GError **error)
{
    struct reading *reading = context;
    while (!reading->reader && !span_empty(text) && g_ascii_isspace(*text.at))
        text.at++;
    if (span_empty(text))
        return true;
    if (!reading->reader)
        start(reading, starts_as_json(text) ? &json_reader : &csv_reader);
    return reading->reader->feed(reading->state, text, error);
}

static bool begin_file(void *context, G_GNUC_UNUSED const char *path,
                       G_GNUC_UNUSED const char *place, struct span head, GError **error)
{
    struct reading *reading = context;
    if (span_starts(head, "NVIDIA Tegra Profiler Report"))
        return fail(error, ERROR_UNUSABLE,
                    "this is Nsight Systems' own report: run `nsys export --type sqlite FILE`");
    if (span_starts(head, "SQLite format 3"))
        start(reading, &sqlite_reader);
    else
        reading->decoder = decoder_new(feed_text, reading);
    return true;
}

static bool feed_file(void *context, struct span bytes, GError **error)
{
    struct reading *reading = context;
    if (!reading->decoder)
        return sqlite_reader.feed(reading->state, bytes, error);
    return span_empty(bytes) || decoder_feed(reading->decoder, bytes, error);
}

static void reading_clear(struct reading *reading)
{
    g_clear_pointer(&reading->decoder, decoder_free);
    if (reading->reader)
        reading->reader->free(reading->state);
    reading->reader = NULL;
}
typedef struct reading reading_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(reading_t, reading_clear)

static bool end_file(void *context, GError **error)
{
    struct reading *reading = context;
    bool done = !reading->reader || reading->reader->finish(reading->state, error);
    reading_clear(reading);
    return done;
}

static bool labelled(bool done, const char *label, GError **error)
{
    if (!done)
        g_prefix_error(error, "%s: ", label);
    return done;
}

bool profile_add_file(struct profile *profile, int fd, const char *label, GError **error)
{
    g_auto(reading_t) reading = {profile};
    const struct unpack_visitor visitor = {begin_file, feed_file, end_file, &reading};
    return labelled(unpack(fd, FILE_BYTES_MAX, &visitor, error), label, error);
}

bool profile_add_text(struct profile *profile, const char *text, const char *label, GError **error)
{
    g_auto(reading_t) reading = {profile};
    return labelled(feed_text(&reading, span_of(text), error) && end_file(&reading, error), label,
                    error);
}

static bool require_time(const struct profile *profile, const char *label, GError **error)
{
    if (profile->observations->len == 0)
        return fail(error, ERROR_UNUSABLE,
                    "%s: the profile holds no kernel launch. Check that the program ran on a GPU, "
                    "and that the profiler traced CUDA",
                    label);
    return profile->total_ns > 0 ||
           fail(error, ERROR_UNUSABLE,
                "%s: the profile holds no durations. For ncu, add --metrics gpu__time_duration.sum",
                label);
}

struct profile *profile_read(int fd, const char *label, GError **error)
{
    g_autoptr(profile_t) profile = profile_new();
    bool done = profile_add_file(profile, fd, label, error) && require_time(profile, label, error);
    return done ? g_steal_pointer(&profile) : NULL;
}

struct profile *profile_parse(const char *text, const char *label, GError **error)
{
    g_autoptr(profile_t) profile = profile_new();
    bool done =
        profile_add_text(profile, text, label, error) && require_time(profile, label, error);
    return done ? g_steal_pointer(&profile) : NULL;
}
