#include "lib/input/thin_archive.h"

#include "lib/base/error.h"
#include "lib/base/hash.h"

#include <ar.h>

#define MAX_NAMES_BYTES (64 << 20)

/* The table ends each path with a slash and a newline. */
static GPtrArray *split_names(struct span table)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = hash_table_of_text(NULL, NULL);
    while (!span_empty(table)) {
        struct span line = span_take_field(&table, '\n');
        span_take_end(&line, "/");
        g_autofree char *path = span_dup(line);
        if (*path && !g_hash_table_contains(seen, path)) {
            g_hash_table_add(seen, path);
            g_ptr_array_add(paths, g_steal_pointer(&path));
        }
    }
    return paths;
}

/* Every path is in the table of long names, which follows the tables of symbols. */
GPtrArray *thin_archive_members(struct file_part file, GError **error)
{
    for (uint64_t at = strlen(THIN_ARCHIVE_MAGIC); at < file.length;) {
        struct ar_hdr header;
        struct span size_field = {header.ar_size, header.ar_size + sizeof header.ar_size};
        int64_t size;
        if (!file_part_read(file, at, &header, sizeof header, error))
            return NULL;
        bool is_names = memcmp(header.ar_name, "//", 2) == 0;
        at += sizeof header;
        if (!span_take_int64(&size_field, &size) || (uint64_t)size > file.length - at ||
            (is_names && size > MAX_NAMES_BYTES))
            return fail_null(error, ERROR_INVALID, "the archive is damaged or truncated");
        if (is_names) {
            g_autofree char *table = g_malloc(size + 1);
            return file_part_read(file, at, table, size, error)
                       ? split_names((struct span){table, table + size})
                       : NULL;
        }
        at += size + size % 2;
    }
    return g_ptr_array_new();
}
