#include "cli/vcs/make_flags.h"

#include "lib/base/hash.h"

#include <string.h>

#define ASSIGNMENT "^\\s*(?:(?:export|override)\\s+)*([\\w.]+)\\s*:*[+?!]?=(.*)"
#define FLAGS_VARIABLE "^[A-Z_]*(NVCC|CUDA|CU)_?FLAGS$"
#define CUDA_COMPILER "(?i)nvcc|\\$[({]cu"
#define REFERENCE "\\$[({]([\\w.]+)"
/* The last three are values, which may stand apart from their flags. */
#define SHAPING_WORD                                                                               \
    "^(--?([DU]|G$|O\\d|arch|code|gencode|generate-code|gpu-|maxrreg|use_fast|ftz|prec-|fmad|"     \
    "rdc|dc$|relocatable|dlto|device-debug|Xptxas|ptxas|dlcm|extra-device)|arch=|(sm|compute)_|"   \
    "\\d+$)"

struct patterns {
    GRegex *assignment, *flags_variable, *compiler, *reference, *shaping;
};

struct makefile {
    GHashTable *variables; /* from a name to all the values that it is given, as a GString */
    GHashTable *commands;  /* the same from a rule's targets, or a variable for nvcc's flags */
    GHashTable *heads;     /* from those targets to the rule's first line */
};

static void string_free(void *string)
{
    g_string_free(string, true);
}

static void append_to(GHashTable *table, const char *key, const char *text)
{
    GString *known = g_hash_table_lookup(table, key);
    if (!known)
        g_hash_table_insert(table, g_strdup(key), known = g_string_new(NULL));
    g_string_append_printf(known, " %s", text);
}

static struct makefile read_makefile(const struct patterns *patterns, const char *text)
{
    struct makefile file = {hash_table_of_text(g_free, string_free),
                            hash_table_of_text(g_free, string_free),
                            hash_table_of_text(g_free, g_free)};
    g_autoptr(GString) joined = g_string_new(text);
    g_string_replace(joined, "\r", "", 0);
    g_string_replace(joined, "\\\n", " ", 0);
    g_autofree char *targets = NULL;
    const char *head = NULL;
    for (char *rest = joined->str, *line; (line = strsep(&rest, "\n"));) {
        line[strcspn(line, "#")] = '\0';
        g_autoptr(GMatchInfo) match = NULL;
        if (g_regex_match(patterns->assignment, line, 0, &match)) {
            g_autofree char *name = g_match_info_fetch(match, 1);
            g_autofree char *value = g_match_info_fetch(match, 2);
            append_to(file.variables, name, value);
            if (g_regex_match(patterns->flags_variable, name, 0, NULL))
                append_to(file.commands, name, value);
        } else if (*line != '\t' && strchr(line, ':')) {
            g_free(targets);
            targets = g_strstrip(g_strndup(line, strcspn(line, ":")));
            head = line;
        } else if (*line == '\t' && targets && g_regex_match(patterns->compiler, line, 0, NULL)) {
            append_to(file.commands, targets, line);
            g_hash_table_insert(file.heads, g_strdup(targets), g_strdup(head));
        }
    }
    return file;
}

static void makefile_clear(struct makefile *file)
{
    g_hash_table_unref(file->variables);
    g_hash_table_unref(file->commands);
    g_hash_table_unref(file->heads);
}

/* A variable's words all count if it is used within a flag, as in -DTYPE=$(TYPE). */
struct use {
    const GString *text;
    bool is_within_flag;
};

/* Of the set of shaping words, as their order and the variables that hold them do not matter. */
static uint64_t digest_flags(const struct patterns *patterns, const struct makefile *file,
                             const GString *command)
{
    g_autoptr(GHashTable) flags = hash_table_of_text(g_free, NULL);
    g_autoptr(GHashTable) followed = hash_table_of_text(g_free, NULL);
    g_autoptr(GArray) uses = g_array_new(false, false, sizeof(struct use));
    g_array_append_vals(uses, &(struct use){command}, 1);
    uint64_t digest = 0;
    for (guint i = 0; i < uses->len; i++) {
        struct use use = g_array_index(uses, struct use, i);
        g_auto(GStrv) words = g_strsplit_set(use.text->str, " \t", -1);
        for (char **word = words; *word; word++) {
            bool shapes = use.is_within_flag || g_regex_match(patterns->shaping, *word, 0, NULL);
            if (shapes && **word && g_hash_table_add(flags, g_strdup(*word)))
                digest += digest_text(*word, 0);
            g_autoptr(GMatchInfo) match = NULL;
            for (g_regex_match(patterns->reference, *word, 0, &match); g_match_info_matches(match);
                 g_match_info_next(match, NULL)) {
                g_autofree char *name = g_match_info_fetch(match, 1);
                struct use next = {g_hash_table_lookup(file->variables, name), shapes};
                if (next.text && g_hash_table_add(followed, g_strdup_printf("%d%s", shapes, name)))
                    g_array_append_val(uses, next);
            }
        }
    }
    return digest;
}

GPtrArray *make_flags_compare(const char *before, const char *after)
{
    g_autoptr(GRegex) assignment = g_regex_new(ASSIGNMENT, G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) flags_variable = g_regex_new(FLAGS_VARIABLE, G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) compiler = g_regex_new(CUDA_COMPILER, G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) reference = g_regex_new(REFERENCE, G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) shaping = g_regex_new(SHAPING_WORD, G_REGEX_RAW, 0, NULL);
    const struct patterns patterns = {assignment, flags_variable, compiler, reference, shaping};
    struct makefile old = read_makefile(&patterns, before), new = read_makefile(&patterns, after);
    GPtrArray *changes = g_ptr_array_new_with_free_func(g_free);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, new.commands);
    for (void *key, *command; g_hash_table_iter_next(&iterator, &key, &command);) {
        const GString *former = g_hash_table_lookup(old.commands, key);
        const char *head = g_hash_table_lookup(new.heads, key);
        if (former &&
            digest_flags(&patterns, &old, former) != digest_flags(&patterns, &new, command))
            g_ptr_array_add(changes, g_strdup(head ? head : key));
    }
    makefile_clear(&old);
    makefile_clear(&new);
    return changes;
}

bool make_flags_bear_on(const GPtrArray *changes, const char *file_name)
{
    for (guint i = 0; i < changes->len; i++) {
        const char *head = changes->pdata[i], *named = strstr(head, file_name);
        if (!strchr(head, ':') || strstr(head, "%.cu") || g_str_has_prefix(head, ".cu.") ||
            (named && named > head && strchr(" \t/:", named[-1])))
            return true;
    }
    return false;
}
