#include "lib/input/profile/local_number.h"

#define GROUP_DIGITS 3
#define DIGITS "0123456789"

/* Blanks and apostrophes only ever group digits. */
static char *without_spacers(struct span text)
{
    GString *kept = g_string_new(NULL);
    while (!span_empty(text))
        if (!span_take(&text, " ") && !span_take(&text, "\u00a0") && !span_take(&text, "\u202f") &&
            !span_take(&text, "'") && !span_take(&text, "\u2019"))
            g_string_append_c(kept, *text.at++);
    return g_string_free(kept, false);
}

/* `last` is the last point or comma in `text`. */
static bool is_decimal_mark(const char *text, const char *last, enum number_kind kind,
                            char *decimal_mark)
{
    const char *first = strpbrk(text, ".,");
    if (first != last && *first == *last)
        return false;
    bool could_group = first == last && strspn(last + 1, DIGITS) == GROUP_DIGITS &&
                       first - text <= GROUP_DIGITS && *text != '0';
    if (could_group)
        return kind == NUMBER_SCALED && *last == *decimal_mark;
    *decimal_mark = *last;
    return true;
}

bool local_number_read(struct span text, enum number_kind kind, char *decimal_mark, double *number)
{
    g_autofree char *plain = without_spacers(text);
    const char *last = NULL;
    for (const char *at = plain; (at = strpbrk(at, ".,")); at++)
        last = at;
    const char *point = last && is_decimal_mark(plain, last, kind, decimal_mark) ? last : NULL;

    g_autoptr(GString) digits = g_string_new(NULL);
    for (const char *at = plain; *at; at++) {
        size_t following = strchr(".,", *at) ? strspn(at + 1, DIGITS) : 0;
        /* In India, all groups but the last have two digits. */
        bool is_grouping = at != point && (following == GROUP_DIGITS ||
                                           (following == 2 && at[1 + following] == *at));
        if (!is_grouping && at != point && strchr(".,", *at))
            return false;
        if (!is_grouping)
            g_string_append_c(digits, at == point ? '.' : *at);
    }
    char *end;
    *number = g_ascii_strtod(digits->str, &end);
    return g_ascii_isdigit(*plain) && !*end;
}
