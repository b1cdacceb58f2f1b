#include "lib/input/log/slots.h"

#include "lib/input/log/prefix.h"

void slots_init(struct slots *slots, struct facts *facts)
{
    slots->bulk.facts = facts;
    slots->unproven_from = SIZE_MAX;
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++)
        slots->blanks[kind] = record_blank(kind);
}

const char *slots_arch(struct slots *slots, struct span arch)
{
    if (span_empty(arch))
        return NULL;
    if (!slots->arch || !span_is(arch, slots->arch)) {
        g_autofree char *text = span_dup(arch);
        slots->arch = facts_label(slots->bulk.facts, text);
    }
    return slots->arch;
}

void slots_close(struct slots *slots, struct slot *slot)
{
    size_t later = slots->open + --slots->count - slot;
    if (later)
        memmove(slot, slot + 1, later * sizeof *slot);
}

void slots_abandon(struct slots *slots, struct slot *slot)
{
    slots->has_abandoned |= slot->stage != STAGE_FUNCTION;
    slots_close(slots, slot);
}

struct record *slots_open(struct slots *slots, const struct message *message, enum stage stage,
                          uint64_t tag)
{
    if (slots->count == SLOTS_MAX)
        slots_abandon(slots, slots->open);
    enum record_kind kind = stage == STAGE_FUNCTION ? RECORD_FUNCTION : RECORD_KERNEL;
    slots->open[slots->count++] = (struct slot){.stage = stage,
                                                .index = facts_count(slots->bulk.facts, kind),
                                                .name_length = span_length(message->name),
                                                .tag = tag,
                                                .first_rival = SIZE_MAX};
    struct record *record = bulk_add(&slots->bulk, &slots->blanks[kind]);
    record->symbol = bulk_symbol(&slots->bulk, message->name);
    record->arch = slots_arch(slots, message->arch);
    record->tool = message->tool;
    return record;
}

static bool fits(const struct slots *slots, const struct slot *slot, const struct message *message)
{
    if (span_empty(message->name) && span_empty(message->arch))
        return true;
    const struct record *record = slots_record(slots, slot);
    if (!span_empty(message->arch))
        return record->arch && span_is(message->arch, record->arch);
    return slot->name_length == span_length(message->name) &&
           memcmp(record->symbol, message->name.at, slot->name_length) == 0;
}

void slots_find(struct slots *slots, const struct message *message, unsigned stages,
                struct choice *choice)
{
    int count = 0;
    for (struct slot *slot = slots->open; slot < slots->open + slots->count; slot++)
        if ((slot->stage & stages) && fits(slots, slot, message))
            choice->slots[count++] = slot;
    choice->count = count;
}

/* This slot's own lines differ in their prefix, so the prefix names no stream (it may count
 * seconds). Kernels that were told apart from this one by their prefix become doubtful. */
static void distrust_tag(struct slots *slots, struct slot *slot)
{
    slot->has_false_tag = true;
    slots->interleaved |= slot->first_rival != SIZE_MAX;
    slots->unproven_from = MIN(slots->unproven_from, slot->first_rival);
}

/* Keeps the slots of the message's stream, or all if it has none. */
static void narrow_to_stream(struct slots *slots, uint64_t tag, struct choice *choice)
{
    size_t first_kernel = SIZE_MAX;
    bool stream_has_slot = false;
    for (int i = 0; i < choice->count; i++) {
        const struct slot *slot = choice->slots[i];
        stream_has_slot |= slot->tag == tag;
        if (slot->stage != STAGE_FUNCTION)
            first_kernel = MIN(first_kernel, slot->index);
    }
    int kept = 0;
    for (int i = 0; i < choice->count; i++) {
        struct slot *slot = choice->slots[i];
        if (!stream_has_slot)
            distrust_tag(slots, slot);
        if (slot->tag == tag || slot->has_false_tag)
            choice->slots[kept++] = slot;
        else
            slot->first_rival = MIN(slot->first_rival, first_kernel);
    }
    choice->count = kept;
}

struct slot *slots_choose(struct slots *slots, const struct message *message, struct choice *choice)
{
    if (slots->count == 1 && choice->slots[0]->first_rival == SIZE_MAX)
        return choice->slots[0];
    narrow_to_stream(slots, prefix_tag(message->prefix), choice);
    struct slot *chosen = choice->slots[choice->count - 1];
    if (choice->count == 1)
        return chosen;

    /* The newest, unless the constant memory fits only an older one's architecture. */
    slots->interleaved = true;
    for (int i = 0; i < choice->count; i++) {
        struct record *record = slots_record(slots, choice->slots[i]);
        record->ambiguous = true;
        choice->slots[i]->passed_over += message->type == MESSAGE_USAGE;
        if (message->type == MESSAGE_USAGE &&
            (arch_number(record->arch) >= FIRST_ARCH_WITHOUT_CMEM) == !message->numbers.cmem.count)
            chosen = choice->slots[i];
    }
    return chosen;
}
