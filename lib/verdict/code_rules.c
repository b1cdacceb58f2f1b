#include "lib/verdict/code_rules.h"

#include "lib/kernel/code_summary.h"
#include "lib/kernel/packed_code.h"

int32_t code_rule_figure(G_GNUC_UNUSED enum rule rule, const struct record *record)
{
    struct code_summary summary;
    code_unpack(record->code, &summary);
    return summary.counts[COUNT_TOTAL];
}

enum rule code_rule_of(const struct finding *finding)
{
    enum rule rule = FIRST_CODE_RULE;
    while (rule < RULE_NAMED_COUNT && !finding_is_of(finding, rule))
        rule++;
    return rule;
}
