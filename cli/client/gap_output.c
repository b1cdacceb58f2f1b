#include "cli/client/gap_output.h"

#include "cli/output.h"
#include "lib/kernel/gap.h"

#define GAPS_SHOWN_MAX 5

void gap_output(const struct facts *facts)
{
    size_t counts[GAP_KIND_COUNT] = {0};
    for (size_t i = 0; i < facts->gaps->len; i++) {
        const struct gap *gap = facts_gap_at(facts, i);
        g_autofree char *sentence = counts[gap->kind]++ < GAPS_SHOWN_MAX ? gap_describe(gap) : NULL;
        if (sentence)
            output_message("%s", sentence);
    }
    for (int kind = 0; kind < GAP_KIND_COUNT; kind++)
        if (counts[kind] > GAPS_SHOWN_MAX)
            output_message("%s: %zu more, which --format json lists", gap_heading(kind),
                           counts[kind] - GAPS_SHOWN_MAX);
}
