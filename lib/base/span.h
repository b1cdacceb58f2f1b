/* A borrowed piece of text, and a cursor over it. Inline: a log has millions of lines. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct span {
    const char *at;
    const char *end;
};

/* Receives input piece by piece. False stops the reading. */
typedef bool span_sink(void *context, struct span piece, GError **error);

#define SPAN_INLINE static inline __attribute__((always_inline, unused))

SPAN_INLINE struct span span_of(const char *text)
{
    return (struct span){text, text + strlen(text)};
}

SPAN_INLINE size_t span_length(struct span span)
{
    return span.end - span.at;
}

SPAN_INLINE bool span_empty(struct span span)
{
    return span.at == span.end;
}

SPAN_INLINE bool span_starts(struct span span, const char *text)
{
    return span_length(span) >= strlen(text) && memcmp(span.at, text, strlen(text)) == 0;
}

SPAN_INLINE bool span_ends(struct span span, const char *text)
{
    return span_length(span) >= strlen(text) &&
           memcmp(span.end - strlen(text), text, strlen(text)) == 0;
}

SPAN_INLINE bool span_is(struct span span, const char *text)
{
    return span_length(span) == strlen(text) && span_starts(span, text);
}

/* Whether `text` starts with the span. */
SPAN_INLINE bool span_begins(struct span span, const char *text)
{
    return span_length(span) <= strlen(text) && memcmp(span.at, text, span_length(span)) == 0;
}

SPAN_INLINE const char *span_find(struct span span, const char *text)
{
    return strlen(text) == 1 ? memchr(span.at, *text, span_length(span))
                             : memmem(span.at, span_length(span), text, strlen(text));
}

/* The take functions consume what they match, and leave the span alone otherwise. */
SPAN_INLINE bool span_take(struct span *span, const char *text)
{
    bool found = span_starts(*span, text);
    span->at += found ? strlen(text) : 0;
    return found;
}

SPAN_INLINE bool span_take_end(struct span *span, const char *text)
{
    bool found = span_ends(*span, text);
    span->end -= found ? strlen(text) : 0;
    return found;
}

/* Consumes everything up to and including `text`. */
SPAN_INLINE bool span_take_past(struct span *span, const char *text)
{
    const char *found = span_find(*span, text);
    if (found)
        span->at = found + strlen(text);
    return found;
}

/* Consumes and returns what precedes `separator`, or everything; the separator goes too. */
SPAN_INLINE struct span span_take_field(struct span *span, char separator)
{
    const char *found = memchr(span->at, separator, span_length(*span));
    struct span field = {span->at, found ? found : span->end};
    span->at = found ? found + 1 : span->end;
    return field;
}

SPAN_INLINE void span_skip_blanks(struct span *span)
{
    while (span->at < span->end && *span->at == ' ')
        span->at++;
}

SPAN_INLINE struct span span_trim(struct span span)
{
    span_skip_blanks(&span);
    while (span.end > span.at && span.end[-1] == ' ')
        span.end--;
    return span;
}

SPAN_INLINE bool span_at_digit(struct span span)
{
    return span.at < span.end && *span.at >= '0' && *span.at <= '9';
}

/* Digits, up to 18 of them. */
SPAN_INLINE bool span_take_int64(struct span *span, int64_t *number)
{
    struct span rest = *span;
    uint64_t value = 0;
    while (span_at_digit(rest))
        value = value * 10 + (*rest.at++ - '0');
    if (rest.at == span->at || rest.at - span->at > 18)
        return false;
    *span = rest;
    *number = (int64_t)value;
    return true;
}

SPAN_INLINE bool span_take_number(struct span *span, int32_t *number)
{
    struct span rest = *span;
    int64_t value;
    if (!span_take_int64(&rest, &value) || value > INT32_MAX)
        return false;
    *span = rest;
    *number = (int32_t)value;
    return true;
}

SPAN_INLINE bool span_take_signed(struct span *span, int32_t *number)
{
    struct span rest = *span;
    bool negative = span_take(&rest, "-");
    if (!span_take_number(&rest, number))
        return false;
    *span = rest;
    *number = negative ? -*number : *number;
    return true;
}

SPAN_INLINE struct span span_of_string(const GString *string)
{
    return (struct span){string->str, string->str + string->len};
}

SPAN_INLINE char *span_dup(struct span span)
{
    return g_strndup(span.at, span_length(span));
}

SPAN_INLINE void span_append(GString *out, struct span span)
{
    g_string_append_len(out, span.at, span_length(span));
}
