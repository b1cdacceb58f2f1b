#include "lib/input/log/log.h"

#include "lib/base/error.h"
#include "lib/base/limits.h"
#include "lib/input/log/attribution.h"
#include "lib/input/log/cuobjdump.h"
#include "lib/input/log/diagnostics.h"
#include "lib/input/log/prefix.h"
#include "lib/input/log/rejoin.h"
#include "lib/kernel/diagnostic.h"
#include "lib/kernel/link.h"

#define CUE_BYTES 4
#define CUE_FILTER_BITS 12
#define MAX_VERSION_BYTES 32
#define REPLAY_RULE "------"

struct log_parser {
    struct facts *facts;
    size_t first[RECORD_KIND_COUNT];
    struct sources *sources;
    struct attribution *attribution;
    struct diagnostics *diagnostics;
    struct rejoiner rejoiner;
    struct cuobjdump_reader cuobjdump;
    GString *cleaned;
    bool cue_filter[1 << CUE_FILTER_BITS];

    size_t provisional_from; /* the first kernel of an -rdc compile in progress, or SIZE_MAX */
    size_t prefix_length;    /* of the last message */
    bool unterminated;       /* the current line */
    bool has_messages, has_bare_messages, has_heads, has_headless_names;
    bool after_rule, in_replay;
    bool toolkit_is_from_cmake;
    const char *toolkit;
};

static void take_message(void *context, const struct message *message, bool unterminated)
{
    struct log_parser *parser = context;
    parser->has_messages = true;
    if (message->type == MESSAGE_DIAGNOSTIC)
        diagnostics_add_message(parser->diagnostics, message,
                                message->tool == TOOL_PTXAS
                                    ? sources_of_other(parser->sources, prefix_tag(message->prefix))
                                    : NULL);
    else if (unterminated)
        attribution_add_unterminated(parser->attribution, message);
    else
        attribution_add(parser->attribution, message);
}

static bool accept_message(struct log_parser *parser, struct span line,
                           const struct message *message)
{
    bool may_be_wrapped =
        message->type == MESSAGE_DAMAGED || parser->rejoiner.wraps ||
        (message->type == MESSAGE_DIAGNOSTIC && message_is_cut_diagnostic(message));
    if (may_be_wrapped && !message_follows_torn_text(message) &&
        !attribution_is_torn(parser->attribution))
        rejoiner_hold(&parser->rejoiner, message->prefix,
                      (struct span){message->prefix.end, line.end}, parser->unterminated);
    else
        take_message(parser, message, parser->unterminated);
    return true;
}

static bool read_message(struct log_parser *parser, struct span line, const char *cue)
{
    struct message message;
    if (message_is_cut_head((struct span){cue, line.end}) && (cue == line.at || cue[-1] == ' '))
        message = (struct message){.type = MESSAGE_DAMAGED, .prefix = {line.at, cue}};
    else if (!message_read(line, cue, &message))
        return false;
    parser->prefix_length = cue - line.at;
    parser->has_heads |= message.type == MESSAGE_ENTRY;
    return accept_message(parser, line, &message);
}

static bool read_stack(struct log_parser *parser, struct span line, const char *cue)
{
    struct message message;
    return message_read_stack(line, cue, &message) && accept_message(parser, line, &message);
}

/* Other programs print "info :" and "error   :" too, so only what is clearly a linker's counts. */
static bool read_bare_message(struct log_parser *parser, struct span line, const char *cue)
{
    struct message message;
    if ((cue > line.at && g_ascii_isalnum(cue[-1])) || !message_read(line, cue, &message) ||
        attribution_is_torn(parser->attribution))
        return false;
    if (message.type == MESSAGE_MODULE || message.type == MESSAGE_PROPERTIES) {
        parser->has_bare_messages = true;
    } else if (message.type == MESSAGE_DIAGNOSTIC) {
        g_autofree char *text = span_dup(message.text);
        if (!diagnostic_classify(text) ||
            !(span_find(message.text, "'") || parser->has_bare_messages))
            return false;
    } else if (!parser->has_bare_messages || !span_starts(message.text, "used ")) {
        return false;
    }
    take_message(parser, &message, parser->unterminated);
    return true;
}

/* Where other lines have their heads, one without is the remains of a torn line. */
static bool read_headless(struct log_parser *parser, struct span line, const char *cue)
{
    struct message message;
    if (parser->has_heads || attribution_is_torn(parser->attribution) ||
        !message_read_headless(line, cue, &message))
        return false;
    bool is_named = message.type == MESSAGE_ENTRY || message.type == MESSAGE_PROPERTIES;
    /* Anyone may print "Used 32 registers". */
    if (message.type == MESSAGE_USAGE && !span_find(message.text, ",") &&
        !parser->has_headless_names)
        return false;
    parser->has_headless_names |= is_named;
    take_message(parser, &message, parser->unterminated);
    return true;
}

static bool read_failure(struct log_parser *parser, struct span line, const char *cue)
{
    struct failure failure;
    if (!failure_read(line, cue, &failure))
        return false;
    diagnostics_add_failure(parser->diagnostics, &failure);
    return true;
}

/* Notes that the kernels of an -rdc compile have provisional numbers. Those that ptxas prints in a
 * link step, with link-time optimization, are final and get no note. */
static void note_provisional(struct log_parser *parser)
{
    if (facts_count(parser->facts, RECORD_KERNEL) > parser->provisional_from)
        facts_note(parser->facts, PROVISIONAL_NOTE);
    parser->provisional_from = SIZE_MAX;
}

static void take_step(struct log_parser *parser, const struct build_step *step)
{
    if (step->relocatable && step->type == STEP_DEVICE_LINK)
        parser->provisional_from = parser->first[RECORD_KERNEL];
    note_provisional(parser);
    if (step->relocatable && step->type == STEP_COMPILE)
        parser->provisional_from = facts_count(parser->facts, RECORD_KERNEL);
    if (step->output_follows)
        attribution_end_stream(parser->attribution, step->tag);
    sources_add_step(parser->sources, step);
}

static bool read_step(struct log_parser *parser, struct span line, const char *cue)
{
    g_auto(build_step_t) step = {0};
    if (!build_step_read_progress(line, &step) && !(cue && build_step_read(line, cue, &step)))
        return false;
    take_step(parser, &step);
    return true;
}

static bool read_listing(struct log_parser *parser, struct span line, const char *cue)
{
    return cuobjdump_read(&parser->cuobjdump, line, cue, parser->unterminated, parser->facts);
}

/* CMake names the compiler that it will use; `nvcc --version` only the one on the PATH. */
static bool read_toolkit(struct log_parser *parser, struct span line, const char *cue)
{
    struct span rest = {cue, line.end};
    bool from_cmake = span_take(&rest, "CUDA compiler identification is NVIDIA ");
    if (!from_cmake && !span_take_past(&rest, ", V"))
        return false;
    struct span version = {rest.at, rest.at};
    while (version.end < rest.end && (g_ascii_isdigit(*version.end) || *version.end == '.'))
        version.end++;
    if (!span_at_digit(version) || span_length(version) > MAX_VERSION_BYTES)
        return false;
    if (from_cmake || !parser->toolkit_is_from_cmake) {
        g_autofree char *text = span_dup(version);
        parser->toolkit = facts_label(parser->facts, text);
        parser->toolkit_is_from_cmake = from_cmake;
    }
    return true;
}

/* Notices the second half of a message that another compiler's output tore in two. */
static bool read_remains(struct log_parser *parser, struct span line, const char *cue)
{
    bool is_remains = *cue == '\'' ? span_ends(span_trim(line), "'")
                                   : attribution_has_open_entry(parser->attribution) &&
                                         !span_find(line, "warning");
    if (is_remains)
        attribution_tear(parser->attribution);
    return is_remains;
}

/* Only lines that hold one of these are looked at. Of readers with equal cues, the first is
 * tried first. */
static const struct cue {
    const char *text; /* at least CUE_BYTES long */
    bool (*read)(struct log_parser *parser, struct span line, const char *cue);
} cues[] = {
    {"ptxas", read_message},
    {" bytes stack frame", read_stack},
    {"nvlink", read_message},
    {"Compiling entry function '", read_headless},
    {"Function properties for ", read_headless},
    {"Used ", read_headless},
    {"used ", read_headless},
    {" bytes gmem", read_headless},
    {"(C75", read_headless},
    {"Registers are spilled to local memory in ", read_headless},
    {"info ", read_bare_message},
    {"warning :", read_bare_message},
    {"error ", read_bare_message},
    {"error", read_failure},
    {"*** ", read_failure},
    {"(ignored)", read_failure},
    {"ninja: build stopped", read_failure},
    {"FAILED: ", read_failure},
    {"RuntimeError: Error ", read_failure},
    {"ERROR: Failed building ", read_failure},
    {"Build FAILED", read_failure},
    {"Build did NOT", read_failure},
    {"nvcc ", read_failure},
    {"Advisory: ", read_failure},
    {"ran out of registers", read_failure},
    {"nvopencc ", read_failure},
    {"nvcc", read_step},
    {"clang", read_step},
    {"Building ", read_step},
    {"Built target ", read_step},
    {"Compiling CUDA source", read_step},
    {"INFO: From ", read_step},
    {"arch = ", read_listing},
    {"ptxasOptions", read_listing},
    {"Resource usage:", read_listing},
    {"Function ", read_listing},
    {"REG:", read_listing},
    {"GLOBAL:", read_listing},
    {"Cuda compilation tools, release ", read_toolkit},
    {"CUDA compiler identification is ", read_toolkit},
    {"' for 'sm_", read_remains},
    {"registers, ", read_remains},
};

static inline uint32_t cue_bytes(const char *at)
{
    uint32_t bytes;
    memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

static inline unsigned cue_hash(const char *at)
{
    return (cue_bytes(at) * UINT32_C(2654435761)) >> (32 - CUE_FILTER_BITS);
}

static bool read_by_cues(struct log_parser *parser, struct span line)
{
    /* A reader may scan the whole line, so a line full of cues must not try them all. */
    int attempts_left = 32;
    for (const char *at = line.at; line.end - at >= CUE_BYTES && attempts_left > 0; at++) {
        if (!parser->cue_filter[cue_hash(at)])
            continue;
        for (const struct cue *cue = cues; cue < cues + G_N_ELEMENTS(cues); cue++) {
            if (cue_bytes(cue->text) != cue_bytes(at) ||
                !span_starts((struct span){at, line.end}, cue->text))
                continue;
            if (cue->read(parser, line, at))
                return true;
            attempts_left--;
        }
    }
    return false;
}

/* A shortcut past the search for cues: most lines are whole messages of ptxas, behind a prefix as
 * long as the last one's. */
static bool read_expected(struct log_parser *parser, const struct line *line)
{
    if (span_length(line->text) <= parser->prefix_length || parser->rejoiner.wraps ||
        parser->rejoiner.held->len || parser->in_replay || line->unterminated)
        return false;
    struct span rest = {line->text.at + parser->prefix_length, line->text.end};
    struct message message;
    int32_t frame;
    bool is_message = span_starts(rest, "ptxas info")
                          ? message_read(line->text, rest.at, &message)
                          : span_take(&rest, "    ") && span_take_number(&rest, &frame) &&
                                span_starts(rest, " bytes stack frame") &&
                                message_read_stack(line->text, rest.at, &message);
    if (!is_message || message.type == MESSAGE_DAMAGED || message.type == MESSAGE_DIAGNOSTIC)
        return false;
    parser->has_messages = true;
    parser->has_heads |= message.type == MESSAGE_ENTRY;
    attribution_add(parser->attribution, &message);
    return true;
}

/* After a failure, BuildKit repeats the step's last lines between two rules. */
static bool is_replay(struct log_parser *parser, struct span line)
{
    bool is_rule = span_ends(line, REPLAY_RULE);
    if (parser->in_replay)
        parser->in_replay = !is_rule;
    else if (parser->after_rule)
        parser->in_replay = parser->has_messages && span_ends(line, ":") && span_find(line, "> [");
    parser->after_rule = is_rule;
    return parser->in_replay;
}

static bool read_overlong(struct log_parser *parser, struct span text, GError **error)
{
    if (span_find(text, "ptxas info") || span_find(text, "nvlink info") ||
        ((span_find(text, "ptxas ") || span_find(text, "nvlink ")) && message_find_start(text)) ||
        span_find(text, " bytes stack frame") || span_find(text, "Function _Z"))
        return fail(error, ERROR_TOO_LARGE,
                    "a line of compiler output is too long: the limit is %d KB",
                    LIMIT_LINE_BYTES / 1024);
    /* The line may be a very long command. The output after it must not go to the previous step. */
    g_auto(build_step_t) step = {0};
    if (build_step_read_progress(text, &step)) {
        g_clear_pointer(&step.source, g_free);
        take_step(parser, &step);
    }
    return true;
}

static void read_text(struct log_parser *parser, struct span text)
{
    if (span_empty(text) || is_replay(parser, text))
        return;
    if (parser->rejoiner.held->len &&
        rejoiner_continue(&parser->rejoiner, text, parser->unterminated))
        return;
    if (read_by_cues(parser, text) || read_step(parser, text, NULL))
        return;
    if (attribution_is_torn(parser->attribution) ||
        (parser->has_messages && span_starts(text, ", ") && span_find(text, " bytes ")))
        attribution_tear(parser->attribution);
}

bool log_parser_read(struct log_parser *parser, const struct line *line, GError **error)
{
    parser->unterminated = line->unterminated;
    if (line->overlong)
        return read_overlong(parser, line->text, error);
    if (!line->plain || !read_expected(parser, line))
        read_text(parser, line->plain ? line->text : line_clean(line->text, parser->cleaned));
    return true;
}

struct log_parser *log_parser_new(struct facts *facts)
{
    struct log_parser *parser = g_new0(struct log_parser, 1);
    parser->facts = facts;
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++)
        parser->first[kind] = facts_count(facts, kind);
    parser->provisional_from = SIZE_MAX;
    parser->sources = sources_new(facts);
    parser->attribution = attribution_new(facts, parser->sources);
    parser->rejoiner =
        (struct rejoiner){take_message, parser, g_string_new(NULL), g_string_new(NULL)};
    parser->cleaned = g_string_new(NULL);
    parser->diagnostics = diagnostics_new(facts);
    for (size_t i = 0; i < G_N_ELEMENTS(cues); i++)
        parser->cue_filter[cue_hash(cues[i].text)] = true;
    return parser;
}

void log_parser_free(struct log_parser *parser)
{
    attribution_free(parser->attribution);
    sources_free(parser->sources);
    g_string_free(parser->rejoiner.held, true);
    g_string_free(parser->rejoiner.prefix, true);
    g_string_free(parser->cleaned, true);
    g_free(parser->cuobjdump.function);
    diagnostics_free(parser->diagnostics);
    g_free(parser);
}

void log_parser_finish(struct log_parser *parser)
{
    struct facts *facts = parser->facts;
    rejoiner_flush(&parser->rejoiner);
    note_provisional(parser);
    cuobjdump_finish(&parser->cuobjdump, facts);
    attribution_finish(parser->attribution);
    sources_finish(parser->sources, parser->first);
    diagnostics_finish(parser->diagnostics);
    if (!facts->toolkit)
        facts->toolkit = parser->toolkit;
}
