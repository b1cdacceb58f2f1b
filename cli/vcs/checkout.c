#include "cli/vcs/checkout.h"

#include "cli/path.h"
#include "cli/vcs/git.h"
#include "lib/base/hash.h"
#include "lib/base/span.h"

struct include {
    struct tracked_file *file;
    bool is_certain;
};

static void tracked_file_free(void *data)
{
    struct tracked_file *file = data;
    g_clear_pointer(&file->includes, g_array_unref);
    g_free(file->path);
    g_free(file);
}

static void add_file(struct checkout *checkout, const char *name)
{
    struct tracked_file *file = g_new0(struct tracked_file, 1);
    file->path = g_strconcat(checkout->top, "/", name, NULL);
    file->name = file->path + strlen(checkout->top) + 1;
    g_ptr_array_add(checkout->files, file);
    g_hash_table_insert(checkout->by_path, file->path, file);
    GPtrArray *namesakes = g_hash_table_lookup(checkout->by_file_name, path_name(file->name));
    if (!namesakes)
        g_hash_table_insert(checkout->by_file_name, (char *)path_name(file->name),
                            namesakes = g_ptr_array_new());
    g_ptr_array_add(namesakes, file);
}

struct checkout *checkout_open(const char *path)
{
    g_autofree char *top = path ? git_top_folder(path) : NULL;
    g_autofree char *listing = top ? git_run(top, NULL, "-c", "core.quotePath=false", "ls-files",
                                             "--recurse-submodules", NULL)
                                   : NULL;
    if (!listing)
        return NULL;
    struct checkout *checkout = g_new(struct checkout, 1);
    *checkout =
        (struct checkout){g_steal_pointer(&top), g_ptr_array_new_with_free_func(tracked_file_free),
                          hash_table_of_text(NULL, NULL),
                          hash_table_of_text(NULL, (GDestroyNotify)g_ptr_array_unref)};
    for (char *rest = listing, *name; (name = strsep(&rest, "\n"));)
        if (*name)
            add_file(checkout, name);
    return checkout;
}

void checkout_free(struct checkout *checkout)
{
    if (!checkout)
        return;
    g_hash_table_unref(checkout->by_file_name);
    g_hash_table_unref(checkout->by_path);
    g_ptr_array_unref(checkout->files);
    g_free(checkout->top);
    g_free(checkout);
}

struct tracked_file *checkout_find(const struct checkout *checkout, const char *path)
{
    return checkout && path ? g_hash_table_lookup(checkout->by_path, path) : NULL;
}

struct tracked_file *checkout_find_name(const struct checkout *checkout, const char *name)
{
    g_autofree char *path = checkout && name ? g_strconcat(checkout->top, "/", name, NULL) : NULL;
    return checkout_find(checkout, path);
}

const GPtrArray *checkout_namesakes(const struct checkout *checkout, const char *file_name)
{
    return checkout ? g_hash_table_lookup(checkout->by_file_name, file_name) : NULL;
}

int64_t checkout_time(struct tracked_file *file)
{
    if (!file->time)
        file->time = path_time(file->path);
    return file->time;
}

/* The compiler's search path is unknown, so beyond the file's own folder any that ends so fits. */
static void add_include(const struct checkout *checkout, struct tracked_file *file,
                        const char *name, bool is_conditional)
{
    const GPtrArray *namesakes = checkout_namesakes(checkout, path_name(name));
    if (!namesakes)
        return;
    g_autofree char *folder = g_path_get_dirname(file->path);
    g_autofree char *beside = g_canonicalize_filename(name, folder);
    struct include found = {checkout_find(checkout, beside), !is_conditional};
    if (found.file) {
        g_array_append_val(file->includes, found);
        return;
    }
    while (g_str_has_prefix(name, "../") || g_str_has_prefix(name, "./"))
        name = strchr(name, '/') + 1;
    g_autofree char *ending = g_strconcat("/", name, NULL);
    guint first = file->includes->len;
    for (guint i = 0; i < namesakes->len; i++) {
        found = (struct include){namesakes->pdata[i]};
        if (g_str_has_suffix(found.file->path, ending))
            g_array_append_val(file->includes, found);
    }
    if (file->includes->len == first + 1)
        g_array_index(file->includes, struct include, first).is_certain = !is_conditional;
}

/* Moves past the next line's "#" and the blanks after it. */
static bool take_directive(struct span *text, struct span *directive)
{
    while (!span_empty(*text)) {
        *directive = span_take_field(text, '\n');
        span_take(directive, "\xEF\xBB\xBF");
        while (span_take(directive, " ") || span_take(directive, "\t"))
            continue;
        if (span_take(directive, "#")) {
            span_skip_blanks(directive);
            return true;
        }
    }
    return false;
}

static void read_includes(const struct checkout *checkout, struct tracked_file *file)
{
    file->includes = g_array_new(false, false, sizeof(struct include));
    gsize length = 0;
    g_autofree char *contents = path_read(file->path, &length);
    if (!contents)
        return;
    int conditions = 0;
    bool may_open_guard = true, follows_guard = false;
    for (struct span text = {contents, contents + length}, line; take_directive(&text, &line);) {
        /* An include guard is no condition. */
        conditions -= follows_guard && span_starts(line, "define");
        follows_guard =
            may_open_guard && (span_starts(line, "ifndef") || span_starts(line, "if !"));
        may_open_guard &= span_starts(line, "pragma");
        conditions += span_starts(line, "if") - span_starts(line, "endif");
        if (!span_take(&line, "include"))
            continue;
        span_skip_blanks(&line);
        char closer = span_take(&line, "\"") ? '"' : span_take(&line, "<") ? '>' : '\0';
        g_autofree char *name = closer ? span_dup(span_take_field(&line, closer)) : NULL;
        if (name)
            add_include(checkout, file, name, conditions > 0);
    }
}

GPtrArray *checkout_included(struct checkout *checkout, struct tracked_file *file,
                             enum include_certainty certainty)
{
    GPtrArray *found = g_ptr_array_new();
    file->last_visit = ++checkout->visits;
    for (guint next = 0; file; file = next < found->len ? found->pdata[next++] : NULL) {
        if (!file->includes)
            read_includes(checkout, file);
        for (guint i = 0; i < file->includes->len; i++) {
            const struct include *include = &g_array_index(file->includes, struct include, i);
            if (include->file->last_visit == checkout->visits ||
                (certainty == INCLUDES_CERTAIN && !include->is_certain))
                continue;
            include->file->last_visit = checkout->visits;
            g_ptr_array_add(found, include->file);
        }
    }
    return found;
}
