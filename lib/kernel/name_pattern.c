/* Users' patterns for kernel names. */
#include "lib/kernel/name.h"

#include <string.h>

static const char *skip_blanks(const char *text)
{
    while (*text == ' ' || *text == '\t')
        text++;
    return text;
}

/* With `before_parameters`, the pattern may also end where a template's parameters begin. */
static bool glob_matches(const char *pattern, const char *text, bool before_parameters)
{
    const char *retry_pattern = NULL, *retry_text = NULL, *start = text;
    for (;;) {
        pattern = skip_blanks(pattern);
        text = skip_blanks(text);
        if (*pattern == '*') {
            retry_pattern = ++pattern;
            retry_text = text;
            if (!*pattern)
                return true;
            continue;
        }
        if (!*pattern && before_parameters && !retry_pattern && *text == '(' && text > start &&
            text[-1] == '>')
            return true;
        if (!*text)
            return !*pattern;
        bool escaped = pattern[0] == '\\' && pattern[1];
        if (*pattern == '?' || pattern[escaped] == *text) {
            pattern += 1 + escaped;
            text++;
        } else if (retry_pattern) {
            pattern = retry_pattern;
            text = ++retry_text;
        } else {
            return false;
        }
    }
}

bool kernel_pattern_matches(const char *pattern, const char *text)
{
    return glob_matches(pattern, text, false);
}

/* Tries the name whole, and then without each of its leading namespaces. */
static bool matches_in_any_scope(const char *pattern, const char *name, bool before_parameters)
{
    while (!glob_matches(pattern, name, before_parameters)) {
        name += strcspn(name, ":<(");
        if (*pattern == '*' || name[0] != ':' || name[1] != ':')
            return false;
        name += 2;
    }
    return true;
}

bool kernel_name_matches(const struct record *record, const char *pattern)
{
    const struct kernel_name *name = record->name;
    if (!name)
        return false;
    /* Wildcards would find "*f32*" or "a*" in a key, and "*Pf*" in any symbol, by accident. */
    bool means_symbol = pattern[0] == '_' || pattern[0] == '$';
    return !g_strcmp0(pattern, record->symbol) ||
           matches_in_any_scope(pattern, name->short_name, false) ||
           matches_in_any_scope(pattern, name->family, false) ||
           matches_in_any_scope(pattern, name->signature, true) ||
           strcmp(pattern, name->key) == 0 ||
           (means_symbol && record->symbol && glob_matches(pattern, record->symbol, false));
}

void kernel_pattern_append_literal(GString *out, const char *text)
{
    for (; *text; text++) {
        if (strchr("*?\\", *text))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *text);
    }
}
