#include "lib/kernel/name.h"

#include "lib/base/hash.h"
#include "lib/kernel/demangle.h"
#include "lib/kernel/short_name.h"
#include "lib/kernel/spelling.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define KEY_DIGITS 16

struct naming {
    struct facts *facts;
    GPtrArray *cores; /* what is demangled, for each distinct symbol */
    struct kernel_name *names;
    GString *text;
};

static const char *keep_text(struct naming *naming)
{
    const char *kept = facts_text(naming->facts, naming->text->str, naming->text->len);
    g_string_truncate(naming->text, 0);
    return kept;
}

/* Shares `other` if the text equals it. That saves much memory: neighbours in a log are mostly of
 * one family, and a plain function's short name is its family. */
static const char *keep_unless_equal(struct naming *naming, const char *other)
{
    if (!other || strcmp(naming->text->str, other) != 0)
        return keep_text(naming);
    g_string_truncate(naming->text, 0);
    return other;
}

static void name_symbol(size_t index, const char *demangled, void *data)
{
    struct naming *naming = data;
    struct kernel_name *name = &naming->names[index];
    const char *core = naming->cores->pdata[index];

    signature_append_stable(naming->text, demangled ? demangled : core);
    if (!demangled && strpbrk(core, "(<")) {
        g_autofree char *stable = g_strdup(naming->text->str);
        spelling_append_gnu(g_string_truncate(naming->text, 0), stable);
    }
    if (naming->text->len == 0)
        g_string_assign(naming->text, core);
    uint64_t digest = XXH3_64bits(naming->text->str, naming->text->len);
    name->signature = keep_unless_equal(naming, core);

    for (int digit = KEY_DIGITS - 1; digit >= 0; digit--)
        g_string_append_c(naming->text, "0123456789abcdef"[(digest >> (4 * digit)) & 0xf]);
    name->key = keep_text(naming);

    struct signature_parts parts = signature_split(name->signature);
    short_name_append_family(naming->text, &parts);
    name->family = keep_unless_equal(naming, index ? name[-1].family : NULL);
    short_name_append(naming->text, &parts);
    name->short_name = keep_unless_equal(naming, name->family);
}

static bool needs_name(const struct record *record)
{
    return record->symbol && !record->name;
}

/* Returns, for each record that needs a name, the index of its symbol in `cores`. */
static GArray *collect_symbols(struct facts *facts, GPtrArray *cores)
{
    GArray *indexes = g_array_new(false, false, sizeof(guint));
    g_autoptr(GHashTable) seen = hash_table_of_text(NULL, NULL);
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++) {
        for (size_t i = 0; i < facts_count(facts, kind); i++) {
            const struct record *record = facts_at(facts, kind, i);
            if (!needs_name(record))
                continue;
            guint index = GPOINTER_TO_UINT(g_hash_table_lookup(seen, record->symbol));
            if (index == 0) {
                struct span core = symbol_core(record->symbol);
                bool cut = *core.end != '\0';
                g_ptr_array_add(
                    cores, (void *)(cut ? facts_text(facts, core.at, span_length(core)) : core.at));
                index = cores->len;
                g_hash_table_insert(seen, (void *)record->symbol, GUINT_TO_POINTER(index));
            }
            index--;
            g_array_append_val(indexes, index);
        }
    }
    return indexes;
}

bool kernel_names_assign(struct facts *facts, GError **error)
{
    g_autoptr(GPtrArray) cores = g_ptr_array_new();
    g_autoptr(GArray) indexes = collect_symbols(facts, cores);
    if (cores->len == 0)
        return true;

    g_autoptr(GString) text = g_string_new(NULL);
    struct naming naming = {facts, cores, g_new(struct kernel_name, cores->len), text};
    facts_own(facts, naming.names, g_free);
    if (!demangle_all((const char *const *)cores->pdata, cores->len, name_symbol, &naming, error))
        return false;

    size_t next = 0;
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++) {
        for (size_t i = 0; i < facts_count(facts, kind); i++) {
            struct record *record = facts_at(facts, kind, i);
            if (needs_name(record))
                record->name = &naming.names[g_array_index(indexes, guint, next++)];
        }
    }
    return true;
}
