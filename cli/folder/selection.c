#include "cli/folder/selection.h"

#include "cli/folder/standing.h"
#include "lib/base/hash.h"
#include "lib/input/binary/copies.h"
#include "lib/kernel/gap.h"

#include <string.h>

/* One run of a program compiles what it needs within this time. */
#define JIT_RUN (60 * 60 * PATH_SECOND)
#define JIT_HASH_LEAST 32

struct selection {
    struct survey *survey;
    GPtrArray *files; /* struct code_file */
    struct facts *found;
    GHashTable *pieces; /* from a label to the array of its pieces */
};

static struct piece *first_piece(const struct selection *selection, const struct code_file *file)
{
    const GPtrArray *pieces = g_hash_table_lookup(selection->pieces, file->label);
    return pieces ? pieces->pdata[0] : NULL;
}

/* Every configuration's object of one source has the same module name. */
static char *part_key(const char *module, const char *configuration)
{
    return g_strconcat(module, "\n", configuration, NULL);
}

static void index_part(GHashTable *parts, char *key, struct piece *piece)
{
    const struct piece *known = g_hash_table_lookup(parts, key);
    g_hash_table_insert(parts, key,
                        known && known->standing <= piece->standing ? (void *)known : piece);
}

/* The most current object of each module: in each configuration, and in any. */
static GHashTable *index_parts(const struct selection *selection)
{
    GHashTable *parts = hash_table_of_text(g_free, NULL);
    for (guint i = 0; i < selection->files->len; i++) {
        const struct code_file *file = selection->files->pdata[i];
        struct piece *piece =
            file->link.relocatable && !file->link.links ? first_piece(selection, file) : NULL;
        for (guint j = 0; piece && file->link.modules && j < file->link.modules->len; j++) {
            index_part(parts, part_key(file->link.modules->pdata[j], NULL), piece);
            index_part(parts, part_key(file->link.modules->pdata[j], piece->configuration), piece);
        }
    }
    return parts;
}

static void hold_link_to_part(struct survey *survey, struct piece *link, const char *module,
                              GHashTable *parts)
{
    g_autofree char *any_key = part_key(module, NULL);
    g_autofree char *own_key = part_key(module, link->configuration);
    const struct piece *best = g_hash_table_lookup(parts, any_key),
                       *own = g_hash_table_lookup(parts, own_key);
    /* The build has moved on to another configuration. */
    if (own && own->standing == STANDING_LEFT_OVER && best->standing == STANDING_CURRENT &&
        !link->was_just_built)
        survey_set_standing(survey, link, STANDING_LEFT_OVER, "%s", own->reason);
    else if (best)
        standing_hold_link(survey, link, own ? own : best);
}

/* A link names no sources of its own, so it is held to those of its parts. */
static void hold_link_to_parts(const struct selection *selection, const struct code_file *link,
                               GHashTable *parts)
{
    const GPtrArray *own = g_hash_table_lookup(selection->pieces, link->label);
    for (guint i = 0; own && link->link.modules && i < link->link.modules->len; i++)
        for (guint j = 0; j < own->len; j++)
            hold_link_to_part(selection->survey, own->pdata[j], link->link.modules->pdata[i],
                              parts);
}

/* Triton's compiles name their hash, and CuPy's are named by it. */
static bool is_jit_compile(const struct code_file *file)
{
    return file->role == ROLE_BARE_CODE &&
           (file->compile || strspn(path_name(file->label), "0123456789abcdef") >= JIT_HASH_LEAST);
}

static char *jit_identity(const struct record *kernel)
{
    const char *configuration = record_configuration(kernel);
    return g_strdup_printf("%s %s %s", kernel->symbol ? kernel->symbol : "",
                           kernel->arch ? kernel->arch : "", configuration ? configuration : "");
}

/* A compile is left over if a later run compiled all its kernels again. */
static void leave_out_old_jit_compiles(const struct selection *selection)
{
    g_autoptr(GHashTable) latest = hash_table_of_text(g_free, NULL);
    for (int pass = 0; pass < 2; pass++) {
        for (guint i = 0; i < selection->files->len; i++) {
            const struct code_file *file = selection->files->pdata[i];
            struct piece *piece = is_jit_compile(file) ? first_piece(selection, file) : NULL;
            const struct piece *later = NULL;
            for (size_t j = file->first[RECORD_KERNEL]; piece && j < file->end[RECORD_KERNEL];
                 j++) {
                g_autofree char *key = jit_identity(facts_at(selection->found, RECORD_KERNEL, j));
                later = g_hash_table_lookup(latest, key);
                if (pass == 0 && (!later || later->made < piece->made))
                    g_hash_table_insert(latest, g_steal_pointer(&key), piece);
                if (pass == 1 && later->made - piece->made < JIT_RUN)
                    piece = NULL;
            }
            if (pass == 1 && piece && later)
                survey_set_standing(selection->survey, piece, STANDING_LEFT_OVER,
                                    "was compiled again by a later run, as %s", later->label);
        }
    }
}

/* Code that names no source may be another project's, unless it is that of a device link. */
static void label_records(struct facts *facts, enum record_kind kind, size_t first, size_t end,
                          const char *configuration, bool are_linked)
{
    for (size_t i = first; configuration && kind <= RECORD_FUNCTION && i < end; i++) {
        struct record *record = facts_at(facts, kind, i);
        if (!(record->source || are_linked || record->tool == TOOL_LINKER) ||
            record_configuration(record))
            continue;
        struct record_detail detail = record->detail ? *record->detail : record_detail_blank();
        detail.configuration = configuration;
        record->detail = facts_detail(facts, &detail);
    }
}

void selection_label(struct facts *facts, enum record_kind kind, size_t first, size_t end,
                     const char *configuration)
{
    label_records(facts, kind, first, end, configuration, false);
}

static void drop_source(struct code_file *file, struct facts *found, const char *source)
{
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++) {
        size_t kept = file->first[kind];
        for (size_t i = kept; i < file->end[kind]; i++)
            if (g_strcmp0(facts_at(found, kind, i)->source, source) != 0)
                *facts_at(found, kind, kept++) = *facts_at(found, kind, i);
        file->end[kind] = kept;
    }
}

static void apply_to_file(const struct selection *selection, struct code_file *file)
{
    const GPtrArray *pieces = g_hash_table_lookup(selection->pieces, file->label);
    const char *configuration = NULL;
    bool has_other = false;
    for (guint i = 0; pieces && i < pieces->len; i++) {
        const struct piece *piece = pieces->pdata[i];
        configuration = configuration ? configuration : piece->configuration;
        if (piece->standing == STANDING_LEFT_OVER)
            drop_source(file, selection->found, piece->source);
        else
            has_other = true;
    }
    file->left_out |= pieces && !has_other;
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++)
        label_records(selection->found, kind, file->first[kind], file->end[kind], configuration,
                      file->link.links);
}

void selection_apply(struct survey *survey, GPtrArray *code_files, struct facts *found)
{
    g_autoptr(GHashTable) by_label = hash_table_of_text(NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < survey->pieces->len; i++) {
        struct piece *piece = survey->pieces->pdata[i];
        GPtrArray *pieces = g_hash_table_lookup(by_label, piece->label);
        if (!pieces)
            g_hash_table_insert(by_label, (char *)piece->label, pieces = g_ptr_array_new());
        g_ptr_array_add(pieces, piece);
    }
    struct selection selection = {survey, code_files, found, by_label};
    g_autoptr(GHashTable) parts = index_parts(&selection);
    for (guint i = 0; i < code_files->len; i++)
        if (((struct code_file *)code_files->pdata[i])->link.links)
            hold_link_to_parts(&selection, code_files->pdata[i], parts);
    leave_out_old_jit_compiles(&selection);
    for (guint i = 0; i < code_files->len; i++)
        apply_to_file(&selection, code_files->pdata[i]);
}

void selection_add_gaps(const struct survey *survey, struct facts *facts)
{
    g_autoptr(GHashTable) said = hash_table_of_text(g_free, NULL);
    for (guint i = 0; i < survey->pieces->len; i++) {
        const struct piece *piece = survey->pieces->pdata[i];
        if (piece->standing == STANDING_CURRENT ||
            !g_hash_table_add(said, g_strconcat(piece->label, "\n", piece->reason, NULL)))
            continue;
        g_autofree char *file = g_utf8_make_valid(*piece->label ? piece->label : ".", -1);
        g_autofree char *reason = g_utf8_make_valid(piece->reason, -1);
        facts_add_gap(facts, &(struct gap){piece->standing == STANDING_LEFT_OVER ? GAP_LEFT_OVER
                                                                                 : GAP_OUT_OF_DATE,
                                           file, reason, piece->source, .kernel_count = UNKNOWN});
    }
}
