/* Exact names are filed under a hash that ignores blanks. A hit is only a candidate, which the
 * ordinary matching of patterns then confirms. */
#include "lib/policy/section_index.h"

#include "lib/base/hash.h"
#include "lib/kernel/name.h"

#include <string.h>

/* Names run to kilobytes, so one is given up as soon as no pattern starts as it does. */
#define PREFIX_STEP_BYTES 8
#define PREFIX_SLOTS (1 << 17)

struct section_index {
    GHashTable *exact; /* a name's hash to the array of sections with that name */
    /* The same by the text itself for mangled names, which are long and have no blanks to skip. */
    GHashTable *mangled;
    GPtrArray *wildcards; /* the other sections */
    bool *has_prefix;     /* by the hash of each prefix of whole steps; NULL without exact names */
};

struct section_search {
    const struct section_index *index;
    const struct record *record;
    GPtrArray *found;
};

/* "sm_90" takes in "sm_90a". */
static bool arch_matches(const char *pattern, const char *arch)
{
    size_t length = strlen(pattern);
    return kernel_pattern_matches(pattern, arch) ||
           (strncmp(pattern, arch, length) == 0 && g_ascii_isalpha(arch[length]));
}

/* A path is known from different roots in different inputs, so any tail of it may match. */
static bool source_matches(const char *pattern, const char *source)
{
    while (!kernel_pattern_matches(pattern, source)) {
        source = strpbrk(source, "/\\");
        if (!source)
            return false;
        source++;
    }
    return true;
}

static bool any_matches(char *const *patterns, const char *text,
                        bool (*matches)(const char *, const char *))
{
    if (!patterns)
        return true;
    for (; text && *patterns; patterns++)
        if (matches(*patterns, text))
            return true;
    return false;
}

bool archs_include(char *const *patterns, const char *arch)
{
    return any_matches(patterns, arch, arch_matches);
}

static bool section_applies(const struct section *section, const struct record *record)
{
    return archs_include(section->archs, record->arch) &&
           any_matches(section->sources, record->source, source_matches) &&
           (record->name ? kernel_name_matches(record, section->pattern)
                         : kernel_pattern_matches(section->pattern, UNNAMED));
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static guint hash_step(guint hash, char c)
{
    return (hash ^ (unsigned char)c) * 16777619U;
}

static bool has_wildcard(const char *pattern)
{
    for (const char *at = pattern; *at; at += 1 + (at[0] == '\\' && at[1]))
        if (*at == '*' || *at == '?')
            return true;
    return false;
}

static void file_section(GHashTable *table, void *key, const struct section *section)
{
    GPtrArray *namesakes = g_hash_table_lookup(table, key);
    if (!namesakes)
        g_hash_table_insert(table, key, namesakes = g_ptr_array_new());
    g_ptr_array_add(namesakes, (void *)section);
}

static void add_section(struct section_index *index, const struct section *section)
{
    bool is_mangled =
        g_str_has_prefix(section->pattern, "_Z") && !strpbrk(section->pattern, "*?\\ \t~<(");
    if (!is_mangled && has_wildcard(section->pattern)) {
        g_ptr_array_add(index->wildcards, (void *)section);
        return;
    }
    if (!index->has_prefix)
        index->has_prefix = g_new0(bool, PREFIX_SLOTS);
    if (is_mangled) {
        file_section(index->mangled, section->pattern, section);
        return;
    }
    guint hash = 0;
    size_t length = 0;
    for (const char *at = section->pattern; *at; at++) {
        at += at[0] == '\\' && at[1];
        if (is_blank(*at))
            continue;
        hash = hash_step(hash, *at);
        if (++length % PREFIX_STEP_BYTES == 0)
            index->has_prefix[hash % PREFIX_SLOTS] = true;
    }
    file_section(index->exact, GUINT_TO_POINTER(hash), section);
}

struct section_index *section_index_new(const GArray *sections)
{
    struct section_index *index = g_new0(struct section_index, 1);
    index->exact = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    index->mangled = hash_table_of_text(NULL, (GDestroyNotify)g_ptr_array_unref);
    index->wildcards = g_ptr_array_new();
    for (size_t i = 0; i < sections->len; i++)
        add_section(index, &g_array_index(sections, struct section, i));
    return index;
}

void section_index_free(struct section_index *index)
{
    if (!index)
        return;
    g_hash_table_unref(index->exact);
    g_hash_table_unref(index->mangled);
    g_ptr_array_unref(index->wildcards);
    g_free(index->has_prefix);
    g_free(index);
}

static void try_sections(struct section_search *search, const GPtrArray *sections)
{
    for (size_t i = 0; sections && i < sections->len; i++) {
        if (!section_applies(sections->pdata[i], search->record))
            continue;
        if (!search->found)
            search->found = g_ptr_array_new();
        g_ptr_array_add(search->found, sections->pdata[i]);
    }
}

/* Looks up the text whole, and up to where a template's parameters begin. */
static void try_name(struct section_search *search, const char *text)
{
    if (text[0] == '_' && text[1] == 'Z')
        try_sections(search, g_hash_table_lookup(search->index->mangled, text));
    if (!g_hash_table_size(search->index->exact))
        return;
    guint hash = 0;
    size_t length = 0;
    for (const char *at = text;; at++) {
        if (!*at || (*at == '(' && at > text && at[-1] == '>'))
            try_sections(search, g_hash_table_lookup(search->index->exact, GUINT_TO_POINTER(hash)));
        if (!*at)
            return;
        if (is_blank(*at))
            continue;
        hash = hash_step(hash, *at);
        if (++length % PREFIX_STEP_BYTES == 0 && !search->index->has_prefix[hash % PREFIX_SLOTS])
            return;
    }
}

static void try_name_in_any_scope(struct section_search *search, const char *name)
{
    for (;; name += strlen("::")) {
        try_name(search, name);
        name += strcspn(name, ":<(");
        if (name[0] != ':' || name[1] != ':')
            return;
    }
}

static void try_names(struct section_search *search)
{
    const struct kernel_name *name = search->record->name;
    if (!name) {
        try_name(search, UNNAMED);
        return;
    }
    try_name_in_any_scope(search, name->short_name);
    if (name->family != name->short_name)
        try_name_in_any_scope(search, name->family);
    try_name_in_any_scope(search, name->signature);
    try_name(search, name->key);
    if (search->record->symbol)
        try_name(search, search->record->symbol);
}

static int compare_lines(const void *left, const void *right)
{
    return (*(const struct section *const *)left)->line -
           (*(const struct section *const *)right)->line;
}

GPtrArray *section_index_find(const struct section_index *index, const struct record *record)
{
    struct section_search search = {index, record};
    try_sections(&search, index->wildcards);
    if (index->has_prefix)
        try_names(&search);
    GPtrArray *found = search.found;
    if (!found || found->len == 1)
        return found;
    /* A section is found once for each form of the name that it matches. */
    g_ptr_array_sort(found, compare_lines);
    for (guint i = found->len - 1; i > 0; i--)
        if (found->pdata[i] == found->pdata[i - 1])
            g_ptr_array_remove_index(found, i);
    return found;
}
