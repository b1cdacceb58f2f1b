/* The text of kernel names: what in it is noise, and how the rest divides. */
#pragma once
#include "lib/base/span.h"

#define ANONYMOUS_SCOPE "(anonymous namespace)::"

/* "ns::scale<float, 4>(float*)" is "ns::scale", "float, 4" and "float*". A part that is absent is
 * all NULL. */
struct signature_parts {
    struct span name;
    struct span arguments;
    struct span parameters;
};

/* The symbol without what compilers put around a file-local one to make it unique. */
struct span symbol_core(const char *symbol);

/* The file that a file-local symbol names as its own, with `_` for punctuation ("scan_cu"). */
struct span symbol_origin(const char *symbol);

/* Appends demangled `text` without the parts that vary while the kernel stays the same. */
void signature_append_stable(GString *out, const char *text);

struct signature_parts signature_split(const char *signature);

/* Takes the first of a list of template arguments. False if there is none. */
bool signature_next_argument(struct span *list, struct span *argument);

/* The bracket that closes the one at `open`, or `end`. */
const char *signature_group_end(const char *open, const char *end);

/* The digits of the source line that an OpenACC or OpenMP compiler put in a name. */
struct span signature_line_number(struct span name);

static inline bool is_identifier_char(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '$' || (c & 0x80);
}
