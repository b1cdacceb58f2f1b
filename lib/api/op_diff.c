#include "lib/api/diff.h"
#include "lib/api/parameters.h"
#include "lib/base/error.h"
#include "lib/input/input.h"
#include "lib/input/text_reader.h"
#include "lib/kernel/name.h"
#include "lib/report/changes_csv.h"
#include "lib/report/comparison_json.h"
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

json_t *diff_facts(struct facts *before, struct facts *after, struct diff_labels labels,
                   const json_t *params, GError **error)
{
    struct launch_overrides overrides;
    g_autoptr(policy_t) policy =
        policy_parse(json_get_text(params, "policy"), labels.policy, error);
    if (!policy || !parameters_get_launch(params, &overrides, error) ||
        !prepare(before, labels.before, error) || !prepare(after, labels.after, error))
        return NULL;
    if (facts_count(before, RECORD_KERNEL) == 0)
        return fail_null(
            error, ERROR_UNUSABLE,
            "%s: that build failed before any kernel was compiled, so there is nothing "
            "to compare with",
            labels.before);

    g_autofree char *today = judge_today();
    struct judge_request request = {.before = before,
                                    .after = after,
                                    .before_kernel_count = facts_count(before, RECORD_KERNEL),
                                    .after_kernel_count = facts_count(after, RECORD_KERNEL),
                                    .policy = policy,
                                    .overrides = &overrides,
                                    .today = today};
    g_autoptr(comparison_t) comparison = judge_builds(&request);
    add_notes(comparison, before, labels.before);
    add_notes(comparison, after, labels.after);
    return comparison_json_limited(comparison, json_get_int(params, "limit", INT32_MAX));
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
    return after ? diff_facts(before, after, labels, request->params, error) : NULL;
}

static const struct parameter parameters[] = {
    {"old", PARAMETER_TEXT, "The earlier build's log", true},
    {"new", PARAMETER_TEXT, "The later build's log", true},
    {"policy", PARAMETER_TEXT, "A policy file's text"},
    {"limit", PARAMETER_NUMBER, "List only this many of the worst changes"},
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
