#include "lib/input/unpack.h"

#include "lib/base/error.h"
#include "lib/base/limits.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <unistd.h>
#include <zlib.h>

#define BLOCK_BYTES (64 * 1024)
#define MAX_DEPTH 4
#define MAX_MEMBERS 200000
#define GZIP_MAGIC "\x1f\x8b"
#define TAR_MAGIC_OFFSET 257
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)

struct unpacking {
    const struct unpack_visitor *visitor;
    int64_t bytes_at_depth[MAX_DEPTH + 1]; /* the last counts what the visitor is given */
    int members;
    GError *error; /* the first one, which libarchive's callbacks cannot return */
};

/* A stream of bytes: the file descriptor, or what a layer above it expands to. */
struct layer {
    struct unpacking *unpacking;
    int depth;
    /* Like read(2), and sets unpacking->error. */
    ssize_t (*read)(struct layer *layer, char *buffer, size_t size);
    void *source;
    char *block;
    struct span unread; /* a block that was looked at but not consumed */
};

struct gzip {
    struct layer *packed;
    z_stream stream;
    bool between_members;
};

static bool unpack_layer(struct layer *layer, const char *path);

static bool refuse(struct unpacking *unpacking, enum error_code code, const char *what,
                   const char *why)
{
    if (!unpacking->error)
        fail(&unpacking->error, code, "%s: %s", what, why ? why : "it ends too early");
    return false;
}

static bool refuse_damaged(struct unpacking *unpacking, const char *why)
{
    return refuse(unpacking, ERROR_INVALID, "the archive is damaged or truncated", why);
}

static bool within_limit(struct unpacking *unpacking, int64_t bytes)
{
    return bytes <= LIMIT_INPUT_BYTES ||
           refuse(unpacking, ERROR_TOO_LARGE, "too large", "the limit is 1 GB, once expanded");
}

/* A full block, unless the stream ends; an empty one at its end. */
static bool next_block(struct layer *layer, struct span *block)
{
    if (!span_empty(layer->unread)) {
        *block = layer->unread;
        layer->unread.at = layer->unread.end;
        return true;
    }
    size_t filled = 0;
    for (ssize_t got = 1; got > 0 && filled < BLOCK_BYTES; filled += got)
        if ((got = layer->read(layer, layer->block + filled, BLOCK_BYTES - filled)) < 0)
            return false;
    *block = (struct span){layer->block, layer->block + filled};
    return within_limit(layer->unpacking,
                        layer->unpacking->bytes_at_depth[layer->depth] += (int64_t)filled);
}

static ssize_t read_descriptor(struct layer *layer, char *buffer, size_t size)
{
    int *fd = layer->source;
    ssize_t got = *fd < 0 ? 0 : TEMP_FAILURE_RETRY(read(*fd, buffer, size));
    if (got < 0)
        refuse(layer->unpacking, ERROR_IO, "cannot read", g_strerror(errno));
    if (got == 0)
        *fd = -1; /* a terminal would wait for a second end of file */
    return got;
}

static bool inflate_some(struct gzip *gzip, struct unpacking *unpacking, bool *at_end)
{
    z_stream *stream = &gzip->stream;
    if (!stream->avail_in) {
        struct span block;
        if (!next_block(gzip->packed, &block))
            return false;
        stream->next_in = (Bytef *)block.at;
        stream->avail_in = span_length(block);
    }
    if (gzip->between_members && !stream->avail_in)
        return *at_end = true;
    int status = inflate(stream, Z_NO_FLUSH);
    gzip->between_members = status == Z_STREAM_END;
    if (status == Z_STREAM_END)
        status = inflateReset(stream);
    return status == Z_OK || refuse_damaged(unpacking, stream->msg);
}

static ssize_t read_gzip(struct layer *layer, char *buffer, size_t size)
{
    struct gzip *gzip = layer->source;
    gzip->stream.next_out = (Bytef *)buffer;
    gzip->stream.avail_out = size;
    for (bool at_end = false; gzip->stream.avail_out && !at_end;)
        if (!inflate_some(gzip, layer->unpacking, &at_end))
            return -1;
    return size - gzip->stream.avail_out;
}

static ssize_t read_member(struct layer *layer, char *buffer, size_t size)
{
    ssize_t got = archive_read_data(layer->source, buffer, size);
    if (got < 0)
        refuse_damaged(layer->unpacking, archive_error_string(layer->source));
    return got;
}

/* zlib does this because libarchive does not check gzip's checksum. */
static bool unpack_gzip(struct layer *packed, const char *path)
{
    struct gzip gzip = {.packed = packed};
    if (inflateInit2(&gzip.stream, GZIP_WINDOW_BITS) != Z_OK)
        g_error("out of memory");
    struct layer layer = {packed->unpacking, packed->depth + 1, read_gzip, &gzip};
    bool done = unpack_layer(&layer, path);
    inflateEnd(&gzip.stream);
    return done;
}

static bool visit_file(struct unpacking *unpacking, struct archive *archive, const char *path)
{
    const struct unpack_visitor *visitor = unpacking->visitor;
    visitor->begin(visitor->context, path);
    for (;;) {
        const void *bytes;
        size_t length;
        la_int64_t offset;
        int status = archive_read_data_block(archive, &bytes, &length, &offset);
        if (status == ARCHIVE_EOF && !unpacking->error)
            return visitor->end(visitor->context, &unpacking->error);
        if (status != ARCHIVE_OK || unpacking->error)
            return refuse_damaged(unpacking, archive_error_string(archive));
        struct span piece = {bytes, (const char *)bytes + length};
        if (!within_limit(unpacking, unpacking->bytes_at_depth[MAX_DEPTH] += (int64_t)length) ||
            !visitor->feed(visitor->context, piece, &unpacking->error))
            return false;
    }
}

static bool visit_member(struct layer *outer, struct archive *archive, struct archive_entry *entry)
{
    struct unpacking *unpacking = outer->unpacking;
    if (++unpacking->members > MAX_MEMBERS)
        return refuse(unpacking, ERROR_TOO_LARGE, "the archive holds too many files",
                      "the limit is " G_STRINGIFY(MAX_MEMBERS));
    if (archive_entry_is_encrypted(entry))
        return refuse(unpacking, ERROR_INVALID, "the archive is encrypted", "unpack it first");
    const char *path = archive_entry_pathname(entry);
    struct layer layer = {unpacking, outer->depth + 1, read_member, archive};
    return within_limit(unpacking, archive_entry_size(entry)) &&
           unpack_layer(&layer, path ? path : "a file in the archive");
}

static la_ssize_t supply_block(G_GNUC_UNUSED struct archive *archive, void *layer,
                               const void **bytes)
{
    struct span block;
    if (!next_block(layer, &block))
        return ARCHIVE_FATAL;
    *bytes = block.at;
    return span_length(block);
}

typedef struct archive archive_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(archive_t, archive_read_free)

static bool unpack_archive(struct layer *layer, const char *path)
{
    g_autoptr(archive_t) archive = archive_read_new();
    archive_read_support_filter_zstd(archive);
    archive_read_support_format_zip_streamable(archive);
    /* Otherwise a log that starts with NULs, as a rotated one can, would be an empty tar. */
    if (span_length(layer->unread) > TAR_MAGIC_OFFSET &&
        span_starts((struct span){layer->unread.at + TAR_MAGIC_OFFSET, layer->unread.end}, "ustar"))
        archive_read_support_format_tar(archive);
    archive_read_support_format_raw(archive);
    archive_read_support_format_empty(archive);

    int status = archive_read_open(archive, layer, NULL, supply_block, NULL);
    /* A warning is about a member's name or owner. */
    while (status == ARCHIVE_OK || status == ARCHIVE_WARN) {
        struct archive_entry *entry;
        status = archive_read_next_header(archive, &entry);
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            break;
        if (archive_format(archive) == ARCHIVE_FORMAT_RAW) {
            struct layer expanded = {layer->unpacking, layer->depth + 1, read_member, archive};
            return archive_filter_count(archive) > 1 ? unpack_layer(&expanded, path)
                                                     : visit_file(layer->unpacking, archive, path);
        }
        if (!visit_member(layer, archive, entry))
            return false;
    }
    if (status != ARCHIVE_EOF)
        return refuse_damaged(layer->unpacking, archive_error_string(archive));

    /* A gzip's checksum comes after the end of the tar inside it. */
    struct span rest;
    while (!layer->unpacking->error && next_block(layer, &rest) && !span_empty(rest))
        continue;
    return !layer->unpacking->error;
}

static bool unpack_layer(struct layer *layer, const char *path)
{
    if (layer->depth == MAX_DEPTH)
        return refuse(layer->unpacking, ERROR_TOO_LARGE, "archives are nested too deeply",
                      "unpack the outer ones");
    g_autofree char *block = g_malloc(BLOCK_BYTES);
    layer->block = block;
    if (!next_block(layer, &layer->unread))
        return false;
    return span_starts(layer->unread, GZIP_MAGIC) ? unpack_gzip(layer, path)
                                                  : unpack_archive(layer, path);
}

bool unpack(int fd, const struct unpack_visitor *visitor, GError **error)
{
    struct unpacking unpacking = {.visitor = visitor};
    struct layer layer = {&unpacking, 0, read_descriptor, &fd};
    if (unpack_layer(&layer, NULL))
        return true;
    g_propagate_error(error, unpacking.error);
    return false;
}
