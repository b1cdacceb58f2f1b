#include "lib/kernel/spelling.h"

#include "lib/kernel/signature.h"

#define NESTING_MAX 64
#define GROWTH_MAX 64

struct respelling {
    GString *out;
    size_t limit;      /* past this length of `out`, T1 is no longer replaced */
    GArray *arguments; /* struct span: what T1, T2... stand for, or NULL outside the parameters */
    guint pack_offset; /* which element of a pack is being spelled */
    int depth;
};

static void respell_list(struct respelling *respelling, struct span list);
static void respell_type(struct respelling *respelling, struct span type);

static bool is_number(struct span text)
{
    span_take(&text, "-");
    const char *digits = text.at;
    while (span_at_digit(text))
        text.at++;
    return span_empty(text) && text.at > digits;
}

/* "(unsigned long)8" becomes "8ul". */
static bool respell_number(GString *out, struct span text)
{
    static const char *const suffixes[][2] = {
        {"(int)", ""},         {"(unsigned int)", "u"},
        {"(long)", "l"},       {"(unsigned long)", "ul"},
        {"(long long)", "ll"}, {"(unsigned long long)", "ull"},
    };
    if (span_is(text, "(bool)0") || span_is(text, "(bool)1")) {
        g_string_append(out, span_ends(text, "1") ? "true" : "false");
        return true;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        struct span number = text;
        if (span_take(&number, suffixes[i][0]) && is_number(number)) {
            span_append(out, number);
            g_string_append(out, suffixes[i][1]);
            return true;
        }
    }
    return false;
}

/* Consumes the bracket at the start of `text` up to its partner, and returns what they enclose. */
static struct span take_bracketed(struct span *text)
{
    struct span inside = {text->at + 1, signature_group_end(text->at, text->end)};
    inside.at = MIN(inside.at, inside.end);
    text->at = inside.end + (inside.end < text->end);
    return inside;
}

/* NVIDIA's "[lambda(int) (instance 2)]" and LLVM's "'lambda0'(int)" are "{lambda(int)#2}". */
static bool respell_lambda(struct respelling *respelling, struct span *text)
{
    struct span rest = *text;
    int32_t number = -1;
    bool of_llvm = span_take(&rest, "'lambda");
    if (of_llvm)
        span_take_number(&rest, &number);
    if (!span_take(&rest, of_llvm ? "'" : "[lambda") || !span_starts(rest, "("))
        return false;
    struct span parameters = take_bracketed(&rest);
    if (!of_llvm && !(span_take(&rest, " (instance ") && span_take_number(&rest, &number) &&
                      span_take(&rest, ")]")))
        return false;
    g_string_append(respelling->out, "{lambda(");
    respell_list(respelling, parameters);
    g_string_append_printf(respelling->out, ")#%" G_GINT64_FORMAT "}",
                           (int64_t)number + (of_llvm ? 2 : 0));
    *text = rest;
    return true;
}

/* Consumes "T2" and returns 2; else 0. */
static guint take_template_parameter(struct span *text)
{
    struct span rest = *text;
    int32_t number;
    if (!span_take(&rest, "T") || !span_take_number(&rest, &number) ||
        (!span_empty(rest) && is_identifier_char(*rest.at)))
        return 0;
    *text = rest;
    return number;
}

static void respell_template_parameter(struct respelling *respelling, struct span *type)
{
    struct span rest = *type;
    GArray *arguments = respelling->arguments;
    guint number = arguments ? take_template_parameter(&rest) : 0;
    if (!number || number + respelling->pack_offset > arguments->len ||
        respelling->out->len > respelling->limit)
        return;
    respelling->arguments = NULL;
    respell_type(respelling,
                 g_array_index(arguments, struct span, number - 1 + respelling->pack_offset));
    respelling->arguments = arguments;
    *type = rest;
}

/* GNU leaves out the "void" of "void run<2>(int)::{lambda()#1}". */
static struct span without_return_type(struct span type)
{
    const char *name = type.at;
    for (struct span rest = type; !span_empty(rest);) {
        bool follows_arguments = rest.at > type.at && rest.at[-1] == '>';
        if (*rest.at == '(' && follows_arguments) {
            take_bracketed(&rest);
            bool is_scope = span_starts(rest, "::") || span_starts(rest, " const::");
            return is_scope ? (struct span){name, type.end} : type;
        }
        if (span_starts(rest, ANONYMOUS_SCOPE) || *rest.at == '<')
            take_bracketed(&rest);
        else if (*rest.at == '(')
            break;
        else if (*rest.at++ == ' ')
            name = rest.at;
    }
    return type;
}

/* Copies `text` up to its first "*" or "&" if `base_only`, and respells what brackets enclose. */
static void respell_parts(struct respelling *respelling, struct span *text, bool base_only)
{
    GString *out = respelling->out;
    while (!span_empty(*text)) {
        if (span_starts(*text, " *") || span_starts(*text, " &"))
            text->at++;
        char next = *text->at;
        if (base_only && (next == '*' || next == '&' || span_starts(*text, " (")))
            return;
        if (respell_lambda(respelling, text))
            continue;
        g_string_append_c(out, next);
        if ((next == '<' || next == '(') && signature_group_end(text->at, text->end) < text->end) {
            respell_list(respelling, take_bracketed(text));
            g_string_append_c(out, text->at[-1]);
        } else if (next == '<' || next == '(') {
            span_append(out, (struct span){text->at + 1, text->end});
            text->at = text->end;
        } else {
            text->at++;
        }
        if ((next == '*' && !span_empty(*text) && g_ascii_isalpha(*text->at)) ||
            (next == '(' && span_starts(*text, "[")))
            g_string_append_c(out, ' ');
    }
}

static void respell_type(struct respelling *respelling, struct span type)
{
    if (respell_number(respelling->out, type))
        return;
    bool is_const = span_take(&type, "const "), is_volatile = span_take(&type, "volatile ");
    type = without_return_type(type);
    respell_template_parameter(respelling, &type);
    respell_parts(respelling, &type, true);
    g_string_append(respelling->out, is_const ? " const" : "");
    g_string_append(respelling->out, is_volatile ? " volatile" : "");
    respell_parts(respelling, &type, false);
}

/* How many types "const T2 *..." stands for, taking the pack to be the last template parameter. */
static guint pack_length(const struct respelling *respelling, struct span pattern)
{
    for (; !span_empty(pattern); pattern.at++) {
        guint number = take_template_parameter(&pattern);
        if (number)
            return respelling->arguments->len - MIN(number - 1, respelling->arguments->len);
        if (span_empty(pattern))
            break;
    }
    return 1;
}

static void respell_list(struct respelling *respelling, struct span list)
{
    GString *out = respelling->out;
    if (respelling->depth == NESTING_MAX) {
        span_append(out, list);
        return;
    }
    respelling->depth++;
    size_t start = out->len;
    for (struct span type; signature_next_argument(&list, &type);) {
        bool is_pack = respelling->arguments && respelling->depth == 1 && !span_is(type, "...") &&
                       span_take_end(&type, "...");
        guint count = is_pack ? pack_length(respelling, type) : 1;
        for (guint i = 0; i < count && (i == 0 || out->len <= respelling->limit); i++) {
            if (is_pack)
                respelling->pack_offset = i;
            g_string_append(out, out->len > start ? ", " : "");
            respell_type(respelling, type);
        }
        if (is_pack)
            respelling->pack_offset = 0;
    }
    respelling->depth--;
}

void spelling_append_gnu(GString *out, const char *signature)
{
    struct signature_parts parts = signature_split(signature);
    struct respelling respelling = {out, out->len + GROWTH_MAX * strlen(signature)};
    const char *copied = signature;
    g_autoptr(GArray) arguments = g_array_new(false, false, sizeof(struct span));
    if (parts.arguments.at) {
        span_append(out, (struct span){copied, parts.arguments.at});
        respell_list(&respelling, parts.arguments);
        copied = parts.arguments.end;
        for (struct span argument; signature_next_argument(&parts.arguments, &argument);)
            g_array_append_val(arguments, argument);
        respelling.arguments = arguments;
    }
    if (parts.parameters.at) {
        span_append(out, (struct span){copied, parts.parameters.at});
        respell_list(&respelling, parts.parameters);
        copied = parts.parameters.end;
    }
    g_string_append(out, copied);
}

static void append_loose_word(GString *out, struct span *text, enum namespaces namespaces)
{
    struct span word = {text->at, text->at};
    while (word.end < text->end && is_identifier_char(*word.end))
        word.end++;
    text->at = word.end;
    bool owns_lambda = span_starts(*text, "::{");
    if (namespaces == NAMESPACES_DROPPED && !owns_lambda && span_take(text, "::"))
        return;
    while (span_at_digit(word) && (span_take_end(&word, "u") || span_take_end(&word, "l")))
        continue;
    span_append(out, span_is(word, "true")    ? span_of("1")
                     : span_is(word, "false") ? span_of("0")
                                              : word);
}

/* `text` starts with "(". */
static void append_loose_brackets(GString *out, struct span *text, char previous)
{
    struct span rest = *text, inside = take_bracketed(&rest);
    bool is_cast = span_at_digit(rest) || span_starts(rest, "-");
    bool are_parameters = is_identifier_char(previous) || previous == '>' || previous == ')';
    if (inside.end == text->end)
        span_append(out, *text);
    /* Other brackets, as in "&(f(int))", go, and what they enclose is read next. */
    text->at = is_cast || are_parameters || inside.end == text->end ? rest.at : inside.at;
}

void spelling_append_loose(GString *out, struct span text, enum namespaces namespaces)
{
    int opened = 0;
    for (const char *start = text.at; !span_empty(text);) {
        if (is_identifier_char(*text.at)) {
            append_loose_word(out, &text, namespaces);
        } else if (span_take(&text, ANONYMOUS_SCOPE)) {
            continue;
        } else if (*text.at == '(' && opened < NESTING_MAX) {
            const char *open = text.at;
            append_loose_brackets(out, &text, open > start ? open[-1] : ' ');
            opened += text.at == open + 1;
        } else {
            opened -= *text.at == ')' && opened > 0;
            if (*text.at != ' ' && *text.at != ')')
                g_string_append_c(out, *text.at);
            text.at++;
        }
    }
}
