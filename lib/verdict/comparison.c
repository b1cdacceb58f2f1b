#include "lib/verdict/comparison.h"

#include "lib/kernel/usage.h"

const struct record *change_subject(const struct change *change)
{
    return change->match.after ? change->match.after : change->match.before;
}

bool archs_contain(const GPtrArray *archs, const char *arch)
{
    for (size_t i = 0; archs && i < archs->len; i++)
        if (gpu_arch_identity(archs->pdata[i]) == gpu_arch_identity(arch))
            return true;
    return false;
}

bool match_both_spill(const struct match *match)
{
    return usage_is_spilling(match->before) && usage_is_spilling(match->after);
}
