#include "lib/input/binary/object.h"

#include "lib/base/error.h"
#include "lib/base/limits.h"
#include "lib/input/binary/cubin.h"

#include <lz4.h>
#include <string.h>
#include <xxhash.h>
#include <zstd.h>

#define BUDGET_BASE_BYTES (UINT64_C(128) << 20)
#define BUDGET_PER_INPUT_BYTE 200

/* A fat binary is a header and entries. Each of those is a header and a payload. */
#define FATBIN_MAGIC 0xba55ed50
#define FATBIN_HEADER_BYTES 16
#define ENTRY_HEADER_BYTES 48
#define ENTRY_IS_CUBIN 2

/* Offset and width, for span_number. */
#define FATBIN_HEADER_SIZE 6, 2
#define FATBIN_ENTRIES_SIZE 8, 8
#define ENTRY_KIND 0, 2
#define ENTRY_HEADER_SIZE 4, 4
#define ENTRY_PAYLOAD_SIZE 8, 8
#define ENTRY_COMPRESSED_SIZE 16, 4
#define ENTRY_FLAGS 40, 8
#define ENTRY_EXPANDED_SIZE 56, 8

enum entry_flag {
    ENTRY_LZ4 = 0x2000,
    ENTRY_ZSTD = 0x8000,
    ENTRY_ARCH_SPECIFIC = 0x100000,
    ENTRY_FAMILY_SPECIFIC = 0x200000,
};

struct reader {
    struct object *object;
    uint64_t budget;
};

static bool add_cubin(struct reader *reader, const struct elf_file *file, const char *arch_suffix,
                      GError **error)
{
    reader->object->relocatable |= file->header.e_type == ET_REL;
    return cubin_read(file, arch_suffix, reader->object->facts, &reader->budget, error);
}

static char *expand(struct reader *reader, struct span header, struct span *payload, GError **error)
{
    uint64_t size = span_number(header, ENTRY_EXPANDED_SIZE);
    struct span packed;
    if (size == 0 || size > LIMIT_INPUT_BYTES ||
        !span_part(*payload, 0, span_number(header, ENTRY_COMPRESSED_SIZE), &packed) ||
        span_length(packed) > LIMIT_INPUT_BYTES)
        return fail_null(error, ERROR_INVALID, "a compressed cubin has an impossible size");
    if (!budget_spend(&reader->budget, size, error))
        return NULL;
    g_autofree char *bytes = g_malloc(size);
    bool whole = span_number(header, ENTRY_FLAGS) & ENTRY_ZSTD
                     ? ZSTD_decompress(bytes, size, packed.at, span_length(packed)) == size
                     : LZ4_decompress_safe(packed.at, bytes, (int)span_length(packed), (int)size) ==
                           (int)size;
    if (!whole)
        return fail_null(error, ERROR_INVALID, "a compressed cubin is damaged");
    *payload = (struct span){bytes, bytes + size};
    return g_steal_pointer(&bytes);
}

static bool read_entry(struct reader *reader, struct span header, struct span payload,
                       GError **error)
{
    uint64_t flags = span_number(header, ENTRY_FLAGS);
    g_autofree char *expanded = NULL;
    if ((flags & (ENTRY_LZ4 | ENTRY_ZSTD)) && !(expanded = expand(reader, header, &payload, error)))
        return false;
    g_autoptr(elf_file_t) file = elf_file_open(payload, &reader->budget, error);
    if (!file) {
        g_prefix_error(error, "a cubin in it cannot be read: ");
        return false;
    }
    const char *suffix = flags & ENTRY_ARCH_SPECIFIC     ? "a"
                         : flags & ENTRY_FAMILY_SPECIFIC ? "f"
                                                         : "";
    return add_cubin(reader, file, suffix, error);
}

static bool read_entries(struct reader *reader, struct span entries, GError **error)
{
    while (!span_empty(entries)) {
        struct span header;
        struct span payload;
        if (!span_part(entries, 0, span_number(entries, ENTRY_HEADER_SIZE), &header) ||
            span_length(header) < ENTRY_HEADER_BYTES ||
            !span_part(entries, span_length(header), span_number(header, ENTRY_PAYLOAD_SIZE),
                       &payload))
            return fail(error, ERROR_INVALID, "an entry of its fat binary is cut off");
        if (span_number(header, ENTRY_KIND) == ENTRY_IS_CUBIN &&
            !read_entry(reader, header, payload, error))
            return false;
        entries.at = payload.end;
    }
    return true;
}

/* A linker puts the fat binaries of its inputs in a row, with zeros between them. */
static bool read_fatbins(struct reader *reader, struct span rest, GError **error)
{
    while (!span_empty(rest)) {
        if (*rest.at == 0) {
            rest.at++;
            continue;
        }
        size_t header_size = span_number(rest, FATBIN_HEADER_SIZE);
        struct span entries;
        if (span_number(rest, 0, 4) != FATBIN_MAGIC || header_size < FATBIN_HEADER_BYTES ||
            !span_part(rest, header_size, span_number(rest, FATBIN_ENTRIES_SIZE), &entries))
            return fail(error, ERROR_INVALID, "its fat binary is damaged or cut off");
        if (!read_entries(reader, entries, error))
            return false;
        rest.at = entries.end;
    }
    return true;
}

static void set_digest(struct object *object, struct span code)
{
    object->digest = g_strdup_printf("%016" G_GINT64_MODIFIER "x",
                                     (guint64)XXH3_64bits(code.at, span_length(code)));
}

/* The section holds strings: an object's own name, and "def NAME" for each that was linked. */
static void read_modules(struct object *object, struct span names)
{
    while (!span_empty(names)) {
        struct span name = span_take_field(&names, '\0');
        span_take(&name, "def ");
        if (!span_empty(name))
            g_ptr_array_add(object->modules, span_dup(name));
    }
}

static bool read_elf(struct reader *reader, struct span bytes, GError **error)
{
    g_autoptr(elf_file_t) file = elf_file_open(bytes, &reader->budget, error);
    if (!file)
        return false;
    if (file->header.e_machine == EM_CUDA) {
        set_digest(reader->object, bytes);
        return add_cubin(reader, file, "", error);
    }
    const struct elf_section *modules = elf_file_find(file, "__nv_module_id");
    if (modules)
        read_modules(reader->object, modules->contents);
    /* A program still holds the relocatable code from which its final code was linked. */
    const struct elf_section *code = elf_file_find(file, ".nv_fatbin");
    if (!code && (code = elf_file_find(file, "__nv_relfatbin")))
        reader->object->relocatable = true;
    if (!code || span_empty(code->contents))
        return true;
    set_digest(reader->object, code->contents);
    return read_fatbins(reader, code->contents, error);
}

struct object *object_parse(const void *bytes, size_t length, GError **error)
{
    g_autoptr(object_t) object = g_new0(struct object, 1);
    object->facts = facts_new();
    object->modules = g_ptr_array_new_with_free_func(g_free);
    struct reader reader = {object, BUDGET_BASE_BYTES + (uint64_t)length * BUDGET_PER_INPUT_BYTE};
    struct span whole = {bytes, (const char *)bytes + length};
    bool is_fatbin = span_number(whole, 0, 4) == FATBIN_MAGIC;
    if (is_fatbin)
        set_digest(object, whole);
    bool done = is_fatbin ? read_fatbins(&reader, whole, error) : read_elf(&reader, whole, error);
    return done ? g_steal_pointer(&object) : NULL;
}

struct object *object_read(const char *path, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, &cause);
    if (!file)
        return fail_null(error, ERROR_IO, "%s", cause->message);
    return object_parse(g_mapped_file_get_contents(file), g_mapped_file_get_length(file), error);
}

void object_free(struct object *object)
{
    if (!object)
        return;
    facts_free(object->facts);
    g_ptr_array_unref(object->modules);
    g_free(object->digest);
    g_free(object);
}
