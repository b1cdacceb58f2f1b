#include "lib/api/scope.h"

#include "lib/base/choices.h"
#include "lib/base/error.h"
#include "lib/base/limits.h"
#include "lib/history/branch_name.h"
#include "lib/history/build_lookup.h"
#include "lib/store/projects.h"
#include "lib/store/symbols.h"

#include <string.h>

#define PARENTS_MAX 128

int64_t scope_project(const struct api_request *request, GError **error)
{
    const char *name = json_get_text(request->params, "project");
    int64_t id = store_find_project(request->session, name);
    /* The others are not listed: the caller's token may be for this project alone. */
    if (!id)
        fail(error, ERROR_NOT_FOUND,
             "there is no project '%s': ingest a build of it first, or see 'ptxtrack projects'",
             name);
    return id;
}

struct build *scope_build(const struct api_request *request, GError **error)
{
    const char *commit = json_get_text(request->params, "commit");
    if (!commit) {
        g_autoptr(branch_history_t) history = scope_branch_history(request, error);
        return history ? g_steal_pointer(&history->head) : NULL;
    }
    int64_t project_id = scope_project(request, error);
    return project_id ? build_lookup(request->session, project_id, commit,
                                     json_get_text(request->params, "variant"), error)
                      : NULL;
}

GPtrArray *scope_commit_builds(const struct api_request *request, GError **error)
{
    const char *commit = json_get_text(request->params, "commit");
    g_autoptr(build_t) head = commit ? NULL : scope_build(request, error);
    int64_t project_id = commit || head ? scope_project(request, error) : 0;
    return project_id
               ? build_lookup_all(request->session, project_id, head ? head->commit : commit, error)
               : NULL;
}

const char *scope_branch(const struct api_request *request, int64_t project_id)
{
    const char *named = json_get_text(request->params, "branch");
    const char *checked_out = json_get_text(request->params, "checked_out");
    return !named && checked_out &&
                   store_count_builds(request->session, project_id, checked_out,
                                      json_get_text(request->params, "variant"))
               ? checked_out
               : named;
}

struct branch_history *scope_branch_history(const struct api_request *request, GError **error)
{
    int64_t project_id = scope_project(request, error);
    return project_id ? branch_history_load(request->session, project_id,
                                            scope_branch(request, project_id),
                                            json_get_text(request->params, "variant"), error)
                      : NULL;
}

/* Blanks or commas separate the parents. If `commit` is NULL, it is the first word of the line. */
static bool add_ancestry_line(struct ancestry *ancestry, const char *commit, const char *line,
                              GError **error)
{
    g_auto(GStrv) words = g_strsplit_set(line, " ,\t\r\n", PARENTS_MAX);
    const char *parents[PARENTS_MAX + 1] = {0};
    size_t count = 0;
    for (char **word = words; *word; word++) {
        if (!**word)
            continue;
        if (!parameter_check_label("a commit of the ancestry", *word, error))
            return false;
        if (commit)
            parents[count++] = *word;
        else
            commit = *word;
    }
    return !commit || ancestry_add(ancestry, commit, parents, error);
}

struct ancestry *scope_ancestry(const struct api_request *request, const struct build *build,
                                GError **error)
{
    g_autoptr(ancestry_t) ancestry = ancestry_open(request->session, build->project_id);
    const json_t *lines = json_object_get(request->params, "ancestry");
    if (json_array_size(lines) > LIMIT_ANCESTRY_COMMITS)
        return fail_null(error, ERROR_TOO_LARGE, "the ancestry may have at most %d commits",
                         LIMIT_ANCESTRY_COMMITS);
    for (size_t i = 0; i < json_array_size(lines); i++)
        if (!add_ancestry_line(ancestry, NULL, json_string_value(json_array_get(lines, i)), error))
            return NULL;
    g_autofree const char **merge_bases = scope_list(request, "merge_base");
    for (const char **item = merge_bases; *item; item++) {
        g_auto(GStrv) words = scope_split_ref("merge_base", *item, error);
        if (!words)
            return NULL;
        ancestry_add_merge_base(ancestry, build->commit,
                                branch_name_resolve(request->session, build->project_id, words[0]),
                                words[1]);
    }
    g_autofree const char **parents = scope_list(request, "parent");
    g_autofree char *line = g_strjoinv(" ", (char **)parents);
    return add_ancestry_line(ancestry, build->commit, line, error) ? g_steal_pointer(&ancestry)
                                                                   : NULL;
}

struct source_versions *scope_source_versions(const struct api_request *request, GError **error)
{
    g_autoptr(source_versions_t) files = source_versions_new();
    g_autofree const char **items = scope_list(request, "source_versions");
    for (size_t i = 0; items[i]; i++) {
        size_t digits = strspn(items[i], "0123456789abcdef");
        if (i == SOURCE_VERSIONS_MAX)
            return fail_null(error, ERROR_TOO_LARGE, "source_versions may name at most %d files",
                             SOURCE_VERSIONS_MAX);
        if (digits < SOURCE_VERSION_LENGTH || items[i][digits] != ' ' || !items[i][digits + 1] ||
            strchr(items[i], '\n'))
            return fail_null(error, ERROR_INVALID,
                             "each of source_versions must be at least %d hexadecimal digits, a "
                             "blank and a path, on one line",
                             SOURCE_VERSION_LENGTH);
        source_versions_add(files, items[i], items[i] + digits + 1);
    }
    return g_steal_pointer(&files);
}

struct policy *scope_policy(const struct api_request *request, int64_t policy_id, GError **error)
{
    const char *text = json_get_text(request->params, "policy");
    if (text && strlen(text) > LIMIT_POLICY_BYTES)
        return fail_null(error, ERROR_TOO_LARGE, "a policy may have at most %d bytes",
                         LIMIT_POLICY_BYTES);
    return text ? policy_parse(text, POLICY_FILE_NAME, error)
                : policy_load(request->session, policy_id, error);
}

bool scope_check_arch(const struct api_request *request, int64_t project_id, GError **error)
{
    const char *arch = json_get_text(request->params, "arch");
    if (!arch)
        return true;
    g_autoptr(GPtrArray) archs = store_list_archs(request->session, project_id);
    if (g_ptr_array_find_with_equal_func(archs, arch, g_str_equal, NULL))
        return true;
    g_autofree char *choices = list_choices(g_steal_pointer(&archs));
    return fail(error, ERROR_NOT_FOUND, "the project was never built for '%s', only for: %s", arch,
                choices);
}

const char **scope_list(const struct api_request *request, const char *name)
{
    const json_t *list = json_object_get(request->params, name);
    const char **texts = g_new0(const char *, json_array_size(list) + 1);
    for (size_t i = 0; i < json_array_size(list); i++)
        texts[i] = json_string_value(json_array_get(list, i));
    return texts;
}

char **scope_split_ref(const char *name, const char *item, GError **error)
{
    g_auto(GStrv) words = g_strsplit(item, " ", 3);
    if (g_strv_length(words) != 2)
        return fail_null(error, ERROR_INVALID, "each %s must be a name, a blank and a commit",
                         name);
    return parameter_check_label(name, words[0], error) &&
                   parameter_check_label(name, words[1], error)
               ? g_steal_pointer(&words)
               : NULL;
}
