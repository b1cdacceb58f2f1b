#include "lib/kernel/short_name.h"

#include "lib/kernel/highlights.h"

#include <limits.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define ELLIPSIS "..."
#define HIGHLIGHTS_BYTES_MIN 16
#define SEARCHED_BYTES_MAX (32 * 1024)

struct style {
    bool namespaces; /* whether to keep them */
    int depth;       /* how many levels of template arguments to show */
    size_t limit;    /* output past this length is of no use */
};

static const char *append_word(GString *out, const char *word, const char *end, struct style style)
{
    const char *rest = word;
    while (rest < end && is_identifier_char(*rest))
        rest++;
    struct span after = {rest, end};
    if (!style.namespaces && span_starts(after, "::") && !span_starts(after, "::{lambda"))
        return rest + 2;
    size_t length = rest - word;
    while (g_ascii_isdigit(*word) && (word[length - 1] == 'u' || word[length - 1] == 'l'))
        length--;
    g_string_append_len(out, word, length);
    return rest;
}

/* Makes "run::lambda#2" of "run(int)::{lambda(int)#2}". Returns `open` for brackets that are to be
 * copied as they are. */
static const char *abridge_group(GString *out, const char *open, const char *end)
{
    if (*open == '(' && span_starts((struct span){open, end}, ANONYMOUS_SCOPE))
        return open + strlen(ANONYMOUS_SCOPE);
    if (*open == '(' && span_starts((struct span){open, end}, "(int)") && open + 5 < end &&
        (g_ascii_isdigit(open[5]) || open[5] == '-'))
        return open + 5;
    const char *close = signature_group_end(open, end);
    if (close == end)
        return open;
    if (*open == '(' && span_starts((struct span){close, end}, ")::"))
        return close + 1;
    if (*open == '(' && span_starts((struct span){close, end}, ") const::"))
        return close + strlen(") const");
    const char *number = memrchr(open, '#', close - open);
    if (!number || !span_starts((struct span){open, end}, "{lambda"))
        return open;
    g_string_append(out, "lambda");
    g_string_append_len(out, number, close - number);
    return close + 1;
}

static void append_styled(GString *out, struct span text, struct style style)
{
    const char *at = text.at, *end = text.end;
    for (int depth = 0; at < end && out->len <= style.limit;) {
        const char *rest = at;
        if (is_identifier_char(*at)) {
            rest = append_word(out, at, end, style);
        } else if (*at == '(' || *at == '{') {
            rest = abridge_group(out, at, end);
        } else if (*at == '<' && depth >= style.depth) {
            rest = signature_group_end(at, end);
            rest += rest < end;
        }
        if (rest == at) {
            depth += (*at == '<') - (*at == '>');
            g_string_append_c(out, *rest++);
        }
        at = rest;
    }
}

void short_name_append_family(GString *out, const struct signature_parts *parts)
{
    struct span name = parts->name, line = signature_line_number(name);
    if (!line.at) {
        append_styled(out, name, (struct style){true, 0, out->len + 4096});
        return;
    }
    const char *rest = line.end;
    bool between_underscores = line.at[-1] == '_' && *rest == '_';
    g_string_append_len(out, name.at, line.at - name.at - between_underscores);
    if (line.at[-1] != 'L') /* what follows there is a running number */
        g_string_append_len(out, rest, name.end - rest);
}

static void append_whole(GString *out, const struct signature_parts *parts, struct style style)
{
    append_styled(out, parts->name, style);
    if (!parts->arguments.at)
        return;
    g_string_append_c(out, '<');
    append_styled(out, parts->arguments, style);
    g_string_append_c(out, '>');
}

/* "cub::detail::scan::DeviceScanKernel" is known well enough as "cub::DeviceScanKernel". */
static void append_outer_namespace(GString *out, struct span name)
{
    struct span rest = name;
    while (!span_empty(rest) && is_identifier_char(*rest.at))
        rest.at++;
    if (span_take(&rest, "::"))
        span_append(out, (struct span){name.at, rest.at});
}

static void cut_to_fit(GString *out, size_t limit)
{
    size_t length = limit - strlen(ELLIPSIS);
    while (length > limit - 8 && (out->str[length] & 0xc0) == 0x80)
        length--;
    g_string_append(g_string_truncate(out, length), ELLIPSIS);
}

static void append_abridged(GString *out, const struct signature_parts *parts, size_t limit)
{
    size_t name_limit = limit - (parts->arguments.at ? HIGHLIGHTS_BYTES_MIN : 0);
    append_styled(out, parts->name, (struct style){false, 0, limit});
    if (out->len > name_limit)
        cut_to_fit(out, name_limit);
    if (!parts->arguments.at)
        return;
    g_autoptr(GString) arguments = g_string_new(NULL);
    append_styled(arguments, parts->arguments, (struct style){true, INT_MAX, SEARCHED_BYTES_MAX});
    size_t first = g_string_append_c(out, '<')->len;
    highlights_append(out, span_of_string(arguments), limit - first - strlen(">"));
    g_string_append(out, out->len > first ? ">" : ELLIPSIS ">");
}

void short_name_append(GString *out, const struct signature_parts *parts)
{
    size_t start = out->len;
    struct style style = {true, INT_MAX, start + SHORT_NAME_BYTES_MAX};
    append_whole(out, parts, style);
    if (out->len <= style.limit)
        return;

    style = (struct style){false, INT_MAX, style.limit - SHORT_NAME_DIGEST_BYTES};
    append_outer_namespace(g_string_truncate(out, start), parts->name);
    size_t name_start = out->len;
    append_whole(out, parts, style);
    if (out->len > style.limit)
        append_abridged(g_string_truncate(out, name_start), parts, style.limit);

    struct span last = parts->arguments.at ? parts->arguments : parts->name;
    uint64_t digest = XXH3_64bits(parts->name.at, last.end - parts->name.at);
    g_string_append_printf(out, "~%06x", (unsigned)(digest & 0xffffff));
}
