/* PyTorch's trace and ptxtrack's own file. A trace can be gigabytes, so the objects in its
 * outermost lists are cut out and parsed one at a time, and only the outline around them is kept.
 */
#include "lib/base/json.h"

#include "lib/base/error.h"
#include "lib/input/profile/own_file.h"
#include "lib/input/profile/readers.h"

#include <math.h>

#define PIECE_MB_MAX 32
#define DEVICES_MAX 64
#define LOAD_FLAGS (JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL)

struct scanner {
    struct profile *profile;
    GString *outline; /* with 0 in place of each list's objects */
    GString *element; /* the object being cut out */
    int depth;
    int element_depth; /* at which it began; 0 outside one */
    bool in_list;      /* the innermost open bracket outside any element is "[" */
    bool in_string, escaped;
    json_t *devices;       /* as the trace describes them */
    uint64_t devices_used; /* a bit for each id */
};

static int64_t volume_of(const json_t *dimensions, double most)
{
    double volume = json_array_size(dimensions) > 0 && json_array_size(dimensions) <= 3;
    for (size_t i = 0; i < json_array_size(dimensions); i++)
        volume *= (double)json_count_of(json_array_get(dimensions, i), most, 0);
    return volume <= most ? (int64_t)volume : 0;
}

static bool read_event(struct scanner *scanner, const json_t *event, GError **error)
{
    if (g_ascii_strcasecmp(json_get_text_or(event, "cat", ""), "kernel") != 0)
        return true;
    const json_t *arguments = json_object_get(event, "args");
    double nanoseconds = json_number_value(json_object_get(event, "dur")) * 1000;
    struct observation seen = {
        .name = json_get_text(event, "name"),
        .launch = {.block_size = (int32_t)volume_of(json_object_get(arguments, "block"), INT32_MAX),
                   .dynamic_smem = UNKNOWN,
                   .grid_blocks = volume_of(json_object_get(arguments, "grid"), EXACT_NUMBER_MAX),
                   .count = 1,
                   .total_ns = fabs(nanoseconds) < EXACT_NUMBER_MAX ? llround(nanoseconds) : -1},
        .registers = json_figure_of(json_object_get(arguments, "registers per thread")),
        .static_smem = UNKNOWN,
        .total_smem = json_figure_of(json_object_get(arguments, "shared memory")),
    };
    scanner->devices_used |=
        UINT64_C(1) << json_count_of(json_object_get(arguments, "device"), DEVICES_MAX - 1, 0);
    return profile_add(scanner->profile, &seen, error);
}

static bool read_element(struct scanner *scanner, GError **error)
{
    /* Most of a trace is about the CPU, and is not worth parsing. */
    struct span text = span_of_string(scanner->element);
    if (!span_find(text, "ernel\"") && !span_find(text, "\"shapes\"") &&
        !span_find(text, "\"timings\"") && !span_find(text, "\"computeMajor\""))
        return true;
    json_error_t reason;
    g_autoptr(json_t) element = json_loadb(text.at, span_length(text), LOAD_FLAGS, &reason);
    /* Such a frame's name may hold any word. */
    if (!element && span_find(text, "\"python_function\""))
        return true;
    if (!element &&
        g_regex_match_simple("\": -?[0-9]+,[0-9]", scanner->element->str, G_REGEX_RAW, 0))
        return fail(error, ERROR_INVALID,
                    "the trace is no JSON, as its numbers have a locale's commas: record it again "
                    "with LC_ALL=C");
    if (!element)
        return fail(error, ERROR_INVALID, "the profile is damaged: %s", reason.text);
    if (json_object_get(element, "computeMajor") && json_array_size(scanner->devices) < DEVICES_MAX)
        json_array_append(scanner->devices, element);
    return read_event(scanner, element, error) &&
           own_file_read_entry(scanner->profile, element, error);
}

/* Follows strings. False for a byte that is part of one. PyTorch leaves the quotes in a Python
 * frame's name unescaped, so the end of a line, which no string may hold, also ends one. */
static inline bool is_structure(struct scanner *scanner, char byte)
{
    bool was_in_string = scanner->in_string;
    if (byte == '\n')
        scanner->in_string = scanner->escaped = false;
    else if (scanner->escaped)
        scanner->escaped = false;
    else if (byte == '"')
        scanner->in_string = !was_in_string;
    else
        scanner->escaped = was_in_string && byte == '\\';
    return !was_in_string && !scanner->in_string;
}

/* Consumes text up to the end of the element, if that is in it. */
static bool scan_element(struct scanner *scanner, struct span *text, GError **error)
{
    const char *start = text->at;
    while (!span_empty(*text) && scanner->depth >= scanner->element_depth) {
        char byte = *text->at++;
        if (is_structure(scanner, byte))
            scanner->depth += (byte == '{') - (byte == '}');
    }
    span_append(scanner->element, (struct span){start, text->at});
    if (scanner->depth >= scanner->element_depth)
        return true;
    scanner->element_depth = 0;
    return read_element(scanner, error);
}

static void scan_outline(struct scanner *scanner, char byte)
{
    GString *outline = scanner->outline;
    if (is_structure(scanner, byte)) {
        if (g_ascii_isspace(byte))
            return;
        if (byte == '{' && scanner->in_list) {
            scanner->element_depth = ++scanner->depth;
            g_string_assign(scanner->element, "{");
            if (span_ends(span_of_string(outline), "0,"))
                g_string_truncate(outline, outline->len - 1);
            else
                g_string_append_c(outline, '0');
            return;
        }
        if (byte == '[' || byte == ']' || byte == '{')
            scanner->in_list = byte == '[';
    }
    g_string_append_c(outline, byte);
}

static bool feed(void *state, struct span text, GError **error)
{
    struct scanner *scanner = state;
    while (!span_empty(text)) {
        if (!scanner->element_depth)
            scan_outline(scanner, *text.at++);
        else if (!scan_element(scanner, &text, error))
            return false;
    }
    return MAX(scanner->element->len, scanner->outline->len) >> 20 < PIECE_MB_MAX ||
           fail(error, ERROR_TOO_LARGE, "the profile is damaged, or has an entry of over %d MB",
                PIECE_MB_MAX);
}

static void describe_devices(const struct scanner *scanner)
{
    for (size_t i = 0; i < json_array_size(scanner->devices); i++) {
        const json_t *device = json_array_get(scanner->devices, i);
        if (scanner->devices_used >>
                json_count_of(json_object_get(device, "id"), DEVICES_MAX - 1, 0) &
            1)
            profile_add_gpu(
                scanner->profile, json_get_text(device, "name"),
                (int)(json_count_of(json_object_get(device, "computeMajor"), 999, 0) * 10 +
                      json_count_of(json_object_get(device, "computeMinor"), 9, 0)),
                (int)json_count_of(json_object_get(device, "numSms"), INT32_MAX, 0));
    }
}

static bool finish(void *state, GError **error)
{
    struct scanner *scanner = state;
    g_autoptr(json_t) outline =
        json_loadb(scanner->outline->str, scanner->outline->len, LOAD_FLAGS, NULL);
    if (!outline || scanner->element_depth)
        return fail(error, ERROR_INVALID,
                    "the profile is damaged or cut short: it is not whole JSON");
    if (json_object_get(outline, OWN_FILE_MARKER))
        return own_file_read_outline(scanner->profile, outline, error);
    profile_add_tool(scanner->profile, "pytorch");
    describe_devices(scanner);
    return json_is_array(outline) || json_object_get(outline, "traceEvents") ||
           fail(error, ERROR_INVALID, "this JSON is no profile: give " PROFILE_KINDS);
}

static void *begin(struct profile *profile)
{
    struct scanner scanner = {profile, g_string_new(NULL), g_string_new(NULL),
                              .devices = json_array()};
    return g_memdup2(&scanner, sizeof scanner);
}

static void free_scanner(void *state)
{
    struct scanner *scanner = state;
    g_string_free(scanner->outline, true);
    g_string_free(scanner->element, true);
    json_decref(scanner->devices);
    g_free(scanner);
}

const struct profile_reader json_reader = {begin, feed, finish, free_scanner};
