#include "lib/input/binary/code.h"

#include "lib/base/error.h"

#include <errno.h>
#include <lz4.h>
#include <unistd.h>
#include <zstd.h>

bool file_part_read(struct file_part part, uint64_t offset, void *bytes, size_t length,
                    GError **error)
{
    bool fits = offset <= part.length && length <= part.length - offset;
    for (size_t done = 0; fits && done < length;) {
        ssize_t got = TEMP_FAILURE_RETRY(pread(part.fd, (char *)bytes + done, length - done,
                                               (off_t)(part.offset + offset + done)));
        if (got < 0)
            return fail(error, ERROR_IO, "cannot read: %s", g_strerror(errno));
        fits = got > 0;
        done += got;
    }
    return fits || fail(error, ERROR_INVALID, "it is damaged or cut off");
}

struct span span_of_bytes(GBytes *bytes)
{
    gsize length;
    const char *at = g_bytes_get_data(bytes, &length);
    return length ? (struct span){at, at + length} : span_of("");
}

GBytes *code_load(const struct code_entry *entry, uint64_t max_bytes, GError **error)
{
    uint64_t bytes = MAX(entry->stored.length, entry->expanded_bytes);
    if (bytes > MIN(max_bytes, INT32_MAX))
        return fail_null(error, ERROR_TOO_LARGE,
                         "it claims %" G_GUINT64_FORMAT " MB, and the limit is %d MB", bytes >> 20,
                         (int)(MIN(max_bytes, INT32_MAX) >> 20));
    g_autofree char *stored = g_malloc(entry->stored.length);
    if (!file_part_read(entry->stored, 0, stored, entry->stored.length, error))
        return NULL;
    return g_bytes_new_take(g_steal_pointer(&stored), entry->stored.length);
}

static GBytes *decompress(const struct code_entry *entry, struct span packed, GError **error)
{
    size_t size = entry->expanded_bytes;
    g_autofree char *bytes = g_try_malloc(size);
    if (!bytes && size)
        return fail_null(error, ERROR_TOO_LARGE, "there is no memory for its %zu MB", size >> 20);
    bool whole = entry->compression == CODE_ZSTD
                     ? ZSTD_decompress(bytes, size, packed.at, span_length(packed)) == size
                     : LZ4_decompress_safe(packed.at, bytes, (int)span_length(packed), (int)size) ==
                           (int)size;
    if (!whole)
        return fail_null(error, ERROR_INVALID, "its compressed data is damaged");
    return g_bytes_new_take(g_steal_pointer(&bytes), size);
}

GBytes *code_expand(const struct code_entry *entry, GBytes *stored, GError **error)
{
    g_autoptr(GBytes) bytes = entry->compression == CODE_PLAIN
                                  ? g_bytes_ref(stored)
                                  : decompress(entry, span_of_bytes(stored), error);
    if (!bytes || entry->kind == CODE_CUBIN)
        return g_steal_pointer(&bytes);
    struct span text = span_of_bytes(bytes);
    return g_bytes_new_from_bytes(bytes, 0, strnlen(text.at, span_length(text)));
}
