#include "lib/input/log/bulk.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#define HUGE_PAGE_BYTES (2 * 1024 * 1024)
#define SMALL_SYMBOL_BYTES (1024 * 1024)

const char *bulk_symbol(struct bulk *bulk, struct span symbol)
{
    size_t length = span_length(symbol);
    bulk->symbol_bytes += length;
    if (bulk->symbol_bytes < SMALL_SYMBOL_BYTES || length >= HUGE_PAGE_BYTES)
        return facts_text(bulk->facts, symbol.at, length);
    if ((size_t)(bulk->spare_end - bulk->spare) <= length) {
        bulk->spare = g_aligned_alloc(1, HUGE_PAGE_BYTES, HUGE_PAGE_BYTES);
        bulk->spare_end = bulk->spare + HUGE_PAGE_BYTES;
        facts_own(bulk->facts, bulk->spare, g_aligned_free);
        madvise(bulk->spare, HUGE_PAGE_BYTES, MADV_HUGEPAGE);
    }
    char *copy = memcpy(bulk->spare, symbol.at, length);
    copy[length] = '\0';
    bulk->spare += length + 1;
    return copy;
}

struct record *bulk_add(struct bulk *bulk, const struct record *record)
{
    const GArray *records = bulk->facts->records[record->kind];
    const char *before = records->data;
    struct record *added = facts_add(bulk->facts, record);
    if (records->data != before && records->len * sizeof *record >= HUGE_PAGE_BYTES / 2) {
        size_t slack = (uintptr_t)records->data % sysconf(_SC_PAGESIZE);
        madvise(records->data - slack, slack + malloc_usable_size(records->data), MADV_HUGEPAGE);
    }
    return added;
}
