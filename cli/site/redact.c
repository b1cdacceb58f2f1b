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

/* Members that the dashboard can do without, and that hold text from the build machine. */
static const char *const left_out[] = {"policy", "inputs", "waivers", NULL};
static const char *const paths[] = {"source", "file", NULL};
/* Their authors wrote these for others to read, or they name a kernel or a build. */
static const char *const verbatim[] = {
    "name",   "family",     "key",     "signature", "symbol",         "subject",
    "branch", "variant",    "tags",    "branches",  "note",           "commit",
    "url",    "commit_url", "job_url", "variants",  "default_branch", NULL};
/* These are for pasting, and would not work with a label in place of a folder. */
static const char *const pasted[] = {"waiver", "explain", "tune", "bisect", NULL};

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

/* Says whether a folder was hidden. `key` is that of the nearest member around `value`. */
static bool redact(json_t *value, const char *key)
{
    cut_quotation(value, "ptxas cannot assemble");
    if (json_is_string(value))
        return strpbrk(json_string_value(value), "/\\") && !g_strv_contains(verbatim, key) &&
               hide_folders(value, g_strv_contains(paths, key));
    bool is_changed = false;
    for (size_t i = 0; i < json_array_size(value); i++)
        is_changed |= redact(json_array_get(value, i), key);
    if (!json_is_object(value))
        return is_changed;
    remove_quotations(value);
    for (const char *const *name = left_out; *name; name++)
        json_object_del(value, *name);
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
        const char *name = json_object_iter_key(at);
        if (!redact(json_object_iter_value(at), name))
            continue;
        is_changed = true;
        if (g_strv_contains(pasted, name))
            json_object_iter_set_new(value, at, json_null());
    }
    return is_changed;
}

void site_redact(json_t *answer)
{
    redact(answer, "");
}
