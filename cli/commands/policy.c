#include "cli/client/inputs.h"
#include "cli/client/params.h"
#include "cli/output.h"
#include "lib/base/error.h"
#include "lib/input/input.h"
#include "lib/kernel/name.h"
#include "lib/report/record_json.h"
#include "lib/verdict/judge.h"
#include "lib/verdict/unneeded_waivers.h"

static struct facts *read_build(const struct invocation *invocation, GError **error)
{
    char **paths = invocation->arguments;
    g_autoptr(facts_t) facts = inputs_load(invocation, (const char *const *)paths, error);
    bool usable =
        facts && input_require_kernels(facts, paths[0], error) && kernel_names_assign(facts, error);
    return usable ? g_steal_pointer(&facts) : NULL;
}

static void print_result(const struct invocation *invocation, const struct policy *policy,
                         const GPtrArray *notes)
{
    g_autoptr(json_t) gpus = json_array();
    for (const struct gpu *const *gpu = policy->targets; *gpu; gpu++)
        json_array_append_new(gpus, json_text((*gpu)->name));
    g_autoptr(json_t) result =
        json_pack("{sO si si si so}", "gpus", gpus, "kernel_section_count", policy->kernels->len,
                  "waiver_count", policy->waivers->len, "alias_count", policy->aliases->len,
                  "notes", texts_json(notes));
    if (output_data(invocation, NULL, result))
        return;
    output_line("%s is valid. GPUs: %zu, kernel sections: %u, waivers: %u, aliases: %u",
                policy->label, json_array_size(gpus), policy->kernels->len, policy->waivers->len,
                policy->aliases->len);
    for (size_t i = 0; i < notes->len; i++)
        output_line("%s", (const char *)notes->pdata[i]);
}

static int run(struct invocation *invocation, GError **error)
{
    g_autoptr(policy_t) policy = invocation_policy(invocation, true, error);
    if (!policy)
        return EXIT_ERROR;
    g_autoptr(facts_t) facts = NULL;
    if (invocation->arguments[0] && !(facts = read_build(invocation, error)))
        return EXIT_ERROR;
    g_autofree char *today = judge_today();
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    policy_audit(policy, facts, today, notes);
    if (facts)
        policy_audit_budgets(policy, facts, notes);
    bool has_faults = notes->len > 0;
    if (facts)
        waivers_note_unneeded(policy, facts, notes);
    print_result(invocation, policy, notes);
    return has_faults ? EXIT_VERDICT_FAIL : EXIT_DONE;
}

const struct command policy_command = {
    .name = "policy",
    .arguments = "[INPUT...]",
    .max_arguments = -1,
    .summary = "Check the policy file",
    .description =
        "The exit status is 2 for a mistake in the file. It is 1 if a waiver has expired "
        "or, given a build's logs or binaries, if a pattern matches no kernel there. Waivers that "
        "the build no longer needs are listed too.\n\n"
        "  ptxtrack policy\n"
        "  ptxtrack policy --policy ci/ptxtrack.ini build/",
    .options = {policy_options},
    .formats = "text,json",
    .run = run,
};
