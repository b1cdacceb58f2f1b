#include "cli/folder/ninja_file.h"

#include "cli/files.h"
#include "cli/folder/ninja_hash.h"
#include "cli/folder/ninja_log.h"
#include "cli/path.h"
#include "lib/base/hash.h"

#include <string.h>

#define FILES_MAX 10000
#define NESTING_MAX 16
#define EXPANSIONS_MAX 1000 /* in one command */
#define VALUE_BYTES_MAX (4 << 20)
#define NAME_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-"
#define UNQUOTED_CHARACTERS NAME_CHARACTERS "+./"

struct scope {
    GHashTable *variables;
    GHashTable *rules; /* each a table of unexpanded values; NULL for a build statement */
    const struct scope *outer;
    GHashTable *rule; /* a build statement's */
};

struct reader {
    struct steps *steps;
    const char *folder;
    GHashTable *log; /* read on first use, once `builddir` is set */
    char *log_folder;
    int log_version;
    int64_t written; /* the time of the newest build file so far */
    int file_count, nesting, expansions;
};

static void expand(struct reader *reader, const struct scope *scope, const char **text,
                   const char *stops, GString *out);

static void append_variable(struct reader *reader, const struct scope *scope, const char *name,
                            GString *out)
{
    const struct scope *own = scope;
    for (; scope && out->len < VALUE_BYTES_MAX; scope = scope->outer) {
        const char *value = g_hash_table_lookup(scope->variables, name);
        if (value) {
            g_string_append(out, value);
            return;
        }
        if (scope->rule && (value = g_hash_table_lookup(scope->rule, name))) {
            if (reader->expansions++ < EXPANSIONS_MAX)
                expand(reader, own, &value, "$", out);
            return;
        }
    }
}

/* Appends text up to one of `stops`, which include "$". With no scope, escapes stay as they are. */
static void expand(struct reader *reader, const struct scope *scope, const char **text,
                   const char *stops, GString *out)
{
    for (const char *at = *text;;) {
        size_t plain = strcspn(at, stops);
        g_string_append_len(out, at, (gssize)plain);
        *text = at += plain;
        if (*at != '$')
            return;
        bool is_braced = *++at == '{';
        size_t length = is_braced ? strcspn(++at, "}\n") : strspn(at, NAME_CHARACTERS);
        bool is_name = is_braced || length > 0;
        g_autofree char *name = is_name && scope ? g_strndup(at, length) : NULL;
        bool is_line_break = !is_name && (*at == '\n' || *at == '\r');
        at += is_name         ? length + (is_braced && at[length] == '}')
              : is_line_break ? strspn(at, "\r\n ")
                              : *at != '\0';
        if (!scope)
            g_string_append_len(out, *text, at - *text);
        else if (name)
            append_variable(reader, scope, name, out);
        else if (!is_line_break)
            g_string_append_c(out, at[-1]);
    }
}

static char *take_text(struct reader *reader, const struct scope *scope, const char **text,
                       const char *stops)
{
    while (**text == ' ' || (**text == '$' && (*text)[1] == '\n'))
        *text += **text == ' ' ? 1 : 2;
    GString *out = g_string_new(NULL);
    expand(reader, scope, text, stops, out);
    return g_string_free(out, false);
}

static void skip_line(const char **text)
{
    *text += strcspn(*text, "\n");
    *text += **text != '\0';
}

static void read_binding(struct reader *reader, const struct scope *scope, const char **text,
                         GHashTable *table)
{
    char *name = take_text(reader, NULL, text, "$ =\r\n");
    *text += strspn(*text, " ");
    *text += **text == '=';
    g_hash_table_insert(table, name, take_text(reader, scope, text, "$\r\n"));
}

/* Reads the indented lines after the current one, and stops at the end of the last. */
static GHashTable *read_block(struct reader *reader, const struct scope *scope, const char **text)
{
    GHashTable *table = hash_table_of_text(g_free, g_free);
    for (*text += strcspn(*text, "\n"); **text && (*text)[1] == ' ';
         *text += strcspn(*text, "\n")) {
        *text += 1 + strspn(*text + 1, " ");
        if (!strchr("#\r\n", **text))
            read_binding(reader, scope, text, table);
    }
    return table;
}

static GPtrArray *take_paths(struct reader *reader, const struct scope *scope, const char **text)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (;;) {
        g_autofree char *path = take_text(reader, scope, text, "$ :|\r\n");
        if (*path)
            g_ptr_array_add(paths, g_steal_pointer(&path));
        else if (**text != ' ')
            return paths;
    }
}

static GPtrArray *take_implicit_paths(struct reader *reader, const struct scope *scope,
                                      const char **text)
{
    if ((*text)[0] != '|' || (*text)[1] == '|' || (*text)[1] == '@')
        return g_ptr_array_new();
    ++*text;
    return take_paths(reader, scope, text);
}

/* As $in and $out give them. NULL if Ninja would spell one otherwise than the build file does. */
static char *join_paths(const GPtrArray *paths)
{
    g_autoptr(GString) joined = g_string_new(NULL);
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i], *rest = path;
        while (g_str_has_prefix(rest, "../"))
            rest += strlen("../");
        if (strstr(rest, "./") || strstr(rest, "//"))
            return NULL;
        g_autofree char *quoted =
            path[strspn(path, UNQUOTED_CHARACTERS)] ? g_shell_quote(path) : g_strdup(path);
        g_string_append_printf(joined, "%s%s", i ? " " : "", quoted);
    }
    return g_string_free(g_steal_pointer(&joined), false);
}

static void open_log(struct reader *reader, const struct scope *scope)
{
    if (reader->log)
        return;
    while (scope->outer)
        scope = scope->outer;
    const char *chosen = g_hash_table_lookup(scope->variables, "builddir");
    reader->log_folder = g_canonicalize_filename(chosen ? chosen : ".", reader->folder);
    reader->log =
        ninja_read_log(reader->steps, reader->folder, reader->log_folder, &reader->log_version);
}

static bool has_command_changed(struct reader *reader, const struct scope *statement,
                                const char *output, const GPtrArray *outputs,
                                const GPtrArray *inputs)
{
    open_log(reader, statement);
    const uint64_t *logged = g_hash_table_lookup(reader->log, output);
    if (!logged || !statement->rule || path_time(output) >= reader->written)
        return false;
    char *in = join_paths(inputs), *out = join_paths(outputs);
    g_hash_table_insert(statement->variables, g_strdup("in"), in);
    g_hash_table_insert(statement->variables, g_strdup("out"), out);
    g_autoptr(GString) command = g_string_new(NULL);
    g_autoptr(GString) response = g_string_new(NULL);
    reader->expansions = 0;
    append_variable(reader, statement, "command", command);
    append_variable(reader, statement, "rspfile_content", response);
    return in && out && response->len == 0 &&
           ninja_hash_differs(reader->log_version, command->str, *logged);
}

static GHashTable *find_rule(const struct scope *scope, const char *name)
{
    GHashTable *rule = NULL;
    for (; scope && !rule; scope = scope->outer)
        rule = g_hash_table_lookup(scope->rules, name);
    return rule;
}

static void add_inputs(struct reader *reader, struct step *step, const GPtrArray *inputs)
{
    for (guint i = 0; i < inputs->len; i++)
        g_ptr_array_add(step->inputs,
                        (char *)steps_path(reader->steps, reader->folder, inputs->pdata[i]));
}

static void read_statement(struct reader *reader, const struct scope *scope, const char **text)
{
    g_autoptr(GPtrArray) outputs = take_paths(reader, scope, text);
    g_autoptr(GPtrArray) side_outputs = take_implicit_paths(reader, scope, text);
    *text += **text == ':';
    g_autofree char *rule = take_text(reader, scope, text, "$ |\r\n");
    g_autoptr(GPtrArray) inputs = take_paths(reader, scope, text);
    g_autoptr(GPtrArray) side_inputs = take_implicit_paths(reader, scope, text);
    g_free(take_text(reader, NULL, text, "$\n"));
    g_autoptr(GHashTable) bindings = read_block(reader, scope, text);
    struct scope statement = {bindings, NULL, scope, find_rule(scope, rule)};

    struct steps *steps = reader->steps;
    for (guint i = 0; i < side_outputs->len; i++)
        steps_get(steps, steps_path(steps, reader->folder, side_outputs->pdata[i]), reader->folder);
    for (guint i = outputs->len; i-- > 0;) {
        const char *output = steps_path(steps, reader->folder, outputs->pdata[i]);
        struct step *step = steps_get(steps, output, reader->folder);
        /* With several configurations, CMake names that file last among those that it writes. */
        if (i > 0 && !g_str_equal(path_name(output), "build.ninja"))
            continue;
        g_ptr_array_set_size(step->inputs, 0);
        add_inputs(reader, step, inputs);
        add_inputs(reader, step, side_inputs);
        if (inputs->len != 1 || !statement.rule ||
            !(path_has_suffix(inputs->pdata[0], ".cu .ptx") || g_str_has_prefix(rule, "CUDA_COMP")))
            continue;
        step->source = step->inputs->pdata[0];
        step->command_changed = has_command_changed(reader, &statement, output, outputs, inputs);
    }
}

static bool take_keyword(const char **text, const char *keyword)
{
    bool found = g_str_has_prefix(*text, keyword);
    *text += found ? strlen(keyword) : 0;
    return found;
}

static bool read_in_own_scope(struct reader *reader, const struct scope *outer, const char *name);

static bool read_file(struct reader *reader, const struct scope *scope, const char *name)
{
    g_autofree char *path = g_canonicalize_filename(name, reader->folder);
    g_autofree char *contents = NULL;
    if (++reader->file_count > FILES_MAX || reader->nesting >= NESTING_MAX ||
        !(contents = path_read(path, NULL)))
        return false;
    int64_t written = path_time(path);
    reader->written = MAX(reader->written, written);
    reader->nesting++;
    bool is_whole = true;
    for (const char *text = contents; is_whole && *text; skip_line(&text)) {
        bool shares_scope = take_keyword(&text, "include ");
        if (shares_scope || take_keyword(&text, "subninja ")) {
            g_autofree char *other = take_text(reader, scope, &text, "$ \r\n");
            is_whole = (shares_scope ? read_file : read_in_own_scope)(reader, scope, other);
        } else if (take_keyword(&text, "build ")) {
            read_statement(reader, scope, &text);
        } else if (take_keyword(&text, "rule ")) {
            char *rule = take_text(reader, NULL, &text, "$ \r\n");
            g_hash_table_insert(scope->rules, rule, read_block(reader, NULL, &text));
        } else if (!strchr(" #\r\n", *text)) {
            read_binding(reader, scope, &text, scope->variables);
        }
    }
    reader->nesting--;
    return is_whole;
}

static bool read_in_own_scope(struct reader *reader, const struct scope *outer, const char *name)
{
    g_autoptr(GHashTable) variables = hash_table_of_text(g_free, g_free);
    g_autoptr(GHashTable) rules = hash_table_of_text(g_free, (GDestroyNotify)g_hash_table_unref);
    struct scope scope = {variables, rules, outer};
    bool is_whole = read_file(reader, &scope, name);
    if (!outer)
        open_log(reader, &scope);
    return is_whole;
}

/* Objects are built together if one library or program takes them. Returns whether any step of the
 * folder takes another's output. */
static bool assign_targets(struct steps *steps, const char *folder)
{
    bool has_target = false;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, steps->by_output);
    for (struct step *step; g_hash_table_iter_next(&iterator, NULL, (void **)&step);)
        for (guint i = 0;
             !step->source && g_str_equal(step->folder, folder) && i < step->inputs->len; i++) {
            struct step *part = steps_find(steps, step->inputs->pdata[i]);
            has_target |= part != NULL;
            if (part && part->source && (!part->target || strcmp(step->output, part->target) < 0))
                part->target = step->output;
        }
    return has_target;
}

bool ninja_read_folder(struct steps *steps, const char *folder, const char *project,
                       struct step **configured)
{
    struct reader reader = {steps, folder};
    bool is_whole = read_in_own_scope(&reader, NULL, "build.ninja");
    /* CMake gives each further configuration a file of its own. */
    g_autoptr(GPtrArray) names = files_list(folder, NULL);
    for (guint i = 0; names && i < names->len; i++)
        if (g_pattern_match_simple("build-*.ninja", names->pdata[i]))
            is_whole &= read_in_own_scope(&reader, NULL, names->pdata[i]);
    g_autoptr(GHashTable) log = reader.log;
    g_autofree char *log_folder = reader.log_folder;
    /* PyTorch writes a file of compiles alone for each extension, one over the other. */
    is_whole &= assign_targets(steps, folder);
    ninja_read_headers(steps, folder, log_folder, project);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, log);
    for (char *output; is_whole && g_hash_table_iter_next(&iterator, (void **)&output, NULL);)
        if (!steps_find(steps, output))
            g_hash_table_add(steps->former_outputs, output);
    *configured = steps_find(steps, steps_path(steps, folder, "build.ninja"));
    return is_whole;
}
