#include "lib/code/variable_digest.h"

#include "lib/base/hash.h"
#include "lib/kernel/signature.h"

/* Literals and temporaries are numbered in the order of the file, or named after a function. */
static bool is_made_up(struct span name)
{
    return span_starts(name, "$") || span_starts(name, "__unnamed_") ||
           span_starts(name, "__const_") || span_starts(name, "__const.") ||
           span_starts(name, ".") || span_find(name, ".const_opt.") ||
           span_starts(name, "__PRETTY_FUNCTION__");
}

/* A function's static variable is "_ZZ", the function, "E" and its own name. */
static struct span without_function(struct span name)
{
    if (!span_starts(name, "_ZZ"))
        return name;
    for (const char *at = name.end - 1; at > name.at; at--)
        if (at[-1] == 'E' && g_ascii_isdigit(*at))
            return (struct span){at, name.end};
    return name;
}

/* The namespaces of a file's private names hold hashes of its path and contents. */
static uint64_t digest_name(const char *symbol)
{
    struct span rest = without_function(symbol_core(symbol));
    uint64_t digest = 0;
    if (is_made_up(rest))
        return digest;
    const char *kept = rest.at;
    while (!span_empty(rest)) {
        const char *part = rest.at;
        int32_t length;
        if (!span_take_number(&rest, &length) || (size_t)length > span_length(rest)) {
            rest.at = MAX(rest.at, part + 1);
            continue;
        }
        if (span_starts(rest, "_GLOBAL__N_") || span_starts(rest, "_INTERNAL_")) {
            digest = digest_bytes(kept, part - kept, digest);
            kept = rest.at + length;
        }
        rest.at += length;
    }
    return digest_bytes(kept, rest.end - kept, digest);
}

static bool is_source_path(struct span text)
{
    static const char *const endings[] = {".cu", ".cuh", ".h",   ".hpp", ".hh",  ".hxx",
                                          ".c",  ".cc",  ".cpp", ".cxx", ".inl", ".py"};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        if (span_ends(text, endings[i]))
            return !span_find(text, "%");
    return false;
}

/* assert() stores the path of its file, and the signature of its function. */
static struct span without_surroundings(const char *symbol, struct span value)
{
    struct span text = value;
    if (!is_made_up(span_of(symbol)) || span_empty(text) ||
        memchr(text.at, '\0', span_length(text)) != text.end - 1)
        return value;
    text.end--;
    if ((g_str_has_prefix(symbol, "__unnamed_") || strstr(symbol, "__PRETTY_FUNCTION__")) &&
        span_find(text, "(") &&
        (span_ends(text, ")") || span_ends(text, "]") || span_ends(text, " const")))
        return (struct span){text.at, text.at};
    if (!is_source_path(text))
        return value;
    while (span_take_past(&text, "/"))
        continue;
    return text;
}

uint64_t variable_digest(const struct code_module *module, const struct code_symbol *variable)
{
    const struct code_section *section = code_module_section(module, variable->section);
    uint64_t digest = digest_name(variable->name), held = span_length(section->bytes);
    if (section->use == SECTION_OTHER || variable->offset >= held ||
        variable->size > held - variable->offset) {
        uint64_t size = GUINT64_TO_LE(variable->size);
        return digest_bytes(&size, sizeof size, digest);
    }
    const char *start = section->bytes.at + variable->offset;
    struct span value =
        without_surroundings(variable->name, (struct span){start, start + variable->size});
    return digest_bytes(value.at, span_length(value), digest);
}
