#include "lib/api/operations/diff.h"
#include "lib/api/comparison_reply.h"
#include "lib/api/parameters.h"
#include "lib/base/error.h"
#include "lib/input/input.h"
#include "lib/input/profile/profile_file.h"
#include "lib/input/text_reader.h"
#include "lib/kernel/name.h"
#include "lib/report/changes_csv.h"
#include "lib/verdict/judge.h"

static bool prepare(struct facts *facts, const char *label, GError **error)
{
    facts_drop_repeats(facts);
    return input_require_kernels(facts, label, error) && kernel_names_assign(facts, error);
}

static void add_notes(struct comparison *comparison, const struct facts *facts, const char *label)
{
    for (size_t i = 0; i < facts->notes->len; i++)
        g_ptr_array_add(comparison->notes, g_strconcat(label, ": ", facts->notes->pdata[i], NULL));
}

/* A diagnostic that names no architecture stays. */
static void keep_archs(struct facts *facts, char *const *archs)
{
    for (enum record_kind kind = 0; kind < RECORD_KIND_COUNT; kind++) {
        size_t kept = 0;
        for (size_t i = 0; i < facts_count(facts, kind); i++) {
            const struct record *record = facts_at(facts, kind, i);
            if (record->arch ? archs_include(archs, record->arch) : kind == RECORD_DIAGNOSTIC)
                *facts_at(facts, kind, kept++) = *record;
        }
        g_array_set_size(facts->records[kind], kept);
    }
}

static bool restrict_to_archs(struct facts *facts, const char *label, const char *list,
                              GError **error)
{
    if (!list)
        return true;
    g_auto(GStrv) archs = archs_parse(list, NULL);
    if (!archs)
        return fail(error, ERROR_INVALID, "arch must be a list such as sm_80,sm_90, not '%.100s'",
                    list);
    size_t count = facts_count(facts, RECORD_KERNEL);
    keep_archs(facts, archs);
    return facts_count(facts, RECORD_KERNEL) > 0 || count == 0 || facts->failed ||
           fail(error, ERROR_UNUSABLE,
                "%s has no kernel for %s; `ptxtrack parse --summary` lists its architectures",
                label, list);
}

/* `list` has the architectures that were asked for, or is NULL. */
static void fail_dropped_archs(struct comparison *comparison, const char *list)
{
    for (size_t i = 0; list && i < comparison->dropped_archs->len; i++) {
        findings_add(comparison->findings, RULE_COVERAGE, VERDICT_FAIL,
                     "%s was asked for, and the later build has no kernel for it any more",
                     (const char *)comparison->dropped_archs->pdata[i]);
        comparison->verdict = findings_sort(comparison->findings);
    }
}

/* Leaves `*profile` NULL if the parameter is not given. `earlier` may be NULL. */
static bool read_profile(const json_t *params, const char *name, const struct facts *facts,
                         const struct facts *earlier, struct profile **profile, GError **error)
{
    const char *text = json_get_text(params, name);
    if (!text)
        return true;
    g_autoptr(GPtrArray) kernels = facts_list(facts, RECORD_KERNEL);
    g_autoptr(GPtrArray) earlier_kernels = earlier ? facts_list(earlier, RECORD_KERNEL) : NULL;
    *profile = profile_parse(text, name, error);
    return *profile && profile_match(*profile, kernels, earlier_kernels, error);
}

json_t *diff_facts(const struct api_request *request, struct facts *before, struct facts *after,
                   struct diff_labels labels, GError **error)
{
    const json_t *params = request->params;
    const char *archs = json_get_text(params, "arch");
    size_t given_count = facts_count(after, RECORD_KERNEL);
    struct launch_overrides overrides;
    g_autoptr(policy_t) policy =
        policy_parse(json_get_text(params, "policy"), labels.policy, error);
    if (!policy || !policy_require_reasons(policy, error) ||
        !parameters_get_launch(params, &overrides, error) ||
        !restrict_to_archs(before, labels.before, archs, error) ||
        !restrict_to_archs(after, labels.after, archs, error))
        return NULL;
    bool omits_archs = facts_count(after, RECORD_KERNEL) < given_count;
    if (!prepare(before, labels.before, error) || !prepare(after, labels.after, error))
        return NULL;
    if (facts_count(before, RECORD_KERNEL) == 0 && before->failed)
        return fail_null(
            error, ERROR_UNUSABLE,
            "%s: that build failed before any kernel was compiled, so there is nothing "
            "to compare with",
            labels.before);

    /* On its own, a profile may be of either build. */
    g_autoptr(profile_t) old_profile = NULL;
    g_autoptr(profile_t) profile = NULL;
    if (!read_profile(params, "old_profile", before, NULL, &old_profile, error) ||
        !read_profile(params, "profile", after, old_profile ? NULL : before, &profile, error))
        return NULL;

    g_autofree char *today = judge_today();
    struct judge_request judged = {.before = before,
                                   .after = after,
                                   .before_kernel_count = facts_count(before, RECORD_KERNEL),
                                   .after_kernel_count = facts_count(after, RECORD_KERNEL),
                                   .omits_archs = omits_archs,
                                   .wishes = parameters_get_wishes(params),
                                   .policy = policy,
                                   .overrides = &overrides,
                                   .today = today,
                                   .profile = profile ? profile : old_profile,
                                   .profile_before = old_profile,
                                   .profile_after = profile};
    g_autoptr(comparison_t) comparison = judge_builds(&judged);
    if (profile && old_profile && !profiles_compare(old_profile, profile))
        g_ptr_array_add(
            comparison->notes,
            g_strdup(
                "times were not compared: the two profiles are not of one GPU model and one tool"));
    fail_dropped_archs(comparison, archs);
    add_notes(comparison, before, labels.before);
    add_notes(comparison, after, labels.after);
    struct change_filter filter = {.limit = json_get_int(params, "limit", INT32_MAX)};
    return comparison_reply(request, comparison, &filter, NULL);
}

static struct facts *read_log(const json_t *params, const char *name, GError **error)
{
    g_autoptr(facts_t) facts = facts_new();
    g_autoptr(text_reader_t) reader = text_reader_new(facts);
    if (!text_reader_feed(reader, span_of(json_get_text(params, name)), error) ||
        !text_reader_finish(reader, error)) {
        g_prefix_error(error, "%s: ", name);
        return NULL;
    }
    input_finish(facts);
    return g_steal_pointer(&facts);
}

static json_t *run(const struct api_request *request, GError **error)
{
    g_autoptr(facts_t) before = read_log(request->params, "old", error);
    g_autoptr(facts_t) after = before ? read_log(request->params, "new", error) : NULL;
    struct diff_labels labels = {"old", "new", "policy"};
    return after ? diff_facts(request, before, after, labels, error) : NULL;
}

static const struct parameter parameters[] = {
    {"old", PARAMETER_TEXT, "The earlier build's log", true},
    {"new", PARAMETER_TEXT, "The later build's log", true},
    {"policy", PARAMETER_TEXT, "A policy file's text"},
    {"limit", PARAMETER_NUMBER, "List only this many of the worst changes"},
    {"arch", PARAMETER_LABEL, "Judge only these architectures, such as sm_80,sm_90"},
    {"profile", PARAMETER_TEXT, "A profile's text: launch shapes and GPU time"},
    {"old_profile", PARAMETER_TEXT, "The earlier build's profile, to compare times with"},
    WISH_PARAMETERS,
    LAUNCH_PARAMETERS,
    {0},
};

const struct operation diff_operation = {
    .name = "diff",
    .method = "POST",
    .path = "/api/v1/diff",
    .summary = "Judge one log against another, storing nothing",
    .access = ACCESS_READ,
    .body = BODY_JSON,
    .stateless = true,
    .parameters = parameters,
    .run = run,
    .rows = "changes",
    .columns = change_columns,
};
