#include "cli/site/redact.h"

#include "lib/base/hash.h"

#include <string.h>

#define ROOT "(?:/|[A-Za-z]:[/\\\\]|\\\\\\\\|~/|(?:\\.\\./)+)"
#define SYSTEM_FOLDER "/(?:usr|opt)/(?!home)"
/* The folders of a text that is one path, which may hold blanks. */
#define FOLDER_OF_PATH "^(?!" SYSTEM_FOLDER ")" ROOT "(?:.*[/\\\\])?"
/* The folders of each path in a sentence, also behind an option such as -I. A home folder counts
 * with its user's name, which may be the path's last part or hold a blank. */
#define FOLDER_IN_PROSE                                                                            \
    "(?:(?<![\\w.:/\\\\>~-])|(?<=-[IL]))(?!" SYSTEM_FOLDER ")" ROOT                                \
    "(?:(?:home|Users)[/\\\\](?:[^\\s/\\\\]+ [^\\s/\\\\]+[/\\\\]|[^\\s/\\\\]+[/\\\\]?)|"           \
    "[^\\s/\\\\]+[/\\\\])(?:[^\\s/\\\\]+[/\\\\])*"

enum treatment {
    WITHHELD,
    VERBATIM,
    PATH,
    PROSE,
    COMMAND
};

/* The only members whose text a site holds. Any other is withheld, as are those that a newer
 * server adds. */
static const char *const published[] = {
    /* Names of kernels and builds, what authors wrote for others to read, and fixed words. */
    [VERBATIM] =
        "added arch archs author block_size_source branch branches budget code commit "
        "commit_url default_branch default_variant dropped family fingerprint gpu id "
        "inherited_from job_url key kind label launches_commit limiters match name note "
        "parents project pull_request rule scale severity signature status subject suspects "
        "symbol tags tier time tool toolkit unit url variant variants verdict worse",
    [PATH] = "file source",
    /* The program's own sentences, and names that may hold a path. */
    [PROSE] = "advice assembled_from causes configuration explanation former_keys from group "
              "incomplete launches message missing notes reason shards summary unusable_gpu "
              "verdict_reason",
    /* These are for pasting, and would not work with a label in place of a folder. */
    [COMMAND] = "bisect explain tune waiver",
};

static enum treatment treatment_of(const char *member)
{
    static GHashTable *treatments;
    if (g_once_init_enter(&treatments)) {
        GHashTable *table = g_hash_table_new(g_str_hash, g_str_equal);
        for (size_t treatment = VERBATIM; treatment < G_N_ELEMENTS(published); treatment++) {
            g_auto(GStrv) names = g_strsplit(published[treatment], " ", 0);
            for (char **name = names; *name; name++)
                g_hash_table_insert(table, (char *)g_intern_string(*name),
                                    GSIZE_TO_POINTER(treatment));
        }
        g_once_init_leave(&treatments, table);
    }
    return (enum treatment)GPOINTER_TO_SIZE(g_hash_table_lookup(treatments, member));
}

struct patterns {
    GRegex *of_path;
    GRegex *in_prose;
};

static const struct patterns *folder_patterns(void)
{
    static struct patterns patterns;
    static gsize is_compiled;
    if (g_once_init_enter(&is_compiled)) {
        patterns = (struct patterns){g_regex_new(FOLDER_OF_PATH, G_REGEX_DOTALL, 0, NULL),
                                     g_regex_new(FOLDER_IN_PROSE, 0, 0, NULL)};
        g_once_init_leave(&is_compiled, true);
    }
    return &patterns;
}

/* The digest keeps namesakes in different folders apart. */
static gboolean append_label(const GMatchInfo *match, GString *out, G_GNUC_UNUSED void *data)
{
    g_autofree char *folder = g_match_info_fetch(match, 0);
    g_string_append_printf(out, "<outside-%04x>/", (unsigned)(digest_text(folder, 0) & 0xffff));
    return false;
}

/* Says whether the text changed. */
static bool hide_folders(json_t *string, bool is_path)
{
    const char *text = json_string_value(string);
    if (!strpbrk(text, "/\\"))
        return false;
    const GRegex *pattern = is_path ? folder_patterns()->of_path : folder_patterns()->in_prose;
    g_autofree char *hidden =
        g_regex_replace_eval(pattern, text, -1, 0, 0, append_label, NULL, NULL);
    return g_strcmp0(hidden, text) != 0 && json_string_set(string, hidden ? hidden : "") == 0;
}

/* Cuts the text at the first colon after `opening`, from where on it quotes a compiler. */
static void cut_quotation(json_t *string, const char *opening)
{
    const char *text = json_string_value(string);
    const char *start = text ? strstr(text, opening) : NULL;
    const char *colon = start ? strstr(start, ": ") : NULL;
    if (colon)
        json_string_setn(string, text, (size_t)(colon - text));
}

static void remove_quotations(json_t *object)
{
    bool is_diagnostic = json_object_get(object, "explanation") && json_object_get(object, "line");
    if (is_diagnostic)
        json_put_text(object, "message", "");
    if (g_strcmp0(json_get_text(object, "rule"), "diagnostic") != 0)
        return;
    cut_quotation(json_object_get(object, "message"), "");
    cut_quotation(json_object_get(object, "advice"), "");
}

/* Returns what stands in the place of `value`: itself, null, or NULL if it is withheld.
 * `treatment` is that of the nearest member around it. */
static json_t *redact(json_t *value, enum treatment treatment)
{
    if (json_is_string(value)) {
        if (treatment == WITHHELD)
            return NULL;
        cut_quotation(value, "ptxas cannot assemble");
        bool is_changed = treatment != VERBATIM && hide_folders(value, treatment == PATH);
        return is_changed && treatment == COMMAND ? json_null() : value;
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        if (redact(json_array_get(value, i), treatment) != json_array_get(value, i))
            return NULL;
    if (!json_is_object(value))
        return value;
    remove_quotations(value);
    const char *name = NULL;
    json_t *member = NULL;
    void *next = NULL;
    json_object_foreach_safe(value, next, name, member)
    {
        json_t *kept = redact(member, treatment_of(name));
        if (!kept)
            json_object_del(value, name);
        else if (kept != member)
            json_object_set_new(value, name, kept);
    }
    return value;
}

void site_redact(json_t *answer)
{
    redact(answer, PROSE);
}
