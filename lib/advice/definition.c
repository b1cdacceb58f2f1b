#include "lib/advice/definition.h"

#include <stdlib.h>

/* A line table puts a kernel on the line of its name, or near it if a macro defines it. */
#define NEAR_LINES 8

static bool is_word_character(char character)
{
    return g_ascii_isalnum(character) || character == '_' || character == '$';
}

/* Where the comment, literal or directive that starts at `at` ends; `at` if none starts there. */
static const char *skip_inert(const char *text, const char *at)
{
    const char *end = at;
    if (at[0] == '/' && at[1] == '*')
        return (end = strstr(at + 2, "*/")) ? end + 2 : at + strlen(at);
    if ((at[0] == '/' && at[1] == '/') || (at[0] == '#' && (at == text || at[-1] == '\n')))
        return at + strcspn(at, "\n");
    /* After a digit, an apostrophe separates thousands. */
    if (*at != '"' && (*at != '\'' || (at > text && g_ascii_isxdigit(at[-1]))))
        return at;
    for (end++; *end && *end != *at && *end != '\n'; end++)
        end += *end == '\\' && end[1];
    return end + (*end == *at);
}

/* A copy with blanks for all of those, and with the same offsets. */
static char *code_only(struct span text)
{
    char *code = span_dup(text);
    for (char *at = code; *at;) {
        const char *end = skip_inert(code, at);
        if (end == at)
            at++;
        for (; at < end; at++)
            *at = *at == '\n' ? '\n' : ' ';
    }
    return code;
}

static const char *find_word(const char *code, struct span within, const char *word)
{
    for (const char *at; (at = span_find(within, word)); within.at = at + 1)
        if ((at == code || !is_word_character(at[-1])) && !is_word_character(at[strlen(word)]))
            return at;
    return NULL;
}

static const char *find_either(const char *code, struct span within, const char *as_written,
                               const char *as_preprocessed)
{
    const char *found = find_word(code, within, as_written);
    return found ? found : find_word(code, within, as_preprocessed);
}

static const char *skip_space(const char *at)
{
    while (g_ascii_isspace(*at))
        at++;
    return at;
}

/* Past the bracket that closes the one at `at`, and any space after it. */
static const char *skip_brackets(const char *at, char open, char close)
{
    for (int depth = 0; *at && *at != ';' && (depth > 0 || *at == open);) {
        depth += (*at == open) - (*at == close);
        at++;
        if (depth == 0)
            break;
    }
    return skip_space(at);
}

static char *tidy_argument(struct span argument)
{
    GString *tidy = g_string_new(NULL);
    for (const char *at = skip_space(argument.at); at < argument.end; at++)
        if (!g_ascii_isspace(*at) || !g_ascii_isspace(at[-1]))
            g_string_append_c(tidy, g_ascii_isspace(*at) ? ' ' : *at);
    return g_strchomp(g_string_free(tidy, false));
}

static void read_bounds(struct definition *definition, const char *code, const char *bounds)
{
    const char *at = strchr(bounds, '(');
    const char *start = at + 1;
    for (int depth = 0, index = 0; *at; at++) {
        depth += (*at == '(') - (*at == ')');
        if (depth > 1 || (depth == 1 && *at != ','))
            continue;
        if (index == 0 || index == 2)
            *(index ? &definition->cluster : &definition->threads) =
                tidy_argument((struct span){start, at});
        start = at + 1;
        index++;
        if (depth == 0)
            break;
    }
    definition->bounds_at = bounds - code;
    definition->bounds_end = start - code;
}

/* Goes by the last marker of the form `# 12 "file"` before the offset, if there is one. */
static int find_line(struct span text, size_t offset, char **file)
{
    int lines_between = 0;
    for (const char *end = memrchr(text.at, '\n', offset); end; lines_between++) {
        const char *before = memrchr(text.at, '\n', end - text.at);
        struct span line = {before ? before + 1 : text.at, end};
        int32_t number;
        if (span_take(&line, "# ") && span_take_number(&line, &number) && span_take(&line, " \"")) {
            g_autofree char *escaped = span_dup(span_take_field(&line, '"'));
            if (file)
                *file = g_strcompress(escaped);
            return number + lines_between;
        }
        end = before;
    }
    return 1 + lines_between;
}

static void definition_clear(void *data)
{
    struct definition *definition = data;
    g_free(definition->file);
    g_free(definition->threads);
    g_free(definition->cluster);
}

const char *definition_word(const char *family)
{
    return strrchr(family, ':') ? strrchr(family, ':') + 1 : family;
}

GArray *definitions_find(GBytes *source, const char *family)
{
    const char *start = g_bytes_get_data(source, NULL);
    struct span text = {start, start + g_bytes_get_size(source)};
    GArray *definitions = g_array_new(false, false, sizeof(struct definition));
    g_array_set_clear_func(definitions, definition_clear);
    const char *word = definition_word(family);
    g_autofree char *code = code_only(text);
    struct span rest = span_of(code);
    for (const char *at; *word && (at = find_word(code, rest, word)); rest.at = at + 1) {
        const char *parameters = skip_brackets(skip_space(at + strlen(word)), '<', '>');
        if (*parameters != '(')
            continue;
        struct span head = {at, at};
        while (head.at > code && !strchr(";{}", head.at[-1]))
            head.at--;
        const char *global = find_either(code, head, "__global__", "global");
        const char *body = skip_brackets(parameters, '(', ')');
        bool is_cuda = global && body[strcspn(body, ";{")] == '{';
        if (!is_cuda && !span_ends(head, "def "))
            continue;
        struct definition definition = {.global_at = is_cuda ? global - code : 0};
        definition.line = definition.bounds_line = find_line(text, at - code, &definition.file);
        const char *bounds = find_either(code, head, "__launch_bounds__", "launch_bounds");
        if (is_cuda && bounds && span_find((struct span){bounds, at}, "(")) {
            read_bounds(&definition, code, bounds);
            definition.bounds_line = find_line(text, definition.bounds_at, NULL);
        }
        g_array_append_val(definitions, definition);
    }
    return definitions;
}

const struct definition *definitions_nearest(const GArray *definitions, const char *file, int line)
{
    const struct definition *nearest = NULL;
    int least = NEAR_LINES + 1;
    for (guint i = 0; i < definitions->len; i++) {
        const struct definition *each = &g_array_index(definitions, struct definition, i);
        if ((!file || (each->file && g_str_equal(basename(each->file), basename(file)))) &&
            abs(each->line - line) < least) {
            least = abs(each->line - line);
            nearest = each;
        }
    }
    return nearest;
}

char *definition_bounds_arguments(const struct definition *definition, const char *threads,
                                  int min_blocks)
{
    g_assert(definition || threads);
    const char *cluster = definition ? definition->cluster : NULL;
    return g_strdup_printf("%s, %d%s%s", threads ? threads : definition->threads, min_blocks,
                           cluster ? ", " : "", cluster ? cluster : "");
}

GString *definition_set_bounds(struct span preprocessed, const struct definition *definition,
                               const char *arguments)
{
    GString *edited = g_string_new_len(preprocessed.at, (gssize)span_length(preprocessed));
    /* Markers may stand among the old arguments, and must stay. */
    g_autofree char *old = code_only(
        (struct span){edited->str + definition->bounds_at, edited->str + definition->bounds_end});
    for (size_t i = 0; old[i]; i++)
        if (!g_ascii_isspace(old[i]))
            edited->str[definition->bounds_at + i] = ' ';
    /* This goes into `__attribute__((global))`, just before that word. */
    g_autofree char *attribute = g_strdup_printf("launch_bounds(%s))) __attribute__((", arguments);
    return g_string_insert(edited, (gssize)definition->global_at, attribute);
}
