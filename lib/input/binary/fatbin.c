#include "lib/input/binary/fatbin.h"

#include "lib/base/error.h"
#include "lib/base/limits.h"
#include "lib/input/binary/elf_file.h"

/* A fat binary is a header and entries. Each of those is a header and a payload. */
#define FATBIN_HEADER_BYTES 16
#define ENTRY_HEADER_BYTES 48
#define ENTRY_HEADER_BYTES_READ 4096
#define PADDING_BYTES_READ 512
#define ENTRY_IS_PTX 1
#define ENTRY_IS_CUBIN 2
#define ENTRY_IS_LTO 8

/* Offset and width, for span_number. */
#define FATBIN_HEADER_SIZE 6, 2
#define FATBIN_ENTRIES_SIZE 8, 8
#define ENTRY_KIND 0, 2
#define ENTRY_HEADER_SIZE 4, 4
#define ENTRY_PAYLOAD_SIZE 8, 8
#define ENTRY_COMPRESSED_SIZE 16, 4
#define ENTRY_OPTIONS_FIELD 20, 4
#define ENTRY_ARCH 28, 4
#define ENTRY_FLAGS 40, 8
#define ENTRY_EXPANDED_SIZE 56, 8
#define ENTRY_SOURCE_FIELD 32

enum entry_flag {
    ENTRY_LZ4 = 0x2000,
    ENTRY_ZSTD = 0x8000,
    ENTRY_ARCH_SPECIFIC = 0x100000,
    ENTRY_FAMILY_SPECIFIC = 0x200000,
};

static bool fail_damaged(GError **error)
{
    return fail(error, ERROR_INVALID, "its fat binary is damaged or cut off");
}

/* Splits the first `length` bytes off `rest`. */
static bool take_part(struct file_part *rest, uint64_t length, struct file_part *part)
{
    if (length > rest->length)
        return false;
    *part = (struct file_part){rest->fd, rest->offset, length};
    rest->offset += length;
    rest->length -= length;
    return true;
}

static bool peek(struct file_part rest, char *buffer, size_t size, struct span *bytes,
                 GError **error)
{
    *bytes = (struct span){buffer, buffer + MIN(size, rest.length)};
    return file_part_read(rest, 0, buffer, span_length(*bytes), error);
}

/* The header has the text's offset at `field`, and then its length. */
static const char *read_text(struct span header, size_t field, GStringChunk *texts)
{
    struct span text;
    if (!field ||
        !span_part(header, span_number(header, field, 4), span_number(header, field + 4, 4),
                   &text) ||
        span_empty(text))
        return NULL;
    g_autofree char *copy = span_dup(text);
    return g_string_chunk_insert_const(texts, copy);
}

static bool describe_entry(struct span header, struct code_entry *entry, GStringChunk *texts)
{
    uint64_t flags = span_number(header, ENTRY_FLAGS);
    g_snprintf(entry->arch, sizeof entry->arch, "%s_%u%s",
               entry->kind == CODE_PTX ? "compute" : "sm",
               (unsigned)span_number(header, ENTRY_ARCH),
               flags & ENTRY_ARCH_SPECIFIC     ? "a"
               : flags & ENTRY_FAMILY_SPECIFIC ? "f"
                                               : "");
    entry->source = read_text(header, ENTRY_SOURCE_FIELD, texts);
    if (entry->kind == CODE_PTX)
        entry->ptxas_options = read_text(header, span_number(header, ENTRY_OPTIONS_FIELD), texts);
    entry->expanded_bytes = entry->stored.length;
    if (!(flags & (ENTRY_LZ4 | ENTRY_ZSTD)))
        return true;
    entry->compression = flags & ENTRY_ZSTD ? CODE_ZSTD : CODE_LZ4;
    entry->expanded_bytes = span_number(header, ENTRY_EXPANDED_SIZE);
    struct file_part padded = entry->stored;
    return take_part(&padded, span_number(header, ENTRY_COMPRESSED_SIZE), &entry->stored);
}

static enum code_kind kind_of(uint64_t number)
{
    return number == ENTRY_IS_CUBIN ? CODE_CUBIN
           : number == ENTRY_IS_PTX ? CODE_PTX
           : number == ENTRY_IS_LTO ? CODE_LTO
                                    : CODE_FOREIGN;
}

static bool list_entries(struct file_part rest, unsigned fatbin, GArray *entries,
                         GStringChunk *texts, GError **error)
{
    while (rest.length > 0) {
        char buffer[ENTRY_HEADER_BYTES_READ];
        struct span header;
        if (!peek(rest, buffer, sizeof buffer, &header, error))
            return false;
        struct code_entry entry = {kind_of(span_number(header, ENTRY_KIND)), .fatbin = fatbin};
        struct file_part whole_header;
        if (!take_part(&rest, span_number(header, ENTRY_HEADER_SIZE), &whole_header) ||
            whole_header.length < ENTRY_HEADER_BYTES ||
            !take_part(&rest, span_number(header, ENTRY_PAYLOAD_SIZE), &entry.stored))
            return fail_damaged(error);
        header.end = header.at + MIN(span_length(header), whole_header.length);
        if (entry.kind != CODE_FOREIGN && !describe_entry(header, &entry, texts))
            return fail_damaged(error);
        if (entries->len >= LIMIT_RECORDS)
            return fail(error, ERROR_TOO_LARGE, "it has over %d cubins", LIMIT_RECORDS);
        g_array_append_val(entries, entry);
    }
    return true;
}

unsigned fatbin_next_number(const GArray *entries)
{
    return entries->len ? g_array_index(entries, struct code_entry, entries->len - 1).fatbin + 1
                        : 0;
}

uint64_t fatbin_measure(struct file_part rest)
{
    char buffer[FATBIN_HEADER_BYTES];
    if (!file_part_read(rest, 0, buffer, sizeof buffer, NULL))
        return 0;
    uint64_t length =
        span_number((struct span){buffer, buffer + sizeof buffer}, FATBIN_ENTRIES_SIZE);
    return length <= rest.length - sizeof buffer ? length + sizeof buffer : 0;
}

bool fatbin_list(struct file_part part, GArray *entries, GStringChunk *texts, GError **error)
{
    while (part.length > 0) {
        char buffer[PADDING_BYTES_READ];
        struct span header;
        if (!peek(part, buffer, sizeof buffer, &header, error))
            return false;
        /* A linker puts the fat binaries of its inputs in a row, with zeros between them. */
        size_t zeros = 0;
        while (zeros < span_length(header) && buffer[zeros] == 0)
            zeros++;
        struct file_part skipped, contents;
        if (zeros > 0 && take_part(&part, zeros, &skipped))
            continue;
        if (!span_starts(header, FATBIN_MAGIC) ||
            !take_part(&part, span_number(header, FATBIN_HEADER_SIZE), &skipped) ||
            skipped.length < FATBIN_HEADER_BYTES ||
            !take_part(&part, span_number(header, FATBIN_ENTRIES_SIZE), &contents))
            return fail_damaged(error);
        if (!list_entries(contents, fatbin_next_number(entries), entries, texts, error))
            return false;
    }
    return true;
}
