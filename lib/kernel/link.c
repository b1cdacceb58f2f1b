#include "lib/kernel/link.h"

/* A link adds the registers and stack of callees, and leaves the kernel's own code alone. */
bool link_fits(const struct record *linked, const struct record *compiled)
{
    static const enum metric kept[] = {METRIC_CODE_SIZE, METRIC_STACK_FRAME, METRIC_SPILL_STORES};
    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++) {
        int32_t before = compiled->metrics[kept[i]], after = linked->metrics[kept[i]];
        if (before != UNKNOWN && after != UNKNOWN && before != after)
            return false;
    }
    return linked->metrics[METRIC_REGISTERS] >= compiled->metrics[METRIC_REGISTERS];
}

bool link_is_costlier(const struct record *left, const struct record *right)
{
    if (left->metrics[METRIC_REGISTERS] != right->metrics[METRIC_REGISTERS])
        return left->metrics[METRIC_REGISTERS] > right->metrics[METRIC_REGISTERS];
    return record_local_memory(left) > record_local_memory(right);
}

void link_apply(struct record *kernel, const struct record *linked)
{
    for (int metric = 0; metric < METRIC_STORED_COUNT; metric++)
        if (linked->metrics[metric] != UNKNOWN)
            kernel->metrics[metric] = linked->metrics[metric];
    if (linked->cmem.count)
        kernel->cmem = linked->cmem;
    if (linked->lines)
        kernel->lines = linked->lines;
    if (linked->detail || !record_configuration(kernel))
        kernel->detail = linked->detail;
    /* If the linked code was not seen, it is unknown: the code from before lacks the callees. */
    kernel->code = linked->code;
    kernel->tool = linked->tool;
    kernel->linked = true;
    kernel->from_linked_code = linked->from_linked_code;
    kernel->object_read |= linked->object_read;
    kernel->ambiguous |= linked->ambiguous;
}

void link_note_missing(struct facts *facts, size_t kernel_count, const char *example)
{
    if (kernel_count > 0)
        facts_note(facts,
                   "The numbers of %zu kernel(s) compiled with -rdc, as in %s, are provisional: no "
                   "device link of them was found, and it can raise registers and stack. Build the "
                   "program that links them too.",
                   kernel_count, example ? example : "an unknown file");
}
