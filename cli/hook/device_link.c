#include "cli/hook/device_link.h"

#include "lib/input/binary/cubin.h"
#include "lib/input/binary/kernel_index.h"
#include "lib/kernel/link.h"

#include <unistd.h>

static bool has_linked(const struct record_file *file)
{
    return file->link.links && !file->facts->failed;
}

static bool includes(const struct record_file *link, const struct record_file *object)
{
    return has_linked(link) && link_may_include(&link->link, &object->link);
}

static GPtrArray *find_unlinked(const GPtrArray *files)
{
    GPtrArray *unlinked = g_ptr_array_new();
    for (guint i = 0; i < files->len; i++) {
        const struct record_file *object = files->pdata[i];
        bool is_unlinked = object->link.relocatable && object->link.modules->len > 0;
        for (guint j = 0; is_unlinked && j < files->len; j++)
            is_unlinked = !includes(files->pdata[j], object);
        if (is_unlinked)
            g_ptr_array_add(unlinked, files->pdata[i]);
    }
    return unlinked;
}

/* Gives the records that the linker would have printed. NULL if the file holds no device link. */
static struct record_file *read_link(const char *path)
{
    g_autoptr(object_t) object = object_read(path, NULL);
    if (!object || object->relocatable || object->modules->len == 0 ||
        facts_count(object->facts, RECORD_KERNEL) == 0)
        return NULL;
    for (size_t i = 0; i < facts_count(object->facts, RECORD_KERNEL); i++) {
        struct record *kernel = facts_at(object->facts, RECORD_KERNEL, i);
        if (kernel->metrics[METRIC_SMEM] > 0)
            kernel->metrics[METRIC_SMEM] += cubin_reserved_smem(kernel->arch);
    }
    return record_file_of_link(path, object);
}

static bool includes_any(const struct record_file *link, const GPtrArray *objects)
{
    for (guint i = 0; i < objects->len; i++)
        if (includes(link, objects->pdata[i]))
            return true;
    return false;
}

void device_link_add_unrecorded(GPtrArray *files, const GPtrArray *paths, path_filter *may_count,
                                void *data)
{
    /* A link's object comes first, as the programs made of it hold the same code and much else. */
    for (int from_objects = 1; from_objects >= 0; from_objects--) {
        g_autoptr(GPtrArray) unlinked = find_unlinked(files);
        for (guint i = 0; unlinked->len > 0 && i < paths->len; i++) {
            const char *path = paths->pdata[i];
            bool may_link = g_str_has_suffix(path, ".o") == from_objects &&
                            (from_objects || access(path, X_OK) == 0) && may_count(path, data);
            g_autoptr(record_file_t) link = may_link ? read_link(path) : NULL;
            if (link && includes_any(link, unlinked))
                g_ptr_array_add(files, g_steal_pointer(&link));
        }
    }
}

static bool is_outdated(const struct record_file *link, const GPtrArray *files,
                        const GPtrArray *stale)
{
    for (guint i = 0; i < files->len; i++) {
        const struct record_file *object = files->pdata[i];
        if (object->link.relocatable && link_names_part(&link->link, &object->link) &&
            !includes(link, object))
            return true;
    }
    for (guint i = 0; i < stale->len; i++) {
        const struct record_file *object = stale->pdata[i];
        if (object->link.relocatable && object->state == RECORD_FILE_SOURCE_GONE &&
            link_names_part(&link->link, &object->link))
            return true;
    }
    return false;
}

static void drop_accounted(struct record_file *link, GHashTable *compiled, bool outdated)
{
    size_t kept = 0;
    for (size_t i = 0; i < facts_count(link->facts, RECORD_KERNEL); i++) {
        const struct record *kernel = facts_at(link->facts, RECORD_KERNEL, i);
        bool compiled_here = kernel->linked || kernel->tool != TOOL_LINKER;
        if (compiled_here || (!outdated && !kernel_index_find(compiled, kernel)))
            *facts_at(link->facts, RECORD_KERNEL, kept++) = *kernel;
    }
    g_array_set_size(link->facts->records[RECORD_KERNEL], kept);
}

static void list_kernels(struct linking *linking, const struct record_file *file)
{
    if (has_linked(file))
        linking_add_file(linking, &file->link);
    for (size_t i = 0; i < facts_count(file->facts, RECORD_KERNEL); i++) {
        struct record *kernel = facts_at(file->facts, RECORD_KERNEL, i);
        if (has_linked(file) && kernel->tool == TOOL_LINKER)
            linking_add_result(linking, kernel, &file->link);
        else if (file->link.relocatable && !file->link.links)
            linking_add_part(linking, kernel, &file->link);
    }
}

void device_link_apply(const GPtrArray *files, const GPtrArray *stale, struct facts *notes)
{
    g_autoptr(linking_t) linking = linking_new();
    g_autoptr(GHashTable) compiled = kernel_index_new();
    for (guint i = 0; i < files->len; i++) {
        const struct record_file *file = files->pdata[i];
        list_kernels(linking, file);
        if (!file->link.links)
            kernel_index_add(compiled, file->facts);
    }
    linking_apply(linking, notes);
    for (guint i = 0; i < files->len; i++) {
        struct record_file *file = files->pdata[i];
        if (file->link.links)
            drop_accounted(file, compiled, is_outdated(file, files, stale));
    }
}
