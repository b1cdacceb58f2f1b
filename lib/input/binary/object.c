#include "lib/input/binary/object.h"

#include "lib/base/disk.h"
#include "lib/base/limits.h"
#include "lib/input/binary/container.h"
#include "lib/input/binary/cubin.h"

#include <errno.h>
#include <sys/stat.h>
#include <xxhash.h>

#define DIGEST_BLOCK_BYTES (64 * 1024)

G_DEFINE_AUTOPTR_CLEANUP_FUNC(XXH3_state_t, XXH3_freeState)

static char *digest_part(struct file_part part, GError **error)
{
    g_autoptr(XXH3_state_t) state = XXH3_createState();
    XXH3_64bits_reset(state);
    g_autofree char *block = g_malloc(DIGEST_BLOCK_BYTES);
    for (uint64_t at = 0; at < part.length; at += DIGEST_BLOCK_BYTES) {
        size_t length = MIN(part.length - at, DIGEST_BLOCK_BYTES);
        if (!file_part_read(part, at, block, length, error))
            return NULL;
        XXH3_64bits_update(state, block, length);
    }
    return g_strdup_printf("%016" G_GINT64_MODIFIER "x", (guint64)XXH3_64bits_digest(state));
}

static bool add_cubin(struct object *object, const struct code_entry *entry, GError **error)
{
    g_autoptr(GBytes) stored = code_load(entry, LIMIT_INPUT_BYTES, error);
    g_autoptr(GBytes) bytes = stored ? code_expand(entry, stored, error) : NULL;
    g_autoptr(elf_file_t) file = bytes ? elf_file_open(span_of_bytes(bytes), error) : NULL;
    if (!file)
        return false;
    object->relocatable |= file->header.e_type == ET_REL;
    g_autofree char *arch = *entry->arch ? g_strdup(entry->arch) : cubin_arch(file);
    return cubin_read(file, arch, object->facts, error);
}

struct object *object_read(const char *path, GError **error)
{
    g_autoptr(FILE) file = fopen(path, "rbe");
    struct stat status;
    if (!file || fstat(fileno(file), &status) != 0)
        return fail_null(error, ERROR_IO, "cannot read %s: %s", path, g_strerror(errno));
    g_autoptr(container_t) container =
        container_open((struct file_part){fileno(file), 0, status.st_size}, error);
    if (!container)
        return NULL;

    g_autoptr(object_t) object = g_new0(struct object, 1);
    object->facts = facts_new();
    object->relocatable = container->relocatable;
    object->modules = g_ptr_array_ref(container->modules);
    if (container->code.length > 0 && !(object->digest = digest_part(container->code, error)))
        return NULL;
    for (guint i = 0; i < container->entries->len; i++) {
        const struct code_entry *entry = &g_array_index(container->entries, struct code_entry, i);
        if (entry->kind == CODE_CUBIN && !add_cubin(object, entry, error))
            return NULL;
    }
    return g_steal_pointer(&object);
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
