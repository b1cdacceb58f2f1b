#include "lib/input/unpack.h"

#include "lib/base/error.h"
#include "lib/base/limits.h"
#include "lib/input/content.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#define BLOCK_BYTES (64 * 1024)
#define BLOCK_START_BYTES 512
/* Of archives, and again of compression. A conda package in a zip is zip, zip, zst, tar and ar. */
#define MAX_NESTING 4
#define MAX_MEMBERS 200000
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)
/* The window is held in memory, so an upload gets only zstd's own default, 128 MB. */
#define ZSTD_WINDOW_BITS 31
#define ZSTD_UPLOAD_WINDOW_BITS 27

struct unpacking {
    const struct unpack_visitor *visitor;
    int64_t max_bytes;
    int64_t bytes_at_depth[2 * MAX_NESTING + 1];
    bool error_is_placed;
    int members;
    GError *error; /* the first one, which libarchive's callbacks cannot return */
};

/* A stream of bytes: the file descriptor, or what a layer above it expands to. */
struct layer {
    struct unpacking *unpacking;
    int archive_depth, compression_depth;
    const char *path, *place; /* as the visitor gets them */
    /* Like read(2), and sets unpacking->error. */
    ssize_t (*read)(struct layer *layer, char *buffer, size_t size);
    void *source;
    int64_t size; /* 0 if unknown */
    char *block;
    GError *late_error; /* follows the block that was last handed out */
    bool is_broken;     /* reading it failed */
    struct span unread; /* a block that was looked at but not consumed */
};

struct gzip {
    struct layer *packed;
    z_stream stream;
    bool between_members;
};

struct zstd {
    struct layer *packed;
    ZSTD_DCtx *stream;
    ZSTD_inBuffer input;
    bool between_frames;
};

static bool unpack_layer(struct layer *layer);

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
    if (bytes > unpacking->max_bytes && !unpacking->error)
        fail(&unpacking->error, ERROR_TOO_LARGE, "too large: the limit is %d GB, once expanded",
             (int)(unpacking->max_bytes >> 30));
    return bytes <= unpacking->max_bytes;
}

/* A full block, unless the stream ends or breaks; an empty one at its end. What precedes damage is
 * handed out first, as it tells what the file was. */
static bool next_block(struct layer *layer, struct span *block)
{
    if (!span_empty(layer->unread)) {
        *block = layer->unread;
        layer->unread.at = layer->unread.end;
        return true;
    }
    GError **error = &layer->unpacking->error;
    size_t filled = 0;
    for (ssize_t got = 1; got > 0 && filled < BLOCK_BYTES && !layer->is_broken;) {
        got = layer->read(layer, layer->block + filled, BLOCK_BYTES - filled);
        filled += MAX(got, 0);
        layer->is_broken = got < 0;
        if (layer->is_broken)
            layer->late_error = g_steal_pointer(error);
    }
    if (layer->is_broken && filled == 0) {
        if (!*error)
            *error = g_steal_pointer(&layer->late_error);
        return false;
    }
    *block = (struct span){layer->block, layer->block + filled};
    int depth = layer->archive_depth + layer->compression_depth;
    return within_limit(layer->unpacking,
                        layer->unpacking->bytes_at_depth[depth] += (int64_t)filled);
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
    /* bsdtar pads what it writes to a pipe with zeros. */
    for (; gzip->between_members && *stream->next_in == 0; stream->next_in++)
        if (--stream->avail_in == 0)
            return true;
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
    for (bool at_end = false; gzip->stream.avail_out == size && !at_end;)
        if (!inflate_some(gzip, layer->unpacking, &at_end))
            return -1;
    return size - gzip->stream.avail_out;
}

static ssize_t read_zstd(struct layer *layer, char *buffer, size_t size)
{
    struct zstd *zstd = layer->source;
    ZSTD_outBuffer output = {buffer, size};
    for (bool at_end = false; output.pos == 0;) {
        if (at_end) {
            refuse_damaged(layer->unpacking, NULL);
            return -1;
        }
        if (zstd->input.pos == zstd->input.size) {
            struct span block;
            if (!next_block(zstd->packed, &block))
                return -1;
            zstd->input = (ZSTD_inBuffer){block.at, span_length(block)};
            at_end = span_empty(block);
        }
        if (at_end && zstd->between_frames)
            return 0;
        size_t status = ZSTD_decompressStream(zstd->stream, &output, &zstd->input);
        if (ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge)
            refuse(layer->unpacking, ERROR_TOO_LARGE, "zstd's window is too large for an upload",
                   "compress it without --long, or read it with the ptxtrack command");
        if (ZSTD_isError(status)) {
            refuse_damaged(layer->unpacking, ZSTD_getErrorName(status));
            return -1;
        }
        zstd->between_frames = status == 0;
    }
    return (ssize_t)output.pos;
}

static ssize_t read_member(struct layer *layer, char *buffer, size_t size)
{
    /* A read that meets damage gives nothing, so a block's start is asked for by itself. */
    ssize_t got =
        archive_read_data(layer->source, buffer, size == BLOCK_BYTES ? BLOCK_START_BYTES : size);
    if (got < 0)
        refuse_damaged(layer->unpacking, archive_error_string(layer->source));
    return got;
}

static bool unpack_expanded(const struct layer *packed,
                            ssize_t (*read)(struct layer *, char *, size_t), void *source)
{
    struct layer layer = {packed->unpacking,
                          packed->archive_depth,
                          packed->compression_depth + 1,
                          packed->path,
                          packed->place,
                          read,
                          source};
    return unpack_layer(&layer);
}

/* zlib does this because libarchive does not check gzip's checksum. */
static bool unpack_gzip(struct layer *packed)
{
    struct gzip gzip = {.packed = packed};
    if (inflateInit2(&gzip.stream, GZIP_WINDOW_BITS) != Z_OK)
        g_error("out of memory");
    bool done = unpack_expanded(packed, read_gzip, &gzip);
    inflateEnd(&gzip.stream);
    return done;
}

/* libarchive does not let the window be set. */
static bool unpack_zstd(struct layer *packed)
{
    struct zstd zstd = {packed, ZSTD_createDCtx()};
    if (!zstd.stream)
        g_error("out of memory");
    bool is_upload = packed->unpacking->max_bytes <= LIMIT_INPUT_BYTES;
    ZSTD_DCtx_setParameter(zstd.stream, ZSTD_d_windowLogMax,
                           is_upload ? ZSTD_UPLOAD_WINDOW_BITS : ZSTD_WINDOW_BITS);
    bool done = unpack_expanded(packed, read_zstd, &zstd);
    ZSTD_freeDCtx(zstd.stream);
    return done;
}

static bool visit_file(struct layer *layer)
{
    const struct unpack_visitor *visitor = layer->unpacking->visitor;
    GError **error = &layer->unpacking->error;
    if (!visitor->begin(visitor->context, layer->path, layer->place, layer->unread, error) ||
        (visitor->expect && layer->size > 0 &&
         !visitor->expect(visitor->context, layer->size, error)))
        return false;
    for (struct span piece; next_block(layer, &piece) && !*error;) {
        if (span_empty(piece))
            return visitor->end(visitor->context, error);
        if (!visitor->feed(visitor->context, piece, error))
            return false;
    }
    return false;
}

static bool visit_member(struct layer *outer, struct archive *archive, struct archive_entry *entry)
{
    struct unpacking *unpacking = outer->unpacking;
    if (++unpacking->members > MAX_MEMBERS)
        return refuse(unpacking, ERROR_TOO_LARGE, "the archive holds too many files",
                      "the limit is " G_STRINGIFY(MAX_MEMBERS));
    if (archive_entry_is_encrypted(entry))
        return refuse(unpacking, ERROR_INVALID, "the archive is encrypted", "unpack it first");
    const char *name = archive_entry_pathname(entry);
    g_autofree char *path = g_utf8_make_valid(name ? name : "a file in the archive", -1);
    g_autofree char *place =
        outer->place ? g_strconcat(outer->place, ": ", path, NULL) : g_strdup(path);
    struct layer layer = {
        unpacking, outer->archive_depth + 1, outer->compression_depth, path, place, read_member,
        archive,   archive_entry_size(entry)};
    if (unpack_layer(&layer))
        return true;
    const struct unpack_visitor *visitor = unpacking->visitor;
    if (!layer.is_broken && !outer->is_broken && visitor->pass_over &&
        g_error_matches(unpacking->error, PTX_ERROR, ERROR_INVALID) &&
        visitor->pass_over(visitor->context, path, place, unpacking->error)) {
        g_clear_error(&unpacking->error);
        unpacking->error_is_placed = false;
        return true;
    }
    if (!unpacking->error_is_placed)
        g_prefix_error(&unpacking->error, "%s: ", place);
    unpacking->error_is_placed = true;
    return false;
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

/* One layer at a time, so that each is told by content_of, and counted. */
static void choose_format(struct archive *archive, struct span head)
{
    if (content_is_tar(head)) {
        archive_read_support_format_tar(archive);
    } else if (span_starts(head, "PK")) {
        archive_read_support_format_zip_streamable(archive);
    } else if (span_starts(head, "!<arch>")) {
        archive_read_support_format_ar(archive);
    } else {
        /* Without its library, libarchive would run a program instead. */
        if (archive_bzlib_version())
            archive_read_support_filter_bzip2(archive);
        if (archive_liblzma_version())
            archive_read_support_filter_xz(archive);
        archive_read_support_format_raw(archive);
        archive_read_support_format_empty(archive);
    }
}

static bool unpack_archive(struct layer *layer)
{
    g_autoptr(archive_t) archive = archive_read_new();
    choose_format(archive, layer->unread);
    int status = archive_read_open(archive, layer, NULL, supply_block, NULL);
    /* A warning is about a member's name or owner. */
    while (status == ARCHIVE_OK || status == ARCHIVE_WARN) {
        struct archive_entry *entry;
        status = archive_read_next_header(archive, &entry);
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            break;
        if (archive_format(archive) == ARCHIVE_FORMAT_RAW)
            return archive_filter_count(archive) > 1
                       ? unpack_expanded(layer, read_member, archive)
                       : refuse(layer->unpacking, ERROR_INVALID, "it cannot be expanded",
                                "it is cut off, or this ptxtrack was built without its format");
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

static bool unpack_content(struct layer *layer)
{
    size_t skipped;
    enum content content = content_of(layer->unread, &skipped);
    return content == CONTENT_GZIP     ? unpack_gzip(layer)
           : content == CONTENT_ZSTD   ? unpack_zstd(layer)
           : content == CONTENT_PACKED ? unpack_archive(layer)
                                       : visit_file(layer);
}

static bool unpack_layer(struct layer *layer)
{
    if (MAX(layer->archive_depth, layer->compression_depth) > MAX_NESTING)
        return refuse(layer->unpacking, ERROR_TOO_LARGE, "archives are nested too deeply",
                      "unpack the outer ones");
    g_autofree char *block = g_malloc(BLOCK_BYTES);
    layer->block = block;
    bool done = within_limit(layer->unpacking, layer->size) && next_block(layer, &layer->unread) &&
                unpack_content(layer);
    /* Damage to the stream is the cause of whatever its reader found wrong. */
    if (layer->late_error) {
        g_clear_error(&layer->unpacking->error);
        layer->unpacking->error = g_steal_pointer(&layer->late_error);
        layer->unpacking->error_is_placed = done = false;
    }
    return done;
}

bool unpack(int fd, int64_t max_bytes, const struct unpack_visitor *visitor, GError **error)
{
    struct unpacking unpacking = {visitor, max_bytes};
    struct layer layer = {&unpacking, .read = read_descriptor, .source = &fd};
    struct stat status;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
        layer.size = status.st_size - lseek(fd, 0, SEEK_CUR);
    if (unpack_layer(&layer))
        return true;
    g_propagate_error(error, unpacking.error);
    return false;
}
