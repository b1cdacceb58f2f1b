#include "cli/folder/make_rules.h"

#include "cli/path.h"

#include <string.h>

static char *read_text(const char *folder, const char *name)
{
    g_autofree char *path = g_canonicalize_filename(name, folder);
    return path_read(path, NULL);
}

/* Reads the next word of a rule into `word`. False at the end of its line. */
static bool take_word(const char **text, GString *word)
{
    const char *at = *text;
    g_string_truncate(word, 0);
    for (;;) {
        size_t plain = strcspn(at, " \t\r\n\\$");
        g_string_append_len(word, at, (gssize)plain);
        at += plain;
        if ((*at == '\\' && at[1] && strchr(" #:", at[1])) || (*at == '$' && at[1] == '$')) {
            g_string_append_c(word, at[1]);
            at += 2;
        } else if (*at == '$' || (*at == '\\' && at[1] != '\n' && at[1] != '\r')) {
            g_string_append_c(word, *at++);
        } else if (word->len || !*at || *at == '\n') {
            *text = at;
            return word->len > 0;
        } else {
            at += *at == '\\' ? strcspn(at, "\n") : 0;
            at += *at != '\0';
            at += strspn(at, " \t");
        }
    }
}

/* Leaves `text` at the prerequisites, and the last target in `word`. */
static bool take_targets(const char **text, GString *word)
{
    while (take_word(text, word))
        if (word->str[word->len - 1] == ':')
            return g_string_truncate(word, word->len - 1);
    return false;
}

/* nvcc lists some 200 of them for every object, each on a line of its own. */
static const char *skip_system_headers(const char *text, const char *project)
{
    static const char separator[] = " \\\n    /";
    size_t length = sizeof separator - 1, project_length = project ? strlen(project) : 0;
    while (project && strncmp(text, separator, length) == 0 &&
           strncmp(text + length - 1, project, project_length) != 0) {
        const char *end = strchr(text + length, '\n');
        if (!end || end[-1] != '\\')
            break;
        text = end - strlen(" \\");
    }
    return text;
}

void make_read_dependencies(struct steps *steps, struct step *step, const char *path,
                            const char *const *folders, const char *project)
{
    g_autofree char *contents = read_text("/", path);
    const char *text = contents;
    g_autoptr(GString) word = g_string_new(NULL);
    if (!text || !take_targets(&text, word) || !take_word(&text, word))
        return;
    while (*folders && path_time(steps_path(steps, *folders, word->str)) == PATH_ABSENT)
        folders++;
    if (!*folders)
        return;
    const char *source = steps_path(steps, *folders, word->str);
    step->source = step->source ? step->source : source;
    /* Paths that lead to the project through a link, or to where it once was, are of no use. */
    step->lists_headers = word->str[0] != '/' || path_within(word->str, project);
    while (step->lists_headers && (text = skip_system_headers(text, project)) &&
           take_word(&text, word))
        if (word->str[0] != '/' || path_within(word->str, project))
            g_ptr_array_add(step->inputs, (char *)steps_path(steps, *folders, word->str));
}

static const char *next_line(const char *text)
{
    text += strcspn(text, "\n");
    return text + (*text != '\0');
}

/* CMake gives each prerequisite a line of its own. */
static void read_target(struct steps *steps, const char *top, const char *rules_name)
{
    g_autofree char *contents = read_text(top, rules_name);
    g_autoptr(GString) output = g_string_new(NULL);
    g_autoptr(GString) input = g_string_new(NULL);
    const char *target = steps_path(steps, top, rules_name);
    for (const char *text = contents; text && *text; text = next_line(text)) {
        if (strchr("\t#.\n", *text) || !take_targets(&text, output) || !take_word(&text, input))
            continue;
        if (g_str_has_suffix(input->str, "/link.txt"))
            g_hash_table_add(steps->linked, (char *)steps_path(steps, top, output->str));
        if (!g_str_has_suffix(output->str, ".o"))
            continue;
        bool is_flags = g_str_has_suffix(input->str, "/flags.make");
        bool is_source = g_str_has_suffix(input->str, ".cu");
        struct step *step = steps_get(steps, steps_path(steps, top, output->str), top);
        step->target = target;
        if (is_flags)
            step->flags_file = steps_path(steps, top, input->str);
        if (is_source && !step->source)
            step->source = steps_path(steps, top, input->str);
    }
}

static struct step *read_configuring(struct steps *steps, const char *top)
{
    struct step *step =
        steps_get(steps, steps_path(steps, top, "CMakeFiles/cmake.check_cache"), top);
    g_autofree char *contents = read_text(top, "CMakeFiles/Makefile.cmake");
    char *rest = contents ? strstr(contents, "set(CMAKE_MAKEFILE_DEPENDS") : NULL;
    while (rest && !strchr(strsep(&rest, "\""), ')') && rest)
        g_ptr_array_add(step->inputs, (char *)steps_path(steps, top, strsep(&rest, "\"")));
    return step;
}

bool make_read_cmake_folder(struct steps *steps, const char *top, struct step **configured)
{
    g_autofree char *contents = read_text(top, "CMakeFiles/Makefile2");
    g_autoptr(GString) word = g_string_new(NULL);
    for (const char *text = contents; text && *text; text = next_line(text)) {
        if (strchr("\t#", *text) || !take_targets(&text, word) ||
            !g_str_has_suffix(word->str, ".dir/clean"))
            continue;
        g_string_append(g_string_truncate(word, word->len - strlen("clean")), "build.make");
        read_target(steps, top, word->str);
    }
    if (contents)
        *configured = read_configuring(steps, top);
    return contents != NULL;
}
