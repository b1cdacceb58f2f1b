#include "lib/kernel/highlights.h"

#include "lib/kernel/signature.h"

#define NESTING_MAX 24
#define HIGHLIGHTS_MAX 48
#define BRIEF_BYTES_MAX 16
#define SEPARATOR ", "

enum subject {
    SUBJECT_FUNCTION, /* one whose address is an argument */
    SUBJECT_OWN_CODE, /* the function that holds a lambda, or a type from outside the libraries */
    SUBJECT_OWN_SETTINGS, /* such a type with numbers, among the kernel's own arguments */
    SUBJECT_TILE,         /* "GemmShape<128, 128, 32>" */
    SUBJECT_SETTINGS,     /* a type with other numbers: "Rank<3>" */
    SUBJECT_VALUE,        /* a number or flag among the kernel's own arguments */
    SUBJECT_ARGUMENT,     /* a plain type among them */
    SUBJECT_TYPE,         /* one further in: "half_t", "MulFunctor<float>" */
    SUBJECT_CONTAINER,    /* one of the kernel's own arguments, without its arguments */
    SUBJECT_COUNT,
};

/* Highlights are taken in order of rank. Each further one on a subject ranks later by `step`. */
static const struct {
    int first, step;
} ranks[SUBJECT_COUNT] = {
    [SUBJECT_OWN_CODE] = {0, 3}, [SUBJECT_TILE] = {1, 5},      [SUBJECT_VALUE] = {2, 0},
    [SUBJECT_ARGUMENT] = {2, 0}, [SUBJECT_CONTAINER] = {3, 4}, [SUBJECT_TYPE] = {4, 1},
    [SUBJECT_SETTINGS] = {4, 2}, [SUBJECT_FUNCTION] = {-1, 2}, [SUBJECT_OWN_SETTINGS] = {-1, 3},
};

struct highlight {
    size_t start, length; /* in the collection's text */
    int rank;
    bool shown;
};

struct collection {
    GString *text;
    struct highlight all[HIGHLIGHTS_MAX];
    int count;
    int count_by_subject[SUBJECT_COUNT];
};

/* Makes a highlight of the text from `start` on, unless it is one already. */
static void add(struct collection *collection, size_t start, enum subject subject)
{
    const char *text = collection->text->str;
    size_t length = collection->text->len - start;
    int rank = ranks[subject].first + ranks[subject].step * collection->count_by_subject[subject];
    /* Half of the places are kept for what ranks first. */
    bool wanted = length && collection->count < (rank < 4 ? HIGHLIGHTS_MAX : HIGHLIGHTS_MAX / 2);
    for (int i = 0; wanted && subject != SUBJECT_VALUE && i < collection->count; i++)
        wanted = collection->all[i].length != length ||
                 memcmp(text + collection->all[i].start, text + start, length) != 0;
    if (!wanted) {
        g_string_truncate(collection->text, start);
        return;
    }
    collection->all[collection->count++] = (struct highlight){start, length, rank};
    collection->count_by_subject[subject]++;
}

/* The number in "128", "(Mode)2", "true" or "cute::C<128>"; empty for anything else. */
static struct span value_of(struct span text)
{
    if (span_take_end(&text, ">") &&
        !(span_take(&text, "cute::C<") || span_take(&text, "cute::Int<")))
        return span_of("");
    if (span_is(text, "true") || span_is(text, "false"))
        return span_of(*text.at == 't' ? "1" : "0");
    if (span_starts(text, "("))
        span_take_past(&text, ")");
    struct span number = text;
    int64_t unused;
    span_take(&number, "-");
    return span_take_int64(&number, &unused) && span_empty(number) ? text : span_of("");
}

static bool is_from_library(struct span name)
{
    static const char *const libraries[] = {
        "std::",    "cuda::", "thrust::", "cub::",   "cutlass::", "cute::",   "at::",  "c10::",
        "Kokkos::", "RAJA::", "camp::",   "Eigen::", "amrex::",   "alpaka::", "__",    "unsigned ",
        "long",     "int",    "short",    "char",    "bool",      "void",     "float", "double"};
    for (size_t i = 0; i < G_N_ELEMENTS(libraries); i++)
        if (span_starts(name, libraries[i]))
            return true;
    return false;
}

static struct span without_namespaces(struct span name)
{
    while (span_take_past(&name, "::"))
        continue;
    return name;
}

/* Appends the arguments in angle brackets, unless none is left. */
static void append_arguments(GString *text, struct span list, bool values_only)
{
    const char *separator = "<";
    for (struct span argument; signature_next_argument(&list, &argument);) {
        struct span value = value_of(argument);
        if (span_empty(value) && values_only)
            continue;
        g_string_append(text, separator);
        span_append(text, span_empty(value) ? without_namespaces(argument) : value);
        separator = SEPARATOR;
    }
    g_string_append(text, *separator == '<' ? "" : ">");
}

/* Which subject a library's type is, by its arguments; SUBJECT_CONTAINER if they say little. */
static enum subject classify_arguments(struct span list)
{
    bool is_plain = !span_find(list, "<") && !span_starts(list, "int,");
    int values = 0, large_values = 0;
    for (struct span argument; signature_next_argument(&list, &argument);) {
        values += !span_empty(value_of(argument));
        large_values += span_length(value_of(argument)) > 1;
    }
    if (values)
        return large_values ? SUBJECT_TILE : SUBJECT_SETTINGS;
    return is_plain ? SUBJECT_TYPE : SUBJECT_CONTAINER;
}

/* "scatter<2>::lambda#1", from "app::scatter<2>::lambda#1::operator::lambda#3". */
static void add_lambda(struct collection *collection, struct span type, struct span name,
                       struct span arguments)
{
    size_t start = collection->text->len;
    const char *first = span_find(name, "::lambda#");
    span_append(collection->text,
                without_namespaces((struct span){name.at, first ? first : name.end}));
    if (!first)
        append_arguments(collection->text, arguments, true);
    g_string_append(collection->text, "::lambda");
    for (int32_t number, shown = 0; span_take_past(&type, "lambda#");)
        if (span_take_number(&type, &number))
            g_string_append_printf(collection->text, "%c%d", shown++ ? '.' : '#', number);
    add(collection, start, SUBJECT_OWN_CODE);
}

/* "&draw", from "&(float app::draw<State>(State*, int))". `function` is what the brackets hold. */
static void add_function(struct collection *collection, struct span function)
{
    struct span name = {function.at, function.at};
    for (const char *at = function.at; at < function.end && *at != '('; at++) {
        if (*at == '<')
            at = signature_group_end(at, function.end);
        else if (is_identifier_char(*at))
            name = (struct span){name.end == at ? name.at : at, at + 1};
    }
    size_t start = collection->text->len;
    span_append(g_string_append_c(collection->text, '&'), name);
    add(collection, start, SUBJECT_FUNCTION);
}

/* `by_arguments` is what classify_arguments says of the type. */
static enum subject subject_of(enum subject by_arguments, bool is_own, int depth)
{
    bool has_values = by_arguments == SUBJECT_TILE || by_arguments == SUBJECT_SETTINGS;
    if (is_own)
        return depth == 0 && has_values ? SUBJECT_OWN_SETTINGS : SUBJECT_OWN_CODE;
    return depth == 0 && by_arguments == SUBJECT_TYPE ? SUBJECT_ARGUMENT : by_arguments;
}

static void collect(struct collection *collection, struct span list, int depth);

static void collect_type(struct collection *collection, struct span type, int depth)
{
    GString *text = collection->text;
    size_t start = text->len;
    const char *open = span_find(type, "<");
    struct span name = {type.at, open ? open : type.end}, arguments = {type.end, type.end};
    if (open)
        arguments = (struct span){open + 1, signature_group_end(open, type.end)};

    /* A lambda that wraps another is a library's; the innermost is the user's. */
    if (span_find(type, "lambda#")) {
        if (!span_find(arguments, "lambda#"))
            add_lambda(collection, type, name, arguments);
    } else {
        enum subject subject = classify_arguments(arguments);
        bool is_brief = span_length(arguments) <= BRIEF_BYTES_MAX && !span_find(arguments, "<");
        bool is_own = !is_from_library(name);
        if (is_own || subject != SUBJECT_CONTAINER || depth == 0) {
            span_append(text, without_namespaces(name));
            append_arguments(text, arguments, subject != SUBJECT_TYPE && !is_brief);
            add(collection, start, subject_of(subject, is_own, depth));
        }
        if (subject == SUBJECT_TYPE)
            return;
    }
    if (depth < NESTING_MAX)
        collect(collection, arguments, depth + 1);
}

static void collect(struct collection *collection, struct span list, int depth)
{
    for (struct span argument; signature_next_argument(&list, &argument);) {
        struct span value = value_of(argument);
        if (span_take(&argument, "&(")) {
            add_function(collection, argument);
        } else if (span_empty(value)) {
            collect_type(collection, argument, depth);
        } else if (depth == 0) {
            span_append(collection->text, value);
            add(collection, collection->text->len - span_length(value), SUBJECT_VALUE);
        }
    }
}

static struct highlight *best_that_fits(struct collection *collection, size_t room)
{
    struct highlight *best = NULL;
    for (struct highlight *each = collection->all; each < collection->all + collection->count;
         each++)
        if (!each->shown && each->length + strlen(SEPARATOR) <= room &&
            (!best || each->rank < best->rank))
            best = each;
    return best;
}

void highlights_append(GString *out, struct span arguments, size_t room)
{
    g_autoptr(GString) text = g_string_new(NULL);
    struct collection collection = {text};
    collect(&collection, arguments, 0);
    room += strlen(SEPARATOR);
    for (struct highlight *best; (best = best_that_fits(&collection, room));) {
        best->shown = true;
        room -= best->length + strlen(SEPARATOR);
    }
    size_t start = out->len;
    for (const struct highlight *each = collection.all; each < collection.all + collection.count;
         each++) {
        if (!each->shown)
            continue;
        g_string_append(out, out->len > start ? SEPARATOR : "");
        g_string_append_len(out, text->str + each->start, each->length);
    }
}
