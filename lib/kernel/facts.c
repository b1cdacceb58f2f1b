#include "lib/kernel/facts.h"

#include "lib/base/hash.h"

#define STRING_BLOCK_BYTES (256 * 1024)

struct cleanup {
    void *pointer;
    GDestroyNotify destroy;
};

static void run_cleanup(void *data)
{
    struct cleanup *cleanup = data;
    cleanup->destroy(cleanup->pointer);
    g_free(cleanup);
}

struct facts *facts_new(void)
{
    struct facts *facts = g_new0(struct facts, 1);
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++)
        facts->records[kind] = g_array_new(false, false, sizeof(struct record));
    facts->incomplete = g_ptr_array_new();
    facts->notes = g_ptr_array_new();
    facts->gaps = g_array_new(false, false, sizeof(struct gap));
    facts->outdated_sources = hash_table_of_text(NULL, NULL);
    facts->header = json_object();
    facts->strings = g_string_chunk_new(STRING_BLOCK_BYTES);
    facts->cleanups = g_ptr_array_new_with_free_func(run_cleanup);
    return facts;
}

void facts_free(struct facts *facts)
{
    if (!facts)
        return;
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++)
        g_array_unref(facts->records[kind]);
    g_ptr_array_unref(facts->incomplete);
    g_ptr_array_unref(facts->notes);
    g_array_unref(facts->gaps);
    g_hash_table_unref(facts->outdated_sources);
    json_decref(facts->header);
    g_string_chunk_free(facts->strings);
    g_ptr_array_unref(facts->cleanups);
    g_free(facts);
}

const char *facts_text(struct facts *facts, const char *text, gssize length)
{
    return text ? g_string_chunk_insert_len(facts->strings, text, length) : NULL;
}

const char *facts_label(struct facts *facts, const char *text)
{
    return text ? g_string_chunk_insert_const(facts->strings, text) : NULL;
}

void facts_own(struct facts *facts, void *pointer, GDestroyNotify destroy)
{
    struct cleanup cleanup = {pointer, destroy};
    g_ptr_array_add(facts->cleanups, g_memdup2(&cleanup, sizeof cleanup));
}

struct record_detail *facts_detail(struct facts *facts, const struct record_detail *detail)
{
    if (!detail)
        return NULL;
    struct record_detail *copy = g_memdup2(detail, sizeof *detail);
    copy->message = facts_text(facts, detail->message, -1);
    copy->file = facts_label(facts, detail->file);
    copy->configuration = facts_label(facts, detail->configuration);
    copy->assembled_from = facts_label(facts, detail->assembled_from);
    facts_own(facts, copy, g_free);
    return copy;
}

struct source_lines *source_lines_copy(struct facts *facts, const struct source_lines *lines)
{
    if (!lines)
        return NULL;
    struct source_lines *copy = g_memdup2(lines, sizeof *lines);
    copy->own.file = facts_label(facts, lines->own.file);
    copy->commit_url = facts_label(facts, lines->commit_url);
    for (int i = 0; i < lines->spill_count; i++)
        copy->spills[i].place.file = facts_label(facts, lines->spills[i].place.file);
    facts_own(facts, copy, g_free);
    return copy;
}

struct record *facts_add(struct facts *facts, const struct record *record)
{
    enum record_kind kind = record->kind;
    g_array_append_vals(facts->records[kind], record, 1);
    return facts_at(facts, kind, facts_count(facts, kind) - 1);
}

struct record *facts_add_copy(struct facts *facts, const struct record *record)
{
    struct record copy = *record;
    copy.symbol = facts_text(facts, record->symbol, -1);
    copy.arch = facts_label(facts, record->arch);
    copy.source = facts_label(facts, record->source);
    copy.shard = facts_label(facts, record->shard);
    copy.detail = facts_detail(facts, record->detail);
    copy.lines = source_lines_copy(facts, record->lines);
    if (record->code)
        copy.code = (const struct packed_code *)facts_text(facts, (const char *)record->code,
                                                           1 + record->code->length);
    copy.name = NULL;
    return facts_add(facts, &copy);
}

void facts_note(struct facts *facts, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const char *kept = facts_label(facts, note);
    if (!g_ptr_array_find(facts->notes, kept, NULL))
        g_ptr_array_add(facts->notes, (char *)kept);
}

GPtrArray *facts_list(const struct facts *facts, enum record_kind kind)
{
    GPtrArray *records = g_ptr_array_sized_new(facts_count(facts, kind));
    for (size_t i = 0; i < facts_count(facts, kind); i++)
        g_ptr_array_add(records, facts_at(facts, kind, i));
    return records;
}

bool facts_is_outdated(const struct facts *facts, const struct record *record)
{
    return record->carried && record->source &&
           g_hash_table_contains(facts->outdated_sources, record->source);
}

size_t facts_count_ambiguous(const struct facts *facts)
{
    size_t count = 0;
    for (size_t i = 0; i < facts_count(facts, RECORD_KERNEL); i++)
        count += facts_at(facts, RECORD_KERNEL, i)->ambiguous;
    return count;
}

void facts_drop_repeats(struct facts *facts)
{
    for (int kind = RECORD_KERNEL + 1; kind < RECORD_KIND_COUNT; kind++) {
        g_autoptr(GHashTable) seen = record_table_new();
        size_t kept = 0;
        for (size_t i = 0; i < facts_count(facts, kind); i++) {
            const struct record *record = facts_at(facts, kind, i);
            bool counts = kind == RECORD_DIAGNOSTIC && !record->symbol;
            if (!counts && g_hash_table_contains(seen, record))
                continue;
            *facts_at(facts, kind, kept) = *facts_at(facts, kind, i);
            g_hash_table_add(seen, facts_at(facts, kind, kept++));
        }
        g_array_set_size(facts->records[kind], kept);
    }
}
