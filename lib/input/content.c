#include "lib/input/content.h"

#include "lib/input/binary/container.h"
#include "lib/input/binary/elf_file.h"
#include "lib/input/binary/fatbin.h"
#include "lib/input/binary/ptx.h"
#include "lib/input/thin_archive.h"

#define TAR_MAGIC_OFFSET 257
/* A file in CuPy's cache starts with the SHA-1 of the rest, in hexadecimal. */
#define CUPY_CHECKSUM_BYTES 40
/* The byte after the class says that it is little-endian, as all with device code are. */
#define ELF64_MAGIC "\177ELF\2\1"
#define ELF32_MAGIC "\177ELF\1\1"

#define COFF_X64 0x8664
#define COFF_ARM64 0xaa64
#define COFF_BIG_OBJECT 0xffff0000
#define COFF_BIG_MACHINE_OFFSET 6
#define COFF_HEADER_BYTES 20
/* Offset and width, for span_number. */
#define COFF_OPTIONAL_HEADER_SIZE 16, 2
#define PE_HEADER_OFFSET 60, 4

static const char *const packed_magics[] = {
    "PK\3\4",
    "PK\5\6",
    "!<arch>\n",
    "\3757zXZ",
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

bool content_is_code(enum content content)
{
    return content == CONTENT_BINARY || content == CONTENT_PTX;
}

bool content_is_packed(enum content content)
{
    return content == CONTENT_GZIP || content == CONTENT_ZSTD || content == CONTENT_PACKED;
}

/* A COFF object has no magic number. It starts with its machine, and has no optional header. */
static bool is_for_windows(struct span head)
{
    struct span signature;
    if (span_starts(head, "MZ"))
        return span_part(head, span_number(head, PE_HEADER_OFFSET), 4, &signature) &&
               memcmp(signature.at, "PE\0", 4) == 0;
    bool is_big = span_number(head, 0, 4) == COFF_BIG_OBJECT;
    uint64_t machine = span_number(head, is_big ? COFF_BIG_MACHINE_OFFSET : 0, 2);
    return span_length(head) >= COFF_HEADER_BYTES &&
           (machine == COFF_X64 || machine == COFF_ARM64) &&
           (is_big || span_number(head, COFF_OPTIONAL_HEADER_SIZE) == 0);
}

bool content_has_windows_code(struct span head)
{
    return span_find(head, ".nv_fatb") || span_find(head, ".nvFatBi");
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
    if (!head.at)
        return CONTENT_OTHER;
    if (span_starts(head, "\x1f\x8b"))
        return CONTENT_GZIP;
    /* pzstd starts with a frame that is to be skipped. */
    if (span_starts(head, "\x28\xb5\x2f\xfd") || span_starts(head, "\x50\x2a\x4d\x18"))
        return CONTENT_ZSTD;
    if (is_for_windows(head))
        return CONTENT_WINDOWS;
    if (span_starts(head, THIN_ARCHIVE_MAGIC))
        return CONTENT_THIN_ARCHIVE;
    struct span rest = {head.at + measure_checksum(head), head.end};
    bool is_binary = span_starts(rest, ELF64_MAGIC) || span_starts(rest, ELF32_MAGIC) ||
                     span_starts(rest, FATBIN_MAGIC) || span_starts(rest, CUPY_NAMES_MAGIC) ||
                     span_starts(rest, LTO_IR_MAGIC);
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
