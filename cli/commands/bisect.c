#include "cli/client/params.h"
#include "cli/hook/symptom.h"
#include "cli/hook/worktree.h"
#include "cli/output.h"
#include "cli/vcs/git.h"
#include "lib/api/parameters.h"
#include "lib/base/error.h"
#include "lib/kernel/name.h"
#include "lib/report/record_json.h"

#include <string.h>

#define FINDINGS_SHOWN 10

static const struct option_spec options[] = {
    {"arch", PARAMETER_LABEL, "ARCH", "Judge only this architecture"},
    {0},
};

struct bisection {
    struct worktree *worktree;
    struct symptom_request request;
    const GArray *symptoms; /* those of the given bad commit */
    char **paths;           /* as git takes them; only commits that touch one are built */
    GPtrArray *good;        /* commits */
    GPtrArray *skipped;
    json_t *result; /* "commit" and "findings" are of the earliest bad commit so far */
};

/* Sets `*facts` to NULL for a commit that does not build. */
static bool build_commit(struct bisection *bisection, const char *commit, struct facts **facts,
                         GError **error)
{
    g_autofree char *subject = git_subject(".", commit);
    output_message("building %.12s %s", commit, subject ? subject : "");
    g_autoptr(watched_build_t) build = worktree_build(bisection->worktree, commit, error);
    if (!build)
        return false;
    json_put_int(bisection->result, "builds", json_get_int(bisection->result, "builds", 0) + 1);
    if (build->result.wait_status != 0 || build->facts->failed) {
        watched_build_show_tail(build);
        return true;
    }
    *facts = g_steal_pointer(&build->facts);
    return kernel_names_assign(*facts, error);
}

static bool build_end(struct bisection *bisection, const char *commit, struct facts **facts,
                      GError **error)
{
    if (!build_commit(bisection, commit, facts, error))
        return false;
    if (!*facts)
        fail(error, ERROR_UNUSABLE, "%.12s does not build, and both ends must", commit);
    return *facts != NULL;
}

/* The commits that may still be the first bad one, those that best halve the rest first. */
static char **list_suspects(const struct bisection *bisection, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "rev-list", "--bisect-all",
                            json_get_text(bisection->result, "commit"), "--not", NULL);
    for (guint i = 0; i < bisection->good->len; i++)
        g_strv_builder_add(builder, bisection->good->pdata[i]);
    g_strv_builder_add(builder, "--");
    if (bisection->paths)
        g_strv_builder_addv(builder, (const char **)bisection->paths);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    g_autofree char *listing = git_run_list(".", (const char *const *)arguments, error);
    if (!listing)
        return NULL;
    char **suspects = g_strsplit(listing, "\n", -1);
    for (char **line = suspects; *line; line++)
        (*line)[strcspn(*line, " ")] = '\0';
    return suspects;
}

static void mark_bad(struct bisection *bisection, const char *commit, const GArray *symptoms)
{
    json_t *findings = json_array();
    for (guint i = 0; i < symptoms->len; i++) {
        const struct symptom *each = &g_array_index(symptoms, struct symptom, i);
        json_array_append_new(
            findings, json_pack("{s:o, s:o, s:s, s:s, s:o}", "name", json_text(each->name), "arch",
                                json_text(each->arch), "rule", each->rule, "severity",
                                verdict_name(each->severity), "message", json_text(each->message)));
    }
    json_put_text(bisection->result, "commit", commit);
    json_put(bisection->result, "findings", findings);
}

static bool test_commit(struct bisection *bisection, const char *commit, GError **error)
{
    const struct symptom_request *request = &bisection->request;
    g_autoptr(facts_t) facts = NULL;
    if (!build_commit(bisection, commit, &facts, error))
        return false;
    g_autoptr(GArray) symptoms = facts ? symptoms_find(request, facts, bisection->symptoms) : NULL;
    /* A kernel that the good build lacks too has simply not been written yet. */
    if (!facts || (!symptoms && symptom_names_any(request, request->good))) {
        output_message("  skipped: %s", facts ? "the kernel is not in it" : "it does not build");
        g_ptr_array_add(bisection->skipped, g_strdup(commit));
    } else if (symptoms && symptoms->len > 0) {
        output_message("  bad");
        mark_bad(bisection, commit, symptoms);
    } else {
        output_message("  good");
        g_ptr_array_add(bisection->good, g_strdup(commit));
    }
    return true;
}

static json_t *describe_commits(char **commits)
{
    json_t *described = json_array();
    for (char **commit = commits; *commit; commit++) {
        g_autofree char *subject = git_subject(".", *commit);
        json_array_append_new(
            described, json_pack("{s:s, s:o}", "commit", *commit, "subject", json_text(subject)));
    }
    return described;
}

static bool narrow(struct bisection *bisection, GError **error)
{
    for (;;) {
        g_auto(GStrv) suspects = list_suspects(bisection, error);
        if (!suspects)
            return false;
        if (!suspects[0] && bisection->paths) {
            output_message("no commit that touches those paths is bad, so the others are tried");
            bisection->paths = NULL;
            continue;
        }
        char **next = suspects;
        while (*next &&
               (g_str_equal(*next, json_get_text(bisection->result, "commit")) ||
                g_ptr_array_find_with_equal_func(bisection->skipped, *next, g_str_equal, NULL)))
            next++;
        if (!*next) {
            json_put(bisection->result, "candidates", describe_commits(suspects));
            if (g_strv_length(suspects) > 1)
                json_put(bisection->result, "commit", json_null());
            return true;
        }
        output_message("%u commits are left", g_strv_length(suspects));
        if (!test_commit(bisection, *next, error))
            return false;
    }
}

static bool bisect(struct bisection *bisection, const char *good, const char *bad, GError **error)
{
    struct symptom_request *request = &bisection->request;
    g_autoptr(facts_t) good_facts = NULL;
    g_autoptr(facts_t) bad_facts = NULL;
    if (!build_end(bisection, good, &good_facts, error) ||
        !build_end(bisection, bad, &bad_facts, error))
        return false;
    request->good = good_facts;
    g_autoptr(GArray) symptoms = symptoms_find(request, bad_facts, NULL);
    if (!symptoms)
        return fail(error, ERROR_NOT_FOUND, "none of the %zu kernels of %.12s matches '%s'",
                    facts_count(bad_facts, RECORD_KERNEL), bad, request->pattern);
    if (symptoms->len == 0)
        return fail(error, ERROR_UNUSABLE, "'%s' is no worse in %.12s than in %.12s",
                    request->pattern, bad, good);
    bisection->symptoms = symptoms;
    g_ptr_array_add(bisection->good, g_strdup(good));
    mark_bad(bisection, bad, symptoms);
    return narrow(bisection, error);
}

static void print_result(const json_t *result)
{
    const json_t *candidates = json_object_get(result, "candidates");
    output_line("%s", json_array_size(candidates) == 1
                          ? "The first bad commit is:"
                          : "Some commits had to be skipped. The first bad commit is one of:");
    for (size_t i = 0; i < json_array_size(candidates); i++) {
        const json_t *candidate = json_array_get(candidates, i);
        const char *subject = json_get_text(candidate, "subject");
        output_line("  %s %s", json_get_text(candidate, "commit"), subject ? subject : "");
    }
    const json_t *findings = json_object_get(result, "findings");
    for (size_t i = 0; i < MIN(json_array_size(findings), FINDINGS_SHOWN); i++) {
        const json_t *finding = json_array_get(findings, i);
        output_line("%s: %s", json_get_text(finding, "name"), json_get_text(finding, "message"));
    }
    if (json_array_size(findings) > FINDINGS_SHOWN)
        output_line("and %zu more", json_array_size(findings) - FINDINGS_SHOWN);
}

/* A mistyped path should not cost two builds. */
static bool require_touched(const char *good, const char *bad, char **paths, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "rev-list", "--max-count=1", bad, "--not", good, "--", NULL);
    g_strv_builder_addv(builder, (const char **)paths);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    g_autofree char *listing = git_run_list(".", (const char *const *)arguments, error);
    return listing &&
           (*listing || fail(error, ERROR_INVALID, "no commit between GOOD and BAD touches %s%s",
                             paths[0], paths[1] ? " or the other paths" : ""));
}

static int run(struct invocation *invocation, GError **error)
{
    struct launch_overrides overrides;
    g_autofree char *good = git_require_commit(".", invocation->arguments[1], error);
    g_autofree char *bad = good ? git_require_commit(".", invocation->arguments[2], error) : NULL;
    if (!bad || !parameters_get_launch(invocation->options, &overrides, error))
        return EXIT_ERROR;
    g_autofree char *base = git_run(".", NULL, "merge-base", good, bad, NULL);
    if (g_strcmp0(base, good) != 0 || g_str_equal(good, bad)) {
        fail(error, ERROR_INVALID, "GOOD (%s) must be an ancestor of BAD (%s)",
             invocation->arguments[1], invocation->arguments[2]);
        return EXIT_ERROR;
    }
    char **paths = invocation->arguments[3] ? invocation->arguments + 3 : NULL;
    if (paths && !require_touched(good, bad, paths, error))
        return EXIT_ERROR;
    g_autoptr(policy_t) policy = invocation_policy(invocation, false, error);
    g_autoptr(worktree_t) worktree =
        policy ? worktree_new(invocation, policy->targets, error) : NULL;
    if (!worktree)
        return EXIT_ERROR;
    g_autoptr(GPtrArray) good_commits = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) skipped = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(json_t) result = json_object();
    struct bisection bisection = {.worktree = worktree,
                                  .request = {invocation->arguments[0],
                                              json_get_text(invocation->options, "arch"), policy,
                                              &overrides},
                                  .paths = paths,
                                  .good = good_commits,
                                  .skipped = skipped,
                                  .result = result};
    if (!bisect(&bisection, good, bad, error))
        return EXIT_ERROR;
    json_put(result, "skipped", texts_json(skipped));
    if (!output_data(invocation, NULL, result))
        print_result(result);
    return EXIT_DONE;
}

const struct command bisect_command = {
    .name = "bisect",
    .arguments = "KERNEL GOOD BAD [PATH...] -- BUILD-COMMAND...",
    .min_arguments = 3,
    .max_arguments = -1,
    .summary = "Find the commit that made a kernel worse",
    .description = "Builds commits between GOOD and BAD in a temporary work tree, skipping those "
                   "that do not build. A commit is bad if KERNEL breaks the rule there that it "
                   "breaks in BAD, against GOOD; if it breaks none, if it has more registers. "
                   "With PATHs, as git takes them, only the commits that touch one are built. "
                   "Needs no database.\n\n"
                   "  ptxtrack bisect flash_attn_combine_results v1.2 HEAD -- make -j16\n"
                   "  ptxtrack bisect advect v1.2 HEAD '*.cu' '*.cuh' -- make -j16",
    .options = {options, worktree_options, launch_options, policy_options},
    .formats = "text,json",
    .takes_command = true,
    .run = run,
};
