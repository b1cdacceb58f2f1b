#include "lib/kernel/signature.h"

#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdef"
#define STATIC_PREFIX "__nv_static_"
#define OFFLOAD_PREFIX "__omp_offloading_"

/* What follows `prefix` in `text`, or NULL. Here and in after_run, `text` may be NULL. */
static const char *after(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);
    return text && strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

static const char *after_run(const char *text, const char *characters)
{
    size_t length = text ? strspn(text, characters) : 0;
    return length ? text + length : NULL;
}

/* "7_scan_cu": a length, an underscore and that many characters. */
static struct span counted_text(const char *text)
{
    const char *start = after(after_run(text, DIGITS), "_");
    size_t length = start ? strtoul(text, NULL, 10) : 0;
    return start && strnlen(start, length) == length ? (struct span){start, start + length}
                                                     : (struct span){0};
}

struct span symbol_core(const char *symbol)
{
    struct span module = counted_text(after(symbol, STATIC_PREFIX));
    const char *inner = module.at ? after(module.end, "_") : NULL;
    if (inner && *inner)
        symbol = inner;

    /* clang's marks, each followed by a hash of the file's path and the options. */
    static const char *const marks[] = {"__intern__", "__static__", ".intern.", ".static."};
    size_t length = strlen(symbol), hash = length;
    while (hash > 0 && g_ascii_isxdigit(symbol[hash - 1]))
        hash--;
    for (size_t i = 0; length - hash >= 8 && i < G_N_ELEMENTS(marks); i++) {
        size_t mark = strlen(marks[i]);
        if (hash > mark && after(symbol + hash - mark, marks[i]))
            return (struct span){symbol, symbol + hash - mark};
    }
    return (struct span){symbol, symbol + length};
}

struct span symbol_origin(const char *symbol)
{
    const char *module = after(after_run(after(symbol, STATIC_PREFIX), DIGITS), "__");
    static const char *const marks[] = {"_GLOBAL__N__", "_INTERNAL_"};
    for (size_t i = 0; !module && i < G_N_ELEMENTS(marks); i++)
        module = after(strstr(symbol, marks[i]), marks[i]);
    return counted_text(after(after_run(module, HEX_DIGITS), "_"));
}

/* Namespaces that spell a library's version, the target list or the source's path. */
static bool is_unstable_namespace(const char *word, bool is_nested)
{
    static const char *const versioned[] = {"CUB_", "THRUST_", "_V_", "__version_bump_ver"};
    for (size_t i = 0; i < G_N_ELEMENTS(versioned); i++)
        if (after_run(after(word, versioned[i]), DIGITS))
            return true;
    if (after(word, "_INTERNAL"))
        return true;
    bool is_inline = after(after_run(after(word, "__"), DIGITS), "::") || after(word, "__cxx11::");
    return is_inline && is_nested;
}

/* Numba numbers functions in the order it compiles them: "advance$243". */
static size_t without_counter(const char *word, size_t length)
{
    size_t end = length;
    while (end > 0 && g_ascii_isdigit(word[end - 1]))
        end--;
    return end > 1 && end < length && word[end - 1] == '$' ? end - 1 : length;
}

/* The text from `keep_end` to `resume` gives way to `insertion`, which may be NULL. */
struct edit {
    const char *keep_end;
    const char *resume;
    const char *insertion;
};

static struct edit edit_word(const char *word, bool is_nested)
{
    const char *end = word;
    while (is_identifier_char(*end))
        end++;
    if (end[0] == ':' && end[1] == ':' && !g_ascii_islower(*word)) {
        if (after(word, "_GLOBAL__N_"))
            return (struct edit){word, end + 2, ANONYMOUS_SCOPE};
        if (is_unstable_namespace(word, is_nested))
            return (struct edit){word, end + 2};
    }
    return (struct edit){word + without_counter(word, end - word), end};
}

static struct edit edit_punctuation(const char *at)
{
    const char *rest;
    if (*at == '[' && (rest = after(at, "[abi:"))) {
        rest = strchrnul(rest, ']');
        return (struct edit){at, *rest ? rest + 1 : rest};
    }
    if (*at == '<' && (rest = after(at, "<unnamed>::")))
        return (struct edit){at, rest, ANONYMOUS_SCOPE};
    return (struct edit){at[0] == ' ' && at[1] == '>' ? at : at + 1, at + 1};
}

void signature_append_stable(GString *out, const char *text)
{
    const char *rest = after(text, "void ");
    if (rest && *rest)
        text = rest;
    /* clang puts the source file's device and inode here. */
    rest = after(after_run(after(text, OFFLOAD_PREFIX), HEX_DIGITS), "_");
    if ((rest = after(after_run(rest, HEX_DIGITS), "_"))) {
        g_string_append(out, OFFLOAD_PREFIX);
        text = rest;
    }
    const char *uncopied = text;
    for (const char *at = text; *at;) {
        struct edit edit = is_identifier_char(*at) ? edit_word(at, at > text && at[-1] == ':')
                                                   : edit_punctuation(at);
        at = edit.resume;
        if (edit.keep_end == edit.resume)
            continue;
        g_string_append_len(out, uncopied, edit.keep_end - uncopied);
        g_string_append(out, edit.insertion ? edit.insertion : "");
        uncopied = at;
    }
    g_string_append(out, uncopied);
}

/* Within round, square or curly brackets, `<` and `>` may be operators, and do not count. */
struct nesting {
    int brackets;
    int angles;
};

/* `direction` is 1 when reading forwards and -1 backwards. True if outside all brackets. */
static inline bool nesting_step(struct nesting *nesting, char c, int direction)
{
    if (c == '(' || c == '{' || c == '[')
        nesting->brackets += direction;
    else if (c == ')' || c == '}' || c == ']')
        nesting->brackets -= direction;
    else if (nesting->brackets == 0 && (c == '<' || c == '>'))
        nesting->angles += c == '<' ? direction : -direction;
    return nesting->brackets <= 0 && nesting->angles <= 0;
}

const char *signature_group_end(const char *open, const char *end)
{
    struct nesting nesting = {0};
    while (open < end && !nesting_step(&nesting, *open, 1))
        open++;
    return open;
}

/* If the text before `*end` closes with `closer`, takes that group off and returns its inside. */
static struct span take_group(const char *text, const char **end, char closer)
{
    if (*end == text || (*end)[-1] != closer)
        return (struct span){0};
    struct nesting nesting = {0};
    for (const char *at = *end - 1; at > text; at--) {
        if (g_ascii_ispunct(*at) && nesting_step(&nesting, *at, -1)) {
            struct span inside = {at + 1, *end - 1};
            *end = at;
            return inside;
        }
    }
    return (struct span){0};
}

/* Reads backwards, because a return type can hold any expression. */
struct signature_parts signature_split(const char *signature)
{
    const char *end = signature + strlen(signature);
    const char *last_bracket = strrchr(signature, ')');
    if (last_bracket && last_bracket[1] == ' ' && !strpbrk(last_bracket, ":>"))
        end = last_bracket + 1;

    struct signature_parts parts = {.parameters = take_group(signature, &end, ')')};
    parts.arguments = take_group(signature, &end, '>');
    const char *start = end;
    for (struct nesting nesting = {0}; start > signature; start--) {
        bool outside = nesting_step(&nesting, start[-1], -1);
        if (outside && start[-1] == ' ' && start < end && parts.arguments.at &&
            !after(start, "const::"))
            break;
    }
    parts.name = (struct span){start, end};
    return parts;
}

bool signature_next_argument(struct span *list, struct span *argument)
{
    if (span_empty(*list))
        return false;
    const char *at = list->at, *end = list->end;
    struct nesting nesting = {0};
    while (at < end && !(nesting_step(&nesting, *at, 1) && *at == ','))
        at++;
    *argument = (struct span){list->at, at};
    list->at = at + (at < end);
    span_skip_blanks(list);
    return true;
}

struct span signature_line_number(struct span name)
{
    bool of_clang = after(name.at, OFFLOAD_PREFIX), of_nvhpc = after(name.at, "nvkernel_");
    for (const char *at = name.at; at < name.end; at++) {
        if (*at != '_')
            continue;
        const char *digits = at + 1;
        if (of_clang)
            digits = after(digits, "l");
        else if (of_nvhpc)
            digits = after(after_run(after(digits, "F"), DIGITS), "L");
        const char *rest = after_run(digits, DIGITS);
        if (!rest || rest > name.end)
            continue;
        bool of_openacc = after(rest, "_gpu") == name.end || after(rest, "_gpu__red") == name.end;
        if (of_openacc || of_nvhpc || (of_clang && rest == name.end))
            return (struct span){digits, rest};
    }
    return (struct span){0};
}
