#include "lib/input/log/rejoin.h"

#include "lib/base/limits.h"
#include "lib/input/log/prefix.h"

/* Each attempt to join reads all that is held, so a log gets only so many bytes of them. */
#define MAX_REREAD_BYTES (128 * 1024 * 1024)
#define MAX_DIAGNOSTIC_LINES 100

static bool is_keyword(struct span word)
{
    static const char *const keywords[] = {
        "ptxas",    "nvlink",     "info",  "Compiling", "entry",     "function",   "for",
        "Function", "properties", "Used",  "used",      "registers", "barriers",   "bytes",
        "stack",    "frame",      "spill", "stores",    "loads",     "cumulative", "size",
        "Compile",  "time",       "=",     "ms",        ":"};
    span_take_end(&word, ",");
    for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++)
        if (span_is(word, keywords[i]))
            return true;
    return false;
}

/* A diagnostic is prose, so a break in it is taken to be between words, unless it is within a
 * quoted name or a number, or splits a word by which its kind or kernel is known. */
static bool lost_blank_in_prose(struct span before, struct span last, struct span first)
{
    bool is_quoted = false;
    for (; span_take_past(&before, "'");)
        is_quoted = !is_quoted;
    static const char words[] =
        " Potential Performance Loss: Registers are spilled to local memory "
        "in the function kernel entry bytes spill stores, loads ";
    g_autofree char *glued = g_strdup_printf(" %.*s%.*s ", (int)span_length(last), last.at,
                                             (int)span_length(first), first.at);
    return !is_quoted && !strstr(words, glued) && !(span_at_digit(last) && span_at_digit(first));
}

/* Whether the break replaced a blank, as an editor's does, or fell within a word. */
static bool lost_blank(struct span before, struct span after, bool is_prose)
{
    if (span_ends(before, " ") || strchr(" ,", *after.at))
        return false;
    const char *blank = memrchr(before.at, ' ', span_length(before));
    struct span last = {blank ? blank + 1 : before.at, before.end};
    struct span rest = after, first = span_take_field(&rest, ' ');
    if (is_prose)
        return lost_blank_in_prose(before, last, first);
    if (is_keyword(last) || span_ends(last, ",") || message_find_start(after) == after.at)
        return true;
    return is_keyword(first) && (span_at_digit(last) || span_ends(last, "'") || *first.at == 'p');
}

static bool is_whole(struct span text, struct message *message)
{
    if (!message_read_alone(text, message))
        return false;
    switch (message->type) {
    case MESSAGE_MODULE:
    case MESSAGE_STACK:
    case MESSAGE_USAGE:
        return !message->numbers.has_unknown_item;
    case MESSAGE_DIAGNOSTIC:
        return !message_is_cut_diagnostic(message);
    default:
        return message->type != MESSAGE_DAMAGED && message->type != MESSAGE_UNKNOWN;
    }
}

/* Where several messages share a line, passes on all but the last, and returns that one. */
static struct span pass_on_leading(struct rejoiner *rejoiner, struct span text)
{
    for (;;) {
        const char *blank = span_find(text, " ");
        const char *next = blank ? message_find_start((struct span){blank, text.end}) : NULL;
        struct message message;
        if (!next || next[-1] != ' ' || !is_whole((struct span){text.at, next}, &message))
            return text;
        message.prefix = span_of_string(rejoiner->prefix);
        rejoiner->sink(rejoiner->context, &message, false);
        rejoiner->wraps = true;
        rejoiner->joined_lines = 0;
        text.at = next;
    }
}

static void keep_last_message(struct rejoiner *rejoiner, bool unterminated)
{
    struct span last = pass_on_leading(rejoiner, span_of_string(rejoiner->held));
    g_string_erase(rejoiner->held, 0, last.at - rejoiner->held->str);
    rejoiner->held_unterminated = unterminated;
}

void rejoiner_hold(struct rejoiner *rejoiner, struct span prefix, struct span text,
                   bool unterminated)
{
    /* A stack line's own indentation is no part of what a wrapper puts before each line. */
    if (!span_at_digit(text) || rejoiner->margin > span_length(prefix))
        rejoiner->margin = span_length(prefix);
    span_append(g_string_truncate(rejoiner->prefix, 0), prefix);
    span_append(rejoiner->held, text);
    rejoiner->joined_lines = 0;
    keep_last_message(rejoiner, unterminated);
}

void rejoiner_flush(struct rejoiner *rejoiner)
{
    if (!rejoiner->held->len)
        return;
    struct message message;
    if (!message_read_alone(span_of_string(rejoiner->held), &message))
        message = (struct message){.type = MESSAGE_DAMAGED};
    rejoiner->wraps |= rejoiner->joined_lines && message.type != MESSAGE_DAMAGED;
    message.prefix = span_of_string(rejoiner->prefix);
    rejoiner->sink(rejoiner->context, &message, rejoiner->held_unterminated);
    g_string_truncate(rejoiner->held, 0);
}

/* What precedes the next message in the line, or all of it. */
static struct span leading_text(struct span line)
{
    const char *start = message_find_start(line);
    return (struct span){line.at, start ? start : line.end};
}

/* Appends the line if it goes on with the held message. */
static bool join(struct rejoiner *rejoiner, struct span line)
{
    GString *held = rejoiner->held;
    size_t length = held->len;
    struct span lead = leading_text(line);
    if (span_empty(span_trim(lead)) || length + span_length(line) > LIMIT_LINE_BYTES ||
        (rejoiner->reread_bytes += length) > MAX_REREAD_BYTES)
        return false;
    struct message message = {.type = MESSAGE_DAMAGED};
    bool was_whole = is_whole(span_of_string(held), &message);
    bool is_prose = message.type == MESSAGE_DIAGNOSTIC;
    /* A diagnostic that only seems cut must not swallow the build's other output. */
    bool awaits_colon =
        is_prose && span_find(message.text, "Potential") && !span_find(message.text, ":");
    bool is_other_output = *line.at == '[' || (span_find(lead, ": ") && !awaits_colon);
    if (is_prose && (is_other_output || rejoiner->joined_lines >= MAX_DIAGNOSTIC_LINES))
        return false;
    if (lost_blank(span_of_string(held), line, is_prose))
        g_string_append_c(held, ' ');
    span_append(held, line);

    /* Text before another message on this line is that message's prefix, unless it completes the
     * held one. */
    struct span joined = {held->str, held->str + held->len - (line.end - lead.end)};
    struct span with_next = leading_text((struct span){held->str + 1, joined.end});
    bool completes =
        is_whole(joined, &message) ||
        (with_next.end < joined.end && is_whole((struct span){held->str, with_next.end}, &message));
    bool may_go_on = lead.end == line.end &&
                     (!was_whole || *line.at == ',' || span_ends(span_trim(line), " ptxas") ||
                      span_ends(span_trim(line), " ptxas info"));
    if (!completes && !may_go_on)
        g_string_truncate(held, length);
    return completes || may_go_on;
}

/* Takes off a prefix that is like the held line's but for its digits. A line may have none, if it
 * was wrapped after the prefixes were added. False for a line of another stream. */
static bool take_prefix(const struct rejoiner *rejoiner, struct span *line)
{
    const char *own = rejoiner->prefix->str;
    size_t length = rejoiner->margin;
    for (size_t i = 0; i < length; i++)
        if (i == span_length(*line) ||
            (line->at[i] != own[i] && !(g_ascii_isdigit(line->at[i]) && g_ascii_isdigit(own[i]))))
            return true;
    line->at += length;
    return prefix_tag((struct span){line->at - length, line->at}) ==
           prefix_tag((struct span){own, own + length});
}

bool rejoiner_continue(struct rejoiner *rejoiner, struct span line, bool unterminated)
{
    if (!take_prefix(rejoiner, &line) || !join(rejoiner, line)) {
        rejoiner_flush(rejoiner);
        return false;
    }
    rejoiner->joined_lines++;
    keep_last_message(rejoiner, unterminated);
    return true;
}
