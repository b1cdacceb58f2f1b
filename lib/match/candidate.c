/* The identities by which a record can be recognised in another build. */
#include "lib/base/hash.h"
#include "lib/kernel/code_summary.h"
#include "lib/kernel/name.h"
#include "lib/kernel/packed_code.h"
#include "lib/kernel/source_name.h"
#include "lib/kernel/spelling.h"
#include "lib/kernel/usage.h"
#include "lib/match/pairing.h"

#include <stdlib.h>
#include <string.h>

static void cut_at_last(GString *text, char mark)
{
    const char *last = strrchr(text->str, mark);
    if (last && last != text->str)
        g_string_truncate(text, last - text->str);
}

/* A log names the object file, the launcher the source, and a file-local symbol spells the source
 * in its own way. What they share is the base name. */
static uint64_t file_identity(const struct record *record, GString *stem)
{
    if (record->source && !source_names_library(record->source)) {
        const char *base = record->source;
        for (const char *slash; (slash = strpbrk(base, "/\\"));)
            base = slash + 1;
        g_string_assign(stem, base);
        if (g_str_has_suffix(base, ".o") || g_str_has_suffix(base, ".obj"))
            cut_at_last(stem, '.');
        cut_at_last(stem, '.');
    } else {
        struct span origin = record->symbol ? symbol_origin(record->symbol) : (struct span){0};
        if (!origin.at)
            return 0;
        span_append(g_string_truncate(stem, 0), origin);
        cut_at_last(stem, '_');
    }
    for (char *at = stem->str; *at; at++)
        if (!g_ascii_isalnum(*at))
            *at = '_';
    return hash_text(stem->str, 0);
}

/* nvcc numbers lambdas "lambda#2", and clang "$_1". */
static void identify_unnumbered(struct candidate *candidate, const char *text)
{
    struct span line = signature_line_number(candidate->parts.name);
    bool numbered = line.at;
    uint64_t hash = candidate->family;
    candidate->position = line.at ? strtoull(line.at, NULL, 10) : 0;
    const char *piece = text;
    for (const char *at = text; (at = strpbrk(at, "#$"));) {
        at += at[0] == '$' && at[1] == '_' ? 2 : 1;
        if (at[-1] == '$' || !g_ascii_isdigit(*at))
            continue;
        char *rest = NULL;
        candidate->position += strtoull(at, &rest, 10);
        hash = hash_bytes(piece, at - piece, hash);
        piece = at = rest;
        numbered = true;
    }
    if (numbered)
        candidate->unnumbered = hash_text(piece, hash);
}

static uint64_t bounded(const struct record *record, enum metric metric, int32_t most)
{
    int32_t value = metric_read(record, metric);
    return CLAMP(value, 0, most);
}

uint64_t candidate_weight(const struct record *record)
{
    return bounded(record, METRIC_SPILLS, 0xffffff) << 40 |
           bounded(record, METRIC_REGISTERS, 0xffff) << 24 |
           bounded(record, METRIC_LOCAL_MEMORY, 0xffffff);
}

struct candidate candidate_make(const struct record *record, size_t rank, GString *scratch)
{
    struct candidate candidate = {
        .record = record,
        .rank = rank,
        .file = file_identity(record, scratch),
        .weight = candidate_weight(record),
        .match = {.after = record},
    };
    if (!record->name)
        return candidate;
    candidate.parts = signature_split(record->name->signature);
    candidate.family = hash_text(record->name->family, 0);
    g_string_truncate(scratch, 0);
    spelling_append_loose(scratch, candidate.parts.arguments, NAMESPACES_KEPT);
    identify_unnumbered(&candidate, scratch->str);
    candidate.instance = hash_text(scratch->str, candidate.family + candidate.position);
    return candidate;
}

struct candidates candidates_make(const GPtrArray *before, const GPtrArray *after)
{
    size_t count = before->len + after->len;
    struct candidate *all = g_new(struct candidate, count);
    struct candidate **members = g_new(struct candidate *, count);
    g_autoptr(GString) scratch = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        all[i] = candidate_make(i < before->len ? before->pdata[i] : after->pdata[i - before->len],
                                i, scratch);
        members[i] = &all[i];
    }
    return (struct candidates){all, {{members, members + before->len}, {before->len, after->len}}};
}

void candidates_clear(struct candidates *candidates)
{
    g_free(candidates->all);
    g_free(candidates->group.members[SIDE_BEFORE]);
}

bool candidate_is_file_local(const struct candidate *candidate)
{
    /* Only the cubin shows that a kernel is static. A static template is a header's, and shared. */
    struct code_summary code;
    if (code_unpack(candidate->record->code, &code) && code.flags[COMPILED_STATIC] == FLAG_ON &&
        !candidate->parts.arguments.at)
        return true;
    const char *symbol = candidate->record->symbol;
    return !symbol || symbol_origin(symbol).at || symbol_core(symbol).at != symbol ||
           g_str_has_prefix(symbol, "_ZL") || strstr(symbol, "_GLOBAL__N_") ||
           strstr(symbol, ANONYMOUS_SCOPE);
}

static void add_element(GArray *elements, const char *text, size_t length)
{
    uint64_t hash = hash_bytes(text, length, 0);
    g_array_append_val(elements, hash);
}

GArray *candidate_list_arguments(const struct candidate *candidate, bool nested, GString *scratch)
{
    GArray *elements = g_array_new(false, false, sizeof(uint64_t));
    struct span list = candidate->parts.arguments, argument;
    while (signature_next_argument(&list, &argument)) {
        spelling_append_loose(g_string_truncate(scratch, 0), argument, NAMESPACES_KEPT);
        if (!nested)
            add_element(elements, scratch->str, scratch->len);
        for (const char *at = scratch->str; nested && *at; at += strspn(at, "<>, ")) {
            size_t length = strcspn(at, "<>,");
            add_element(elements, at, length);
            at += length;
        }
    }
    return elements;
}

uint64_t candidate_distance(const struct candidate *left, const struct candidate *right)
{
    static const int costs[] = {[METRIC_REGISTERS] = 256,
                                [METRIC_SPILLS] = 32,
                                [METRIC_LOCAL_MEMORY] = 32,
                                [METRIC_STATIC_SMEM] = 1};
    uint64_t distance = 0;
    for (size_t metric = 0; metric < G_N_ELEMENTS(costs); metric++) {
        struct figures figures = usage_compare(left->record, right->record, metric);
        distance += costs[metric] * llabs((int64_t)figures.after - figures.before);
    }
    return distance;
}
