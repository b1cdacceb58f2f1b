/* Tells what a file is from its first bytes. Its name plays no part. */
#pragma once
#include "lib/base/span.h"

/* Enough for the comments that may precede PTX, and for what Triton says of a kernel. */
#define CONTENT_HEAD_BYTES (32 * 1024)

enum content {
    CONTENT_OTHER, /* perhaps a log */
    CONTENT_GZIP,
    CONTENT_ZSTD,
    CONTENT_PACKED, /* any other compressed file or archive */
    CONTENT_THIN_ARCHIVE,
    CONTENT_BINARY, /* what container_open takes */
    CONTENT_PTX,
    CONTENT_WINDOWS, /* an object, library or program */
};

/* `*skipped` is set to the length of what precedes a binary or PTX in the file. */
enum content content_of(struct span head, size_t *skipped);
bool content_is_code(enum content content);
bool content_is_packed(enum content content);
/* Whether the sections of a CONTENT_WINDOWS file include nvcc's. */
bool content_has_windows_code(struct span head);
bool content_is_tar(struct span head);
/* Whether it is plainly no text, as a picture is not. Good only for wording a message. */
bool content_is_foreign(struct span head);
