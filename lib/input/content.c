#include "lib/input/content.h"

#include "lib/input/binary/fatbin.h"
#include "lib/input/binary/ptx.h"

#define TAR_MAGIC_OFFSET 257
/* A file in CuPy's cache starts with the SHA-1 of the rest, in hexadecimal. */
#define CUPY_CHECKSUM_BYTES 40
/* The byte after the class says that it is little-endian, as all with device code are. */
#define ELF64_MAGIC "\177ELF\2\1"
#define ELF32_MAGIC "\177ELF\1\1"

static const char *const packed_magics[] = {
    "PK\3\4", "PK\5\6", "!<arch>\n", "\x28\xb5\x2f\xfd", "\x50\x2a\x4d\x18", "\3757zXZ",
};

bool content_is_tar(struct span head)
{
    return span_length(head) > TAR_MAGIC_OFFSET &&
           span_starts((struct span){head.at + TAR_MAGIC_OFFSET, head.end}, "ustar");
}

static bool is_packed(struct span head)
{
    for (size_t i = 0; i < G_N_ELEMENTS(packed_magics); i++)
        if (span_starts(head, packed_magics[i]))
            return true;
    int32_t level;
    return content_is_tar(head) || (span_take(&head, "BZh") && span_take_number(&head, &level) &&
                                    span_starts(head, "AY&SY"));
}

static size_t measure_checksum(struct span head)
{
    size_t digits = 0;
    while (digits < MIN(span_length(head), CUPY_CHECKSUM_BYTES) &&
           g_ascii_isxdigit(head.at[digits]))
        digits++;
    return digits == CUPY_CHECKSUM_BYTES ? digits : 0;
}

enum content content_of(struct span head, size_t *skipped)
{
    *skipped = 0;
    if (span_starts(head, "\x1f\x8b"))
        return CONTENT_GZIP;
    if (span_starts(head, "!<thin>\n"))
        return CONTENT_THIN_ARCHIVE;
    struct span rest = {head.at + measure_checksum(head), head.end};
    bool is_binary = span_starts(rest, ELF64_MAGIC) || span_starts(rest, ELF32_MAGIC) ||
                     span_starts(rest, FATBIN_MAGIC);
    if (!is_binary && is_packed(head))
        return CONTENT_PACKED;
    span_take(&rest, UTF8_BYTE_ORDER_MARK);
    if (!is_binary && !ptx_begins(rest))
        return CONTENT_OTHER;
    *skipped = rest.at - head.at;
    return is_binary ? CONTENT_BINARY : CONTENT_PTX;
}

bool content_is_foreign(struct span head)
{
    return !span_empty(head) && *head.at && memchr(head.at, '\0', span_length(head)) &&
           !span_starts(head, "\xff\xfe") && !span_starts(head, "\xfe\xff");
}
