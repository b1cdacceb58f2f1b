#include "cli/vcs/branches.h"

#include "cli/vcs/git.h"
#include "lib/base/system.h"

#include <string.h>

/* Deep enough for the commits that a busy project leaves unbuilt, and small beside a CUDA build. */
#define USUAL_DEPTH 200
/* For a branch that left its target long ago, or a long run of commits without a build. */
#define FURTHER_DEPTH 800

char *branches_remote(const char *folder)
{
    g_autofree char *listing = git_run(folder, NULL, "remote", NULL);
    g_auto(GStrv) names = g_strsplit(listing ? listing : "", "\n", -1);
    return g_strdup(g_strv_contains((const char *const *)names, "origin") ? "origin" : names[0]);
}

static char *remote_to_ask(const char *folder)
{
    return environment_get("PTXTRACK_NO_FETCH") ? NULL : branches_remote(folder);
}

/* The commits where a shallow clone cuts off the history of `commit`, other than those behind
 * `base`, which may be NULL. */
static char **list_edges(const char *folder, const char *commit, const char *base)
{
    g_autofree char *listing =
        git_run(folder, NULL, "rev-list", "--max-parents=0", commit, "--not", base, NULL);
    g_auto(GStrv) roots = g_strsplit(listing ? listing : "", "\n", -1);
    g_autoptr(GStrvBuilder) edges = g_strv_builder_new();
    for (char **root = roots; *root; root++) {
        g_autofree char *parents = git_hidden_parents(folder, *root);
        if (*parents)
            g_strv_builder_add(edges, *root);
    }
    return g_strv_builder_end(edges);
}

/* Tags and submodules stay as they are, and FETCH_HEAD keeps its first line. `option` may be NULL.
 */
static bool fetch(const char *folder, const char *remote, const char *option, char *const *refs,
                  GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "-c", "gc.auto=0", "-c", "maintenance.auto=false", "fetch",
                            "--quiet", "--no-tags", "--no-prune", "--no-recurse-submodules",
                            "--append", option, NULL);
    g_strv_builder_add_many(builder, "--", remote, NULL);
    g_strv_builder_addv(builder, (const char **)refs);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    g_autofree char *output = git_run_unattended(folder, (const char *const *)arguments, error);
    return output != NULL;
}

/* Asks for the commits at the edge, since a job's clone may have no branch that holds them, and
 * since --deepen does nothing where commit dates mislead the server. Not every server allows that.
 */
static bool deepen(const char *folder, const char *remote, const char *commit, int depth,
                   GError **error)
{
    g_auto(GStrv) edges = list_edges(folder, commit, NULL);
    g_autofree char *from_edges = g_strdup_printf("--depth=%d", depth + 1);
    g_autofree char *everywhere = g_strdup_printf("--deepen=%d", depth);
    return !edges[0] || fetch(folder, remote, from_edges, edges, NULL) ||
           fetch(folder, remote, everywhere, (char *[]){NULL}, error);
}

static bool is_within_depth(const char *folder, const char *commit, int depth)
{
    g_autofree char *count =
        git_run(folder, NULL, "rev-list", "--count", "--first-parent", commit, "--", NULL);
    return count && g_ascii_strtoll(count, NULL, 10) < depth;
}

bool branches_deepen_further(const char *folder, const char *commit, GError **error)
{
    g_autofree char *remote = remote_to_ask(folder);
    return !remote || !is_within_depth(folder, commit, USUAL_DEPTH + FURTHER_DEPTH) ||
           deepen(folder, remote, commit, FURTHER_DEPTH, error);
}

bool branches_deepen(const char *folder, const char *commit, const char *target, GError **error)
{
    g_autofree char *shallow = git_run(folder, NULL, "rev-parse", "--is-shallow-repository", NULL);
    g_autofree char *remote = g_strcmp0(shallow, "true") == 0 ? remote_to_ask(folder) : NULL;
    if (!remote)
        return true;
    if (is_within_depth(folder, commit, USUAL_DEPTH) &&
        !deepen(folder, remote, commit, USUAL_DEPTH, error))
        return false;
    g_autofree char *base = target ? branches_merge_base(folder, commit, target) : NULL;
    if (!target || base)
        return true;
    /* The target may be only a name in ptxtrack, so the stored ancestry gets its turn. */
    g_autofree char *refspec =
        g_strdup_printf("+refs/heads/%s:refs/remotes/%s/%s", target, remote, target);
    if (strpbrk(target, "*:") || !fetch(folder, remote, NULL, (char *[]){refspec, NULL}, NULL))
        return true;
    base = branches_merge_base(folder, commit, target);
    return base || branches_deepen_further(folder, commit, error);
}

/* A script may reset the checked-out branch to whatever it builds, so that one proves nothing. */
static char *resolve_branch(const char *folder, const char *branch)
{
    g_autofree char *remote = branches_remote(folder);
    g_autofree char *tracking =
        g_strdup_printf("refs/remotes/%s/%s", remote ? remote : "origin", branch);
    g_autofree char *local = g_strconcat("refs/heads/", branch, NULL);
    g_autofree char *listing =
        git_run(folder, NULL, "for-each-ref", "--sort=-refname",
                "--format=%(refname) %(objectname) %(HEAD)", tracking, local, NULL);
    for (char *rest = listing, *line; (line = strsep(&rest, "\n"));) {
        const char *ref = strsep(&line, " "), *tip = strsep(&line, " ");
        if (tip &&
            (g_str_equal(ref, tracking) || (g_str_equal(ref, local) && g_strcmp0(line, "*") != 0)))
            return g_strdup(tip);
    }
    return NULL;
}

static bool is_on_first_parents(const char *folder, const char *commit, const char *tip)
{
    g_autofree char *later = git_run(folder, NULL, "rev-list", "--first-parent", "--parents", tip,
                                     "--not", commit, NULL);
    if (!later || !*later)
        return later != NULL;
    const char *last = strrchr(later, '\n');
    g_auto(GStrv) oldest = g_strsplit(last ? last + 1 : later, " ", 3);
    return g_strcmp0(oldest[1], commit) == 0;
}

char *branches_merge_base(const char *folder, const char *commit, const char *branch)
{
    g_autofree char *tip = resolve_branch(folder, branch);
    g_autofree char *base = tip ? git_run(folder, NULL, "merge-base", commit, tip, NULL) : NULL;
    if (!base)
        return NULL;
    if (g_str_equal(base, commit))
        return is_on_first_parents(folder, commit, tip) ? g_steal_pointer(&base) : NULL;
    /* Once a request is merged, git gives its own head as the base of its trial merge. */
    g_autofree char *revision = g_strconcat(commit, "^", NULL);
    g_autofree char *parent = git_resolve_commit(folder, revision);
    if (parent && !is_on_first_parents(folder, base, tip) &&
        is_on_first_parents(folder, parent, tip))
        return NULL;
    /* A later merge base could lie beyond the edge of a shallow clone. */
    g_auto(GStrv) edges = list_edges(folder, commit, base);
    return edges[0] ? NULL : g_steal_pointer(&base);
}

char *branches_remote_head(const char *folder, const char *branch)
{
    g_autofree char *remote = remote_to_ask(folder);
    g_autofree char *ref = g_strconcat("refs/heads/", branch, NULL);
    g_autofree char *listing =
        remote
            ? git_run_unattended(
                  folder, (const char *[]){"ls-remote", "--heads", "--", remote, ref, NULL}, NULL)
            : NULL;
    g_auto(GStrv) words = g_strsplit_set(listing ? listing : "", "\t\n", 3);
    return words[0] && g_strcmp0(words[1], ref) == 0 ? g_strdup(words[0]) : NULL;
}

char *branches_local_head(const char *folder, const char *branch, int64_t *time)
{
    g_autofree char *ref = g_strconcat("refs/heads/", branch, NULL);
    /* "HASH main@{1767225600}" */
    g_autofree char *entry =
        git_run(folder, NULL, "log", "--walk-reflogs", "-1", "--no-show-signature", "--date=unix",
                "--format=%H %gd", ref, "--", NULL);
    const char *brace = entry ? strrchr(entry, '{') : NULL;
    if (!brace)
        return NULL;
    *time = g_ascii_strtoll(brace + 1, NULL, 10);
    return g_strndup(entry, strcspn(entry, " "));
}
