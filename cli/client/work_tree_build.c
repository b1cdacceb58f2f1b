#include "cli/client/work_tree_build.h"

#include "cli/client/client.h"
#include "cli/client/params.h"
#include "cli/output.h"
#include "cli/vcs/ci_job.h"
#include "cli/vcs/git.h"
#include "lib/base/hash.h"
#include "lib/history/ingest.h"

/* A CI job's untracked sources are generated, and so may be those of a project that tracks none. */
static const char *find_compiled_untracked(const struct uncommitted *work,
                                           const struct facts *facts)
{
    if (work->untracked->len == 0 || ci_job_is_running())
        return NULL;
    g_autofree char *tracked = git_run(".", NULL, "ls-files", ":/*.cu", NULL);
    g_autoptr(GHashTable) sources = hash_table_of_text(NULL, NULL);
    for (size_t i = 0; tracked && *tracked && i < facts_count(facts, RECORD_KERNEL); i++)
        if (facts_at(facts, RECORD_KERNEL, i)->source)
            g_hash_table_add(sources, (char *)facts_at(facts, RECORD_KERNEL, i)->source);
    for (guint i = 0; i < work->untracked->len; i++)
        if (g_hash_table_contains(sources, work->untracked->pdata[i]))
            return work->untracked->pdata[i];
    return NULL;
}

const char *work_tree_changed_file(const struct uncommitted *work, const struct facts *facts)
{
    return work->changed->len ? work->changed->pdata[0] : find_compiled_untracked(work, facts);
}

/* The label has no branch in git, so a build that was on its target forks from it at HEAD. */
static void fork_at(json_t *params, const char *head)
{
    const char *branch = json_get_text(params, "branch");
    if (!json_object_get(params, "merge_base"))
        json_put(params, "merge_base", json_array());
    g_autofree char *item = g_strconcat(branch, " ", head, NULL);
    json_array_append_new(json_object_get(params, "merge_base"), json_text(item));
}

void work_tree_describe(json_t *params, const json_t *options, const struct facts *facts)
{
    static const char *const only_of_head[] = {"tag",           "time",        "commit_url",
                                               "pull_request",  "branch_head", "branch_head_time",
                                               "known_ancestor"};
    if (json_object_get(options, "commit") || json_object_get(options, "parent"))
        return;
    g_autoptr(uncommitted_t) work = uncommitted_find(".");
    const char *file = work_tree_changed_file(work, facts);
    g_autofree char *head = file ? git_resolve_commit(".", "HEAD") : NULL;
    if (!head || g_strcmp0(head, json_get_text(params, "commit")) != 0)
        return;
    output_message("%s has uncommitted changes, so this build is not HEAD's: `check` judges it "
                   "while they stay, and it is never a baseline. If every build has them, give "
                   "--commit HEAD",
                   file);
    for (size_t i = 0; i < G_N_ELEMENTS(only_of_head); i++)
        json_object_del(params, only_of_head[i]);
    fork_at(params, head);
    json_put_text(params, "commit", work->label);
    json_put(params, "parent", json_pack("[s]", head));
    json_put_text(params, "branch", UNCOMMITTED_BRANCH);
    json_put_text(params, "subject", "Uncommitted changes");
}

void work_tree_prefer_stored(const struct invocation *invocation, json_t *params)
{
    g_autoptr(uncommitted_t) work =
        json_object_get(invocation->options, "commit") ? NULL : uncommitted_find(".");
    if (!work || !work->label)
        return;
    g_autoptr(json_t) question = params_for(params, "variants");
    json_put_text(question, "commit", work->label);
    g_autoptr(json_t) answer = client_call(invocation, "variants", question, NULL, NULL);
    if (answer)
        json_put_text(params, "commit", work->label);
    else if (work->changed->len)
        output_message("this judges HEAD's build, which lacks the uncommitted changes to %s; give "
                       "the build folder to judge those",
                       (const char *)work->changed->pdata[0]);
}
