#include "cli/vcs/line_sum.h"

#include "cli/path.h"
#include "lib/base/hash.h"
#include "lib/base/span.h"

static uint64_t sum_lines(const struct tracked_file *file)
{
    gsize length = 0;
    g_autofree char *contents = path_read(file->path, &length);
    if (!contents)
        return 0;
    uint64_t sum = 0, place = digest_text(file->name, 0);
    for (struct span text = {contents, contents + length}; span_length(text) > 0;) {
        struct span line = span_trim(span_take_field(&text, '\n'));
        if (span_length(line) > 0)
            sum += digest_bytes(line.at, span_length(line), place);
    }
    return sum;
}

uint32_t line_sum_of_checkout(struct checkout *checkout, GHashTable *flags)
{
    uint64_t sum = 0;
    g_autoptr(GHashTable) summed = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < checkout->files->len; i++) {
        struct tracked_file *source = checkout->files->pdata[i];
        if (!g_str_has_suffix(source->name, ".cu"))
            continue;
        g_autoptr(GPtrArray) files = checkout_included(checkout, source, INCLUDES_POSSIBLE);
        g_ptr_array_add(files, source);
        for (guint k = 0; k < files->len; k++)
            if (g_hash_table_add(summed, files->pdata[k]))
                sum += sum_lines(files->pdata[k]);
    }
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, flags);
    for (void *digest; g_hash_table_iter_next(&iterator, NULL, &digest);)
        sum += *(const uint64_t *)digest;
    return (uint32_t)sum;
}
