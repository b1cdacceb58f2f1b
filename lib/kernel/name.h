/* Readable names and stable keys for symbols. */
#pragma once
#include "lib/kernel/facts.h"

/* Raise when a symbol would be named differently: the store then names its symbols again. */
#define NAMING_VERSION 3

/* Four strings that the store can keep, and hand back without demangling again. */
struct kernel_name {
    /* Demangled in full, free of directory hashes and of version and architecture namespaces. The
     * symbol itself where it cannot be demangled. */
    const char *signature;
    const char *key;        /* 16 hex digits: a digest of the signature */
    const char *short_name; /* "rms_norm_f32<1024, true>": no parameters, of bounded length */
    const char *family;     /* "ns::rms_norm_f32": what overloads and instantiations share */
};

/* Gives a name to every record that has a symbol and no name, within bounded time and memory.
 * Safe in a threaded program. Fails if no process can be started, or with ERROR_TOO_LARGE for a
 * flood of names that explode when demangled; a few such names just stay mangled. */
bool kernel_names_assign(struct facts *facts, GError **error);

/* Whether a user's pattern names this record: its short name, family or signature (each with or
 * without namespaces), key or symbol, whole. `*` and `?` are wildcards unless a backslash precedes
 * them, and blanks do not count. A record without a name matches nothing. */
bool kernel_name_matches(const struct record *record, const char *pattern);

/* The same kind of pattern against any text, such as a path. */
bool kernel_pattern_matches(const char *pattern, const char *text);

/* Appends the pattern that matches `text` alone. */
void kernel_pattern_append_literal(GString *out, const char *text);
