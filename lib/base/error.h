/* The one error domain. The daemon maps a code to an HTTP status; the CLI exits with 2. */
#pragma once
#include <glib.h>
#include <stdbool.h>

#define PTX_ERROR (error_quark())

enum error_code {
    ERROR_INVALID,      /* the request is malformed */
    ERROR_UNAUTHORIZED, /* a token is missing or unknown */
    ERROR_FORBIDDEN,
    ERROR_NOT_FOUND,
    ERROR_CONFLICT,
    ERROR_TOO_LARGE,
    ERROR_UNUSABLE, /* well formed, but there is nothing to store or judge */
    ERROR_BUSY,     /* worth trying again */
    ERROR_DISK_FULL,
    ERROR_UNREACHABLE, /* no answer from the server; worth trying again */
    ERROR_IO,
    ERROR_SHORT_HISTORY, /* nothing to judge against, but more of git's history may bring it */
};

GQuark error_quark(void);

/* Sets `*error` and returns false, for `return fail(error, ...)`. */
bool fail(GError **error, enum error_code code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The same for functions that return a pointer: always NULL. */
#define fail_null(...) (fail(__VA_ARGS__), NULL)
