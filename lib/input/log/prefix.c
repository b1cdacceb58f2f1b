#include "lib/input/log/prefix.h"

#include "lib/base/hash.h"

#define MAX_STREAM_NUMBER_DIGITS 4

static inline bool is_word_byte(char byte)
{
    return g_ascii_isalnum(byte) || byte == '_' || byte == '.' || byte == ':' || byte == '-' ||
           byte == '/';
}

/* A word that starts with a digit is a time or a counter, unless punctuation sets it off. */
static bool is_stream_number(struct span word, char before, char after)
{
    if (before == '#' || after == '>')
        return true;
    int32_t number;
    bool set_off = span_take_end(&word, ":") || (before == '[' && after == ']');
    return set_off && span_length(word) <= MAX_STREAM_NUMBER_DIGITS &&
           span_take_number(&word, &number) && span_empty(word);
}

/* Words that the tools themselves put before some of a stream's lines. */
static bool is_filler(struct span word)
{
    return !g_ascii_isalnum(*word.at) || span_is(word, "CUDACOMPILE") || span_is(word, "ptxas") ||
           span_is(word, "info");
}

uint64_t prefix_tag(struct span prefix)
{
    uint64_t tag = 0;
    for (const char *at = prefix.at; at < prefix.end;) {
        struct span word = {at, at};
        while (word.end < prefix.end && is_word_byte(*word.end))
            word.end++;
        at = word.end + span_empty(word);
        if (span_empty(word) || is_filler(word))
            continue;
        if (!span_at_digit(word) || is_stream_number(word, word.at > prefix.at ? word.at[-1] : ' ',
                                                     word.end < prefix.end ? *word.end : ' '))
            tag = hash_bytes(word.at, span_length(word), tag);
    }
    return tag;
}

struct span prefix_of_command(struct span before_program)
{
    struct span prefix = {before_program.at, before_program.at};
    for (struct span rest = before_program; !span_empty(rest);) {
        struct span word = span_take_field(&rest, ' '), after_number = word;
        int32_t number;
        if (span_take_number(&after_number, &number) && span_take(&after_number, ">"))
            prefix.end = after_number.at;
        else if (span_at_digit(word) || span_starts(word, "#") || span_ends(word, "|") ||
                 span_ends(word, "]"))
            prefix.end = word.end;
    }
    return prefix;
}
