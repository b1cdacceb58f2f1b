#include "lib/input/binary/unread.h"

#include "lib/base/hash.h"
#include "lib/kernel/gap.h"
#include "lib/kernel/source_name.h"

#include <string.h>

struct unread_list {
    GArray *codes; /* struct unread_code */
    GStringChunk *texts;
};

/* What is unread in one file for one reason. */
struct tally {
    struct gap gap;
    size_t module_count; /* of those whose kernels are unknown */
};

static void clear_code(void *code)
{
    g_strfreev(((struct unread_code *)code)->kernels);
}

struct unread_list *unread_list_new(void)
{
    struct unread_list *list = g_new(struct unread_list, 1);
    list->codes = g_array_new(false, false, sizeof(struct unread_code));
    g_array_set_clear_func(list->codes, clear_code);
    list->texts = g_string_chunk_new(4096);
    return list;
}

void unread_list_free(struct unread_list *list)
{
    g_array_unref(list->codes);
    g_string_chunk_free(list->texts);
    g_free(list);
}

static const char *keep(struct unread_list *list, const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? g_string_chunk_insert_const(list->texts, valid) : NULL;
}

void unread_list_add(struct unread_list *list, struct unread_code code)
{
    code.reason = keep(list, code.reason);
    code.source = keep(list, code.source);
    code.arch = keep(list, code.arch);
    g_array_append_val(list->codes, code);
}

static char *stem_of(const struct code_file *file)
{
    const char *name = source_file_name(file->label);
    return g_strndup(name, strcspn(name, "."));
}

/* Adds the files that went into a device link to one set, and their stems to the other. */
static void list_linked(const GPtrArray *files, GHashTable *linked, GHashTable *stems)
{
    for (guint i = 0; i < files->len; i++) {
        const struct code_file *link = files->pdata[i];
        for (guint j = 0; link->link.links && !link->left_out && j < files->len; j++) {
            const struct code_file *part = files->pdata[j];
            if (part->link.relocatable && link_names_part(&link->link, &part->link) &&
                g_hash_table_add(linked, (void *)part))
                g_hash_table_add(stems, stem_of(part));
        }
    }
}

/* What nvcc's --keep leaves beside an object names no module, but is named like that object. */
static bool is_linked(const struct code_file *file, GHashTable *linked, GHashTable *stems)
{
    if (file->role != ROLE_BARE_CODE)
        return g_hash_table_contains(linked, file);
    g_autofree char *stem = stem_of(file);
    return g_hash_table_contains(stems, stem);
}

/* Counts the kernels that are not among the `accounted`, which they then join. Returns whether
 * there is anything to report. */
static bool count_missing(const struct unread_code *code, GHashTable *accounted, struct tally *part)
{
    part->module_count = !code->kernels;
    for (char **symbol = code->kernels; symbol && *symbol; symbol++) {
        if (!g_hash_table_add(accounted, g_strjoin(" ", *symbol, code->arch, NULL)))
            continue;
        part->gap.kernel_count++;
        part->gap.symbol = *symbol;
    }
    return part->module_count || part->gap.kernel_count;
}

static void add_to_tally(GPtrArray *tallies, GHashTable *by_cause, const struct tally *part)
{
    char *cause = g_strjoin("\n", part->gap.file, part->gap.reason, NULL);
    struct tally *tally = g_hash_table_lookup(by_cause, cause);
    if (!tally) {
        g_ptr_array_add(tallies, tally = g_memdup2(part, sizeof *part));
    } else {
        tally->module_count += part->module_count;
        tally->gap.kernel_count += part->gap.kernel_count;
        tally->gap.source = tally->gap.source == part->gap.source ? part->gap.source : NULL;
    }
    g_hash_table_insert(by_cause, cause, tally);
}

static void add_gap(struct facts *facts, const struct tally *tally)
{
    struct gap gap = tally->gap;
    g_autofree char *file = g_utf8_make_valid(gap.file, -1);
    g_autofree char *counted = g_strdup_printf("%s (%zu modules)", gap.reason, tally->module_count);
    gap.file = file;
    gap.reason = tally->module_count > 1 ? counted : gap.reason;
    gap.kernel_count = tally->module_count ? UNKNOWN : gap.kernel_count;
    gap.symbol = gap.kernel_count == 1 && g_utf8_validate(gap.symbol, -1, NULL) ? gap.symbol : NULL;
    facts_add_gap(facts, &gap);
}

void unread_list_report(const struct unread_list *list, const GPtrArray *files, struct facts *facts)
{
    if (list->codes->len == 0)
        return;
    g_autoptr(GHashTable) linked = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) stems = hash_table_of_text(g_free, NULL);
    list_linked(files, linked, stems);
    g_autoptr(GHashTable) accounted = hash_table_of_text(g_free, NULL);
    for (size_t i = 0; i < facts_count(facts, RECORD_KERNEL); i++) {
        const char *symbol = facts_at(facts, RECORD_KERNEL, i)->symbol;
        if (symbol && !g_hash_table_contains(accounted, symbol))
            g_hash_table_add(accounted, g_strdup(symbol));
    }
    g_autoptr(GPtrArray) tallies = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_cause = hash_table_of_text(g_free, NULL);
    for (guint i = 0; i < list->codes->len; i++) {
        const struct unread_code *code = &g_array_index(list->codes, struct unread_code, i);
        struct tally part = {
            {GAP_UNREAD, code->file->label, code->reason, code->source, code->arch}};
        if (!code->file->left_out && !(code->awaits_link && is_linked(code->file, linked, stems)) &&
            count_missing(code, accounted, &part))
            add_to_tally(tallies, by_cause, &part);
    }
    for (guint i = 0; i < tallies->len; i++)
        add_gap(facts, tallies->pdata[i]);
}
