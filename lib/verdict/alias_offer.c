#include "lib/verdict/alias_offer.h"

#include "lib/kernel/name.h"
#include "lib/match/nearest.h"

#include <string.h>

/* A key stands in for a name that the policy's reader would not take as it is. */
static void append_pattern(GString *out, const struct kernel_name *name)
{
    const char *text = name->short_name;
    if (g_str_is_ascii(text) && !strpbrk(text, "#;[`") && !strstr(text, "->"))
        kernel_pattern_append_literal(out, text);
    else
        g_string_append(out, name->key);
}

void offer_alias(const struct judge_request *request, struct change *change)
{
    const struct match *match = &change->match;
    if (!match_is_likely(match))
        return;
    struct settings settings = policy_settings(request->policy, match->after);
    /* Alone, a new kernel that spills would fail. A guess is not enough to pass it in silence. */
    if (change->findings->len == 0 && match_both_spill(match) && !settings.ignore)
        findings_add(change->findings, RULE_SPILLS,
                     MIN(VERDICT_WARN, settings.severities[RULE_SPILLS]),
                     "it spills %d bytes, which is no more than the kernel that it may replace",
                     record_spills(match->after));
    if (findings_sort(change->findings) == VERDICT_PASS)
        return;
    g_autoptr(GString) alias = g_string_new(NULL);
    append_pattern(alias, match->before->name);
    append_pattern(g_string_append(alias, " -> "), match->after->name);
    finding_remark(finding_at(change->findings, 0),
                   "if it is the same kernel, add `%s` under [aliases] in " POLICY_FILE_NAME,
                   alias->str);
}
