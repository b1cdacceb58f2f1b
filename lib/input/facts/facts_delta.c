#include "lib/input/facts/facts_delta.h"

#include "lib/base/error.h"
#include "lib/base/limits.h"

#include <zstd.h>

#define COMPRESSION_LEVEL 7
#define WINDOW_LOG_MAX 31

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZSTD_CCtx, ZSTD_freeCCtx)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZSTD_DCtx, ZSTD_freeDCtx)

GBytes *facts_delta_encode(GBytes *text, GBytes *base, GError **error)
{
    size_t length = g_bytes_get_size(text);
    if (length > LIMIT_INPUT_BYTES)
        return fail_null(error, ERROR_TOO_LARGE, "the build's records are too large to store");
    g_autoptr(ZSTD_CCtx) zstd = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
    if (base) {
        /* The row that a row repeats lies a whole file behind it. */
        int window_log = (int)g_bit_storage(length + g_bytes_get_size(base));
        ZSTD_CCtx_setParameter(zstd, ZSTD_c_windowLog, CLAMP(window_log, 10, WINDOW_LOG_MAX));
        ZSTD_CCtx_setParameter(zstd, ZSTD_c_enableLongDistanceMatching, 1);
        ZSTD_CCtx_refPrefix(zstd, g_bytes_get_data(base, NULL), g_bytes_get_size(base));
    }
    size_t room = ZSTD_compressBound(length);
    g_autofree char *bytes = g_malloc(room);
    size_t size = ZSTD_compress2(zstd, bytes, room, g_bytes_get_data(text, NULL), length);
    if (ZSTD_isError(size))
        return fail_null(error, ERROR_IO, "cannot compress: %s", ZSTD_getErrorName(size));
    return g_bytes_new(bytes, size);
}

GBytes *facts_delta_decode(GBytes *delta, GBytes *base, GError **error)
{
    size_t size;
    const void *bytes = g_bytes_get_data(delta, &size);
    unsigned long long length = ZSTD_getFrameContentSize(bytes, size);
    if (length > LIMIT_INPUT_BYTES)
        return fail_null(error, ERROR_INVALID, "it is not a compressed facts file");
    g_autoptr(ZSTD_DCtx) zstd = ZSTD_createDCtx();
    if (base)
        ZSTD_DCtx_refPrefix(zstd, g_bytes_get_data(base, NULL), g_bytes_get_size(base));
    g_autofree char *text = g_malloc(length);
    size_t outcome = ZSTD_decompressDCtx(zstd, text, length, bytes, size);
    if (ZSTD_isError(outcome))
        return fail_null(error, ERROR_INVALID, "it is damaged: %s", ZSTD_getErrorName(outcome));
    return g_bytes_new_take(g_steal_pointer(&text), length);
}
