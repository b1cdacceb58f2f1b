#include "lib/input/log/rejoin.h"

#include "lib/base/limits.h"

/* Each attempt to join reads all that is held, so a log gets only so many bytes of them. */
#define MAX_REREAD_BYTES (128 * 1024 * 1024)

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

/* Whether the break replaced a blank, as an editor's does, or fell within a word. */
static bool lost_blank(struct span before, struct span after)
{
    if (span_ends(before, " ") || strchr(" ,", *after.at))
        return false;
    const char *blank = memrchr(before.at, ' ', span_length(before));
    struct span last = {blank ? blank + 1 : before.at, before.end};
    if (is_keyword(last) || span_ends(last, ",") || message_find_start(after) == after.at)
        return true;
    struct span first = span_take_field(&after, ' ');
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
        rejoiner->sink(rejoiner->context, &message, false);
        rejoiner->wraps = true;
        rejoiner->is_joined = false;
        text.at = next;
    }
}

static void keep_last_message(struct rejoiner *rejoiner, bool unterminated)
{
    struct span last = pass_on_leading(rejoiner, span_of_string(rejoiner->held));
    g_string_erase(rejoiner->held, 0, last.at - rejoiner->held->str);
    rejoiner->held_unterminated = unterminated;
}

void rejoiner_hold(struct rejoiner *rejoiner, struct span text, bool unterminated)
{
    span_append(rejoiner->held, text);
    rejoiner->is_joined = false;
    keep_last_message(rejoiner, unterminated);
}

void rejoiner_flush(struct rejoiner *rejoiner)
{
    if (!rejoiner->held->len)
        return;
    struct message message;
    if (!message_read_alone(span_of_string(rejoiner->held), &message))
        message = (struct message){.type = MESSAGE_DAMAGED};
    rejoiner->wraps |= rejoiner->is_joined && message.type != MESSAGE_DAMAGED;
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
    struct message message;
    bool was_whole = is_whole(span_of_string(held), &message);
    if (lost_blank(span_of_string(held), line))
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

bool rejoiner_continue(struct rejoiner *rejoiner, struct span line, bool unterminated)
{
    if (!join(rejoiner, line)) {
        rejoiner_flush(rejoiner);
        return false;
    }
    rejoiner->is_joined = true;
    keep_last_message(rejoiner, unterminated);
    return true;
}
