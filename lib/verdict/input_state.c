#include "lib/verdict/input_state.h"

#include "lib/kernel/gap.h"

bool build_is_unfinished(const struct facts *facts)
{
    return facts && (facts->failed || facts->incomplete->len > 0 ||
                     facts_count_gaps(facts, GAP_OUT_OF_DATE) > 0);
}

bool is_from_binary(const struct record *record)
{
    return record->tool == TOOL_BINARY || record->tool == TOOL_CUOBJDUMP;
}
