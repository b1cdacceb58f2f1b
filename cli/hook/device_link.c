#include "cli/hook/device_link.h"

#include "lib/input/binary/cubin.h"
#include "lib/input/binary/kernel_index.h"
#include "lib/kernel/link.h"

#include <unistd.h>

/* File times lag the clock by up to a tick. */
#define CLOCK_SLACK_US 20000

static bool shares_module(const struct record_file *link, const struct record_file *object)
{
    for (size_t i = 0; i < json_array_size(object->modules); i++)
        for (size_t j = 0; j < json_array_size(link->modules); j++)
            if (json_equal(json_array_get(object->modules, i), json_array_get(link->modules, j)))
                return true;
    return false;
}

bool device_link_includes(const struct record_file *link, const struct record_file *object)
{
    if (!link->links || link->facts->failed || !object->relocatable || link == object ||
        link->time_us < object->time_us - CLOCK_SLACK_US)
        return false;
    /* Bare cubins and clang's objects name no modules. Their symbols must do. */
    bool named = json_array_size(link->modules) > 0 && json_array_size(object->modules) > 0;
    return !named || shares_module(link, object);
}

bool device_link_is_missing(const GPtrArray *files, const struct record_file *object)
{
    for (guint i = 0; i < files->len; i++)
        if (device_link_includes(files->pdata[i], object))
            return false;
    return object->relocatable;
}

static GPtrArray *find_unlinked(const GPtrArray *files)
{
    GPtrArray *unlinked = g_ptr_array_new();
    for (guint i = 0; i < files->len; i++) {
        const struct record_file *file = files->pdata[i];
        if (json_array_size(file->modules) > 0 && device_link_is_missing(files, file))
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
        if (device_link_includes(link, objects->pdata[i]))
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

static bool share_configuration(const struct record *linked, const struct record *kernel)
{
    const char *own = record_configuration(kernel), *other = record_configuration(linked);
    return !own || !other || g_str_equal(own, other);
}

static const struct record *find_final(const GPtrArray *indexes, const struct record *kernel)
{
    const struct record *final = NULL;
    for (guint i = 0; i < indexes->len; i++) {
        const GPtrArray *alike = kernel_index_find(indexes->pdata[i], kernel);
        for (guint j = 0; alike && j < alike->len; j++) {
            const struct record *linked = alike->pdata[j];
            if (linked->tool == TOOL_LINKER && share_configuration(linked, kernel) &&
                (!final || link_is_costlier(linked, final)))
                final = linked;
        }
    }
    return final;
}

static void finalise(struct record_file *object, const GPtrArray *indexes)
{
    for (size_t i = 0; i < facts_count(object->facts, RECORD_KERNEL); i++) {
        struct record *kernel = facts_at(object->facts, RECORD_KERNEL, i);
        const struct record *found = find_final(indexes, kernel);
        if (found)
            link_apply(kernel, found);
    }
}

static bool is_outdated(const struct record_file *link, const GPtrArray *files,
                        const GPtrArray *stale)
{
    for (guint i = 0; i < files->len; i++) {
        const struct record_file *object = files->pdata[i];
        if (object->relocatable && shares_module(link, object) &&
            !device_link_includes(link, object))
            return true;
    }
    for (guint i = 0; i < stale->len; i++) {
        const struct record_file *object = stale->pdata[i];
        if (object->relocatable && object->state == RECORD_FILE_SOURCE_GONE &&
            shares_module(link, object))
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

static void note_provisional(const GPtrArray *files, struct facts *notes)
{
    size_t count = 0;
    const char *example = NULL;
    for (guint i = 0; i < files->len; i++) {
        const struct record_file *object = files->pdata[i];
        size_t kernels = facts_count(object->facts, RECORD_KERNEL);
        if (kernels == 0 || !device_link_is_missing(files, object))
            continue;
        count += kernels;
        example = example ? example : facts_at(object->facts, RECORD_KERNEL, 0)->source;
    }
    link_note_missing(notes, count, example);
}

void device_link_apply(const GPtrArray *files, const GPtrArray *stale, struct facts *notes)
{
    g_autoptr(GPtrArray) links = g_ptr_array_new();
    g_autoptr(GPtrArray) indexes =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    for (guint i = 0; i < files->len; i++) {
        struct record_file *file = files->pdata[i];
        if (!file->links)
            continue;
        g_ptr_array_add(links, file);
        g_ptr_array_add(indexes, kernel_index_new());
        kernel_index_add(indexes->pdata[indexes->len - 1], file->facts);
    }
    g_autoptr(GHashTable) compiled = kernel_index_new();
    for (guint i = 0; i < files->len; i++) {
        struct record_file *object = files->pdata[i];
        if (object->links)
            continue;
        g_autoptr(GPtrArray) own = g_ptr_array_new();
        for (guint j = 0; j < links->len; j++)
            if (device_link_includes(links->pdata[j], object))
                g_ptr_array_add(own, indexes->pdata[j]);
        finalise(object, own);
        kernel_index_add(compiled, object->facts);
    }
    for (guint i = 0; i < links->len; i++)
        drop_accounted(links->pdata[i], compiled, is_outdated(links->pdata[i], files, stale));
    note_provisional(files, notes);
}
