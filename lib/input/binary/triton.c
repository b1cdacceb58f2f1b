#include "lib/input/binary/triton.h"

#include "lib/base/hash.h"
#include "lib/input/binary/code.h"
#include "lib/occupancy/gpu.h"

#define METADATA_START "{\"hash\":"
#define MAX_WARPS 1024
#define MAX_TILE_SIZES 8
#define MAX_SHAPE_BYTES 32
#define MAX_SPECIALISATION_BYTES 160

struct triton_cache {
    GHashTable *compiles; /* by path without the extension */
};

static void compile_free(void *data)
{
    struct triton_compile *compile = data;
    g_free(compile->hash);
    g_free(compile->damaged_file);
    g_free(compile->specialisation);
    g_free(compile);
}

struct triton_cache *triton_cache_new(void)
{
    struct triton_cache *cache = g_new(struct triton_cache, 1);
    cache->compiles = hash_table_of_text(g_free, compile_free);
    return cache;
}

void triton_cache_free(struct triton_cache *cache)
{
    g_hash_table_unref(cache->compiles);
    g_free(cache);
}

bool triton_may_describe(const char *path)
{
    return g_str_has_suffix(path, ".json") || g_str_has_suffix(path, ".ttir");
}

static char *without_extension(const char *path)
{
    const char *dot = strrchr(path, '.');
    return g_strndup(path, dot ? (size_t)(dot - path) : strlen(path));
}

static struct triton_compile *compile_at(struct triton_cache *cache, const char *path)
{
    g_autofree char *key = without_extension(path);
    struct triton_compile *compile = g_hash_table_lookup(cache->compiles, key);
    if (!compile)
        g_hash_table_insert(cache->compiles, g_steal_pointer(&key),
                            compile = g_new0(struct triton_compile, 1));
    return compile;
}

static void read_json(struct triton_cache *cache, const char *path, struct span text)
{
    span_take(&text, UTF8_BYTE_ORDER_MARK);
    /* The last two tests keep a file that was cut off from passing as none of Triton's. */
    if (!span_find(text, "\"num_warps\"") && !span_starts(text, METADATA_START) &&
        !span_begins(text, METADATA_START))
        return;
    g_autoptr(json_t) metadata = json_loadb(text.at, span_length(text), 0, NULL);
    if (metadata && !json_object_get(metadata, "num_warps"))
        return;
    struct triton_compile *compile = compile_at(cache, path);
    json_int_t warps = json_get_int(metadata, "num_warps", 0);
    json_int_t shared = json_get_int(metadata, "shared", -1);
    if (warps < 1 || warps > MAX_WARPS || shared < 0 || shared > INT32_MAX) {
        g_free(compile->damaged_file);
        compile->damaged_file = g_strdup(path);
        return;
    }
    compile->warps = (int32_t)warps;
    compile->dynamic_smem = (int32_t)shared;
    compile->stages = (int32_t)json_get_int(metadata, "num_stages", 0);
    compile->clusters = (int32_t)json_get_int(metadata, "num_ctas", 1);
    g_free(compile->hash);
    compile->hash = g_strdup(json_get_text(metadata, "hash"));
}

/* "%p: !tt.ptr<f32> {...}, %n: i32" gives " args=*f32,i32". Equal neighbours are written once,
 * as kernels have dozens. */
static void append_argument_types(GString *out, struct span arguments)
{
    g_autofree char *previous = NULL;
    while (span_take_past(&arguments, "%") && span_take_past(&arguments, ": ")) {
        bool is_pointer = span_take(&arguments, "!tt.ptr<");
        const char *start = arguments.at;
        while (!span_empty(arguments) && g_ascii_isalnum(*arguments.at))
            arguments.at++;
        g_autofree char *type =
            g_strdup_printf("%s%.*s", is_pointer ? "*" : "", (int)(arguments.at - start), start);
        if (arguments.at == start || g_strcmp0(type, previous) == 0 ||
            out->len + strlen(type) > MAX_SPECIALISATION_BYTES)
            continue;
        g_string_append_printf(out, "%s%s", previous ? "," : " args=", type);
        g_free(previous);
        previous = g_steal_pointer(&type);
    }
}

/* The cache does not keep a kernel's constants, such as BLOCK_M. They show as the lengths of the
 * ranges that it makes with tl.arange. */
static void append_tile_sizes(GString *out, struct span text)
{
    int32_t size;
    for (int count = 0; count < MAX_TILE_SIZES && span_take_past(&text, "tt.make_range {end = ") &&
                        span_take_number(&text, &size);
         count++)
        g_string_append_printf(out, "%s%d", count ? "," : " tiles=", size);
}

/* A kernel that loads through tensor descriptors makes no ranges. Its tiles are in their types:
 * "!tt.tensordesc<tensor<64x32xf16>>", or without the inner "tensor<". */
static void append_descriptor_shapes(GString *out, struct span text)
{
    g_autoptr(GPtrArray) shapes = g_ptr_array_new_with_free_func(g_free);
    while (shapes->len < MAX_TILE_SIZES && span_take_past(&text, "!tt.tensordesc<")) {
        span_take(&text, "tensor<");
        struct span shape = {text.at, text.at};
        while (shape.end < text.end && g_ascii_isalnum(*shape.end) &&
               span_length(shape) < MAX_SHAPE_BYTES)
            shape.end++;
        g_autofree char *word = span_dup(shape);
        if (!*word || g_ptr_array_find_with_equal_func(shapes, word, g_str_equal, NULL))
            continue;
        g_string_append_printf(out, "%s%s", shapes->len ? "," : " descriptors=", word);
        g_ptr_array_add(shapes, g_steal_pointer(&word));
    }
}

static void read_ttir(struct triton_cache *cache, const char *path, struct span text)
{
    if (!span_take_past(&text, "tt.func public @"))
        return;
    GString *words = g_string_new(NULL);
    struct span whole = text;
    append_argument_types(words, span_take_field(&text, '\n'));
    append_tile_sizes(words, text);
    append_descriptor_shapes(words, whole);
    struct triton_compile *compile = compile_at(cache, path);
    g_free(compile->specialisation);
    compile->specialisation = g_string_free(words, false);
}

void triton_cache_add(struct triton_cache *cache, const char *path, struct span head)
{
    if (g_str_has_suffix(path, ".json"))
        read_json(cache, path, head);
    else
        read_ttir(cache, path, head);
}

const struct triton_compile *triton_cache_find(const struct triton_cache *cache, const char *path)
{
    g_autofree char *key = without_extension(path);
    const struct triton_compile *compile = g_hash_table_lookup(cache->compiles, key);
    return compile && (compile->warps || compile->damaged_file) ? compile : NULL;
}

void triton_describe(const struct triton_compile *compile, struct facts *facts,
                     struct record *kernel)
{
    /* The cubin's own count includes the warps that warp specialisation adds. */
    int32_t bound = kernel->metrics[METRIC_MAX_THREADS];
    kernel->metrics[METRIC_REQUIRED_THREADS] =
        bound != UNKNOWN ? bound : compile->warps * WARP_SIZE;
    kernel->metrics[METRIC_DYNAMIC_SMEM] = compile->dynamic_smem;

    g_autoptr(GString) words = g_string_new(NULL);
    g_string_printf(words, "num_warps=%d num_stages=%d", compile->warps, compile->stages);
    if (compile->clusters != 1)
        g_string_append_printf(words, " num_ctas=%d", compile->clusters);
    if (compile->specialisation)
        g_string_append(words, compile->specialisation);
    struct record_detail detail = kernel->detail ? *kernel->detail : record_detail_blank();
    detail.configuration = words->str;
    kernel->detail = facts_detail(facts, &detail);
}
