#include "lib/input/log/attribution.h"

#include "lib/input/log/prefix.h"
#include "lib/input/log/slots.h"

#define NONE SIZE_MAX
#define MAX_PASSED_OVER 32
#define FIRST_ARCH_WITH_PROPERTIES 20

struct pairing {
    struct facts *facts;
    struct sources *sources;
    struct slots slots;
    size_t first_kernel, first_module;

    enum message_type previous;
    size_t last_stacked, last_closed; /* kernels */
    size_t doubt_if_stray;            /* the first kernel that a stray usage line puts in doubt */
    size_t module_without_arch;
    uint64_t module_tag;
    /* What the previous message's stack line went to, if no kernel. */
    enum {
        STACK_TAKEN,
        STACK_OF_FUNCTION,
        STACK_STRAY
    } last_stack;
    struct message_numbers stray_stack;

    bool prints_properties, prints_times;
    bool prints_several_banks;
    bool torn;
    /* An entry was cut off amid its numbers, and the rest could complete a line of another's. */
    bool rest_is_due;
    bool tear_cut_entry; /* an entry was open at the last tear */
    const char *arch_of_rest;
    bool in_one_module; /* nothing since the last entry could explain a change of architecture */
};

struct pairing *pairing_new(struct facts *facts, struct sources *sources)
{
    struct pairing *pairing = g_new0(struct pairing, 1);
    pairing->facts = facts;
    slots_init(&pairing->slots, facts);
    pairing->sources = sources;
    pairing->first_kernel = facts_count(facts, RECORD_KERNEL);
    pairing->first_module = facts_count(facts, RECORD_MODULE);
    pairing->previous = MESSAGE_UNKNOWN;
    pairing->last_stacked = pairing->last_closed = NONE;
    pairing->doubt_if_stray = pairing->module_without_arch = NONE;
    return pairing;
}

void pairing_free(struct pairing *pairing)
{
    g_free(pairing);
}

static void flag_kernel(struct pairing *pairing, size_t index)
{
    if (index != NONE)
        facts_at(pairing->facts, RECORD_KERNEL, index)->ambiguous = true;
}

static void set_numbers(struct facts *facts, struct record *record,
                        const struct message_numbers *numbers)
{
#pragma GCC unroll 16
    for (int metric = 0; metric < METRIC_STORED_COUNT; metric++) {
        int32_t stated = numbers->metrics[metric], earlier = record->metrics[metric];
        record->metrics[metric] = stated == UNKNOWN ? earlier : stated;
    }
    if (numbers->cmem.count)
        record->cmem = numbers->cmem;
    if (numbers->smem_parts[0] == UNKNOWN && numbers->lmem_parts[0] == UNKNOWN &&
        numbers->gmem_bytes < 0)
        return;
    struct record_detail detail = record_detail_blank();
    memcpy(detail.smem_parts, numbers->smem_parts, sizeof detail.smem_parts);
    memcpy(detail.lmem_parts, numbers->lmem_parts, sizeof detail.lmem_parts);
    detail.gmem_bytes = numbers->gmem_bytes;
    record->detail = facts_detail(facts, &detail);
}

static void add_module(struct pairing *pairing, const struct message *message)
{
    struct record module = record_blank(RECORD_MODULE);
    module.tool = message->tool;
    module.arch = slots_arch(&pairing->slots, message->arch);
    set_numbers(pairing->facts, &module, &message->numbers);
    if (message->tool == TOOL_PTXAS) {
        pairing->module_tag = prefix_tag(message->prefix);
        pairing->module_without_arch = facts_count(pairing->facts, RECORD_MODULE);
        module.source = sources_of_module(pairing->sources, pairing->module_tag);
    }
    facts_add(pairing->facts, &module);
    pairing->in_one_module = false;
}

static void add_entry(struct pairing *pairing, const struct message *message)
{
    uint64_t tag = prefix_tag(message->prefix);
    const char *previous_arch = pairing->slots.arch;
    struct record *kernel = slots_open(&pairing->slots, message, STAGE_ANNOUNCED, tag);
    kernel->source = sources_of_kernel(pairing->sources, tag, kernel->arch);

    if (pairing->torn && pairing->in_one_module && kernel->arch != previous_arch)
        flag_kernel(pairing, pairing->last_closed);
    pairing->in_one_module = true;

    if (pairing->module_without_arch != NONE && pairing->module_tag == tag) {
        struct record *module =
            facts_at(pairing->facts, RECORD_MODULE, pairing->module_without_arch);
        module->arch = kernel->arch;
        module->source = kernel->source;
    }
    pairing->module_without_arch = NONE;
}

static void add_properties(struct pairing *pairing, const struct message *message)
{
    if (message->tool == TOOL_LINKER) {
        slots_open(&pairing->slots, message, STAGE_LINKING, prefix_tag(message->prefix));
        return;
    }
    pairing->prints_properties = true;
    struct choice choice;
    slots_find(&pairing->slots, message, STAGE_ANNOUNCED, &choice);
    if (!choice.count && pairing->torn) {
        if (pairing->previous == MESSAGE_ENTRY)
            pairing_tear(pairing);
        slots_find(&pairing->slots, message, STAGE_TORN, &choice);
    }
    if (choice.count) {
        slots_choose(&pairing->slots, message, &choice)->stage = STAGE_AWAITS_STACK;
        return;
    }
    uint64_t tag = prefix_tag(message->prefix);
    struct record *function = slots_open(&pairing->slots, message, STAGE_FUNCTION, tag);
    function->source = sources_of_other(pairing->sources, tag);
    function->ambiguous = pairing->torn && pairing->previous == MESSAGE_DAMAGED;
}

static void add_stack(struct pairing *pairing, const struct message *message)
{
    struct choice choice;
    slots_find(&pairing->slots, message, STAGE_AWAITS_STACK | STAGE_FUNCTION, &choice);
    if (!choice.count) {
        /* The last one may have taken another's. */
        if (pairing->previous != MESSAGE_DAMAGED && pairing->last_stacked != NONE) {
            flag_kernel(pairing, pairing->last_stacked);
            pairing->slots.interleaved = true;
        }
        pairing->last_stack = STACK_STRAY;
        pairing->stray_stack = message->numbers;
        return;
    }
    struct slot *slot = slots_choose(&pairing->slots, message, &choice);
    set_numbers(pairing->facts, slots_record(&pairing->slots, slot), &message->numbers);
    if (slot->stage == STAGE_FUNCTION) {
        bool is_last = slot->index + 1 == facts_count(pairing->facts, RECORD_FUNCTION);
        pairing->last_stack = is_last ? STACK_OF_FUNCTION : STACK_TAKEN;
        slots_close(&pairing->slots, slot);
        return;
    }
    pairing->last_stack = STACK_TAKEN;
    pairing->last_stacked = slot->index;
    slot->stage = STAGE_AWAITS_USAGE;
}

/* Entries that have had their properties line, or that never get one. */
static void find_ready(struct pairing *pairing, const struct message *message,
                       struct choice *choice)
{
    slots_find(&pairing->slots, message, STAGE_ANNOUNCED | STAGE_AWAITS_STACK | STAGE_AWAITS_USAGE,
               choice);
    int kept = 0;
    for (int i = 0; i < choice->count; i++) {
        struct slot *slot = choice->slots[i];
        if (slot->stage != STAGE_ANNOUNCED ||
            arch_number(slots_record(&pairing->slots, slot)->arch) < FIRST_ARCH_WITH_PROPERTIES)
            choice->slots[kept++] = slot;
    }
    choice->count = kept ? kept : choice->count;
}

/* For a usage line whose entry line is lost, as at the start of an excerpt. */
static size_t add_unannounced(struct pairing *pairing, const struct message *message)
{
    struct facts *facts = pairing->facts;
    struct record kernel = record_blank(RECORD_KERNEL);
    bool follows_stack = pairing->previous == MESSAGE_STACK && message->tool == TOOL_PTXAS;
    if (follows_stack && pairing->last_stack == STACK_OF_FUNCTION) {
        size_t last = facts_count(facts, RECORD_FUNCTION) - 1;
        kernel = *facts_at(facts, RECORD_FUNCTION, last);
        kernel.kind = RECORD_KERNEL;
        g_array_set_size(facts->records[RECORD_FUNCTION], last);
    } else if (follows_stack && pairing->last_stack == STACK_STRAY) {
        set_numbers(facts, &kernel, &pairing->stray_stack);
    }
    kernel.tool = message->tool;
    kernel.arch = slots_arch(&pairing->slots, message->arch);
    kernel.ambiguous = pairing->torn;
    facts_add(facts, &kernel);
    for (; pairing->doubt_if_stray < facts_count(facts, RECORD_KERNEL); pairing->doubt_if_stray++)
        flag_kernel(pairing, pairing->doubt_if_stray);
    return facts_count(facts, RECORD_KERNEL) - 1;
}

/* After a tear, lines without an entry continue one that was torn earlier. */
static struct slot *find_torn(struct pairing *pairing, const struct message *message)
{
    bool follows_stack = pairing->previous == MESSAGE_STACK;
    struct choice choice;
    slots_find(&pairing->slots, message, STAGE_TORN, &choice);
    if (!choice.count || (follows_stack && pairing->last_stack == STACK_OF_FUNCTION))
        return NULL;
    /* The newest was cut off by the very line that this stream came back in. */
    choice.count -= choice.count > 1 && pairing->tear_cut_entry;
    struct slot *slot = slots_choose(&pairing->slots, message, &choice);
    if (follows_stack && pairing->last_stack == STACK_STRAY)
        set_numbers(pairing->facts, slots_record(&pairing->slots, slot), &pairing->stray_stack);
    return slot;
}

/* An entry whose usage line is lost must not put the rest of the log in doubt. If the line is only
 * late, there will be one too many, and the doubt returns. */
static void give_up_on_stale(struct pairing *pairing)
{
    for (int i = pairing->slots.count; i-- > 0;) {
        struct slot *slot = &pairing->slots.open[i];
        if (slot->passed_over >= MAX_PASSED_OVER) {
            pairing->doubt_if_stray = MIN(pairing->doubt_if_stray, slot->index);
            slots_abandon(&pairing->slots, slot);
        }
    }
}

static void add_usage(struct pairing *pairing, const struct message *message)
{
    struct choice choice;
    if (message->tool == TOOL_LINKER)
        slots_find(&pairing->slots, message, STAGE_LINKING, &choice);
    else
        find_ready(pairing, message, &choice);
    struct slot *slot = choice.count    ? slots_choose(&pairing->slots, message, &choice)
                        : pairing->torn ? find_torn(pairing, message)
                                        : NULL;
    pairing->last_closed = slot ? slot->index : add_unannounced(pairing, message);
    struct record *kernel = facts_at(pairing->facts, RECORD_KERNEL, pairing->last_closed);
    set_numbers(pairing->facts, kernel, &message->numbers);
    pairing->prints_several_banks |= kernel->cmem.count > 1;
    if (!slot)
        return;

    /* Its properties line gave another name: one of the two names is damaged. */
    if (slot->stage == STAGE_ANNOUNCED && pairing->previous == MESSAGE_STACK &&
        pairing->last_stack != STACK_TAKEN)
        kernel->ambiguous = pairing->torn = true;
    if (pairing->torn) {
        bool skipped_line = pairing->prints_properties && slot->stage < STAGE_AWAITS_USAGE;
        bool may_be_spliced = pairing->rest_is_due && pairing->arch_of_rest == kernel->arch;
        kernel->ambiguous |= skipped_line || may_be_spliced;
    }
    slots_close(&pairing->slots, slot);
    give_up_on_stale(pairing);
}

/* Device functions of a log without stack lines would otherwise stay open. */
static void close_functions(struct pairing *pairing, uint64_t tag)
{
    for (int i = pairing->slots.count; i-- > 0;)
        if (pairing->slots.open[i].stage == STAGE_FUNCTION && pairing->slots.open[i].tag == tag)
            slots_close(&pairing->slots, &pairing->slots.open[i]);
}

void pairing_tear(struct pairing *pairing)
{
    if (pairing->previous == MESSAGE_DAMAGED)
        return;
    if (pairing->previous == MESSAGE_USAGE)
        flag_kernel(pairing, pairing->last_closed);
    pairing->rest_is_due = pairing->tear_cut_entry = pairing->in_one_module = false;
    for (int i = pairing->slots.count; i-- > 0;) {
        struct slot *slot = &pairing->slots.open[i];
        struct record *record = slots_record(&pairing->slots, slot);
        record->ambiguous = true;
        if (slot->stage == STAGE_FUNCTION || slot->stage == STAGE_LINKING) {
            slots_abandon(&pairing->slots, slot);
        } else if (slot->stage != STAGE_TORN) {
            pairing->tear_cut_entry = true;
            pairing->rest_is_due |= slot->stage != STAGE_ANNOUNCED;
            pairing->arch_of_rest = record->arch;
            slot->stage = STAGE_TORN;
        }
    }
    pairing->torn = true;
    pairing->previous = MESSAGE_DAMAGED;
    pairing->module_without_arch = NONE;
}

static bool is_tear(const struct pairing *pairing, const struct message *message)
{
    switch (message->type) {
    case MESSAGE_DAMAGED:
        return true;
    case MESSAGE_UNKNOWN:
        return pairing->torn;
    case MESSAGE_MODULE:
    case MESSAGE_STACK:
    case MESSAGE_USAGE:
        return pairing->torn && message->numbers.has_unknown_item;
    default:
        return false;
    }
}

void pairing_add(struct pairing *pairing, const struct message *message)
{
    if (is_tear(pairing, message)) {
        pairing_tear(pairing);
        return;
    }
    /* Another stream may have ended the usage line early. */
    if (pairing->torn && pairing->prints_times && pairing->previous == MESSAGE_USAGE &&
        message->type != MESSAGE_TIME && message->tool == TOOL_PTXAS)
        flag_kernel(pairing, pairing->last_closed);

    switch (message->type) {
    case MESSAGE_MODULE:
        add_module(pairing, message);
        break;
    case MESSAGE_ENTRY:
        if (pairing->slots.count)
            close_functions(pairing, prefix_tag(message->prefix));
        add_entry(pairing, message);
        break;
    case MESSAGE_PROPERTIES:
        add_properties(pairing, message);
        break;
    case MESSAGE_STACK:
        add_stack(pairing, message);
        break;
    case MESSAGE_USAGE:
        add_usage(pairing, message);
        break;
    case MESSAGE_TIME:
        pairing->prints_times = true;
        break;
    default:
        return;
    }
    pairing->previous = message->type;
}

/* A last line without a break is whole if the file was trimmed, and not if it was cut. */
void pairing_add_unterminated(struct pairing *pairing, const struct message *message)
{
    bool may_be_cut = message->type == MESSAGE_DAMAGED || message->type == MESSAGE_PROPERTIES;
    if (!may_be_cut)
        pairing_add(pairing, message);
    if (message->type == MESSAGE_USAGE && pairing->previous == MESSAGE_USAGE) {
        struct record *kernel = facts_at(pairing->facts, RECORD_KERNEL, pairing->last_closed);
        bool ends_on_bank = message->tool == TOOL_PTXAS && span_ends(message->text, "]");
        bool ends_on_last_item = message->tool == TOOL_LINKER
                                     ? span_ends(message->text, " lmem")
                                     : span_ends(message->text, " smem") &&
                                           arch_number(kernel->arch) >= FIRST_ARCH_WITHOUT_CMEM;
        kernel->ambiguous |= !ends_on_bank && !ends_on_last_item;
        may_be_cut = ends_on_bank ? pairing->prints_several_banks && kernel->cmem.count == 1
                                  : !ends_on_last_item;
    }
    if (may_be_cut)
        facts_note(pairing->facts, "The log ends within a line of compiler output, so its last "
                                   "kernel may lack numbers. Capture the whole log.");
}

bool pairing_is_torn(const struct pairing *pairing)
{
    return pairing->torn;
}

bool pairing_has_open_entry(const struct pairing *pairing)
{
    return pairing->slots.count > 0;
}

void pairing_end_stream(struct pairing *pairing, uint64_t tag)
{
    for (int i = pairing->slots.count; i-- > 0;)
        if (pairing->slots.open[i].tag == tag)
            slots_abandon(&pairing->slots, &pairing->slots.open[i]);
    if (pairing->module_tag == tag)
        pairing->module_without_arch = NONE;
    pairing->rest_is_due = false;
}

static void remove_incomplete(struct pairing *pairing)
{
    struct facts *facts = pairing->facts;
    size_t kept = pairing->first_kernel;
    for (size_t i = kept; i < facts_count(facts, RECORD_KERNEL); i++) {
        const struct record *kernel = facts_at(facts, RECORD_KERNEL, i);
        if (kernel->metrics[METRIC_REGISTERS] == UNKNOWN)
            g_ptr_array_add(facts->incomplete, (char *)kernel->symbol);
        else
            *facts_at(facts, RECORD_KERNEL, kept++) = *kernel;
    }
    g_array_set_size(facts->records[RECORD_KERNEL], kept);
    facts_note(facts,
               "Some kernels are announced but their numbers are missing or damaged, so "
               "they are left out. Capture the whole log, or use the launcher (ptxtrack cc).");
}

void pairing_finish(struct pairing *pairing)
{
    struct facts *facts = pairing->facts;
    while (pairing->slots.count)
        slots_abandon(&pairing->slots, &pairing->slots.open[pairing->slots.count - 1]);
    for (size_t i = pairing->slots.unproven_from; i < facts_count(facts, RECORD_KERNEL); i++)
        flag_kernel(pairing, i);
    if (pairing->slots.has_abandoned)
        remove_incomplete(pairing);
    if (!pairing->slots.interleaved && !pairing->torn)
        return;

    sources_doubt(pairing->sources);
    for (size_t i = pairing->first_module; i < facts_count(facts, RECORD_MODULE); i++)
        if (facts_at(facts, RECORD_MODULE, i)->tool == TOOL_PTXAS)
            facts_at(facts, RECORD_MODULE, i)->arch = NULL;
    facts_note(facts,
               "%s, so kernels marked ambiguous may have another's numbers. Use the "
               "launcher (ptxtrack cc), or build with Ninja or make --output-sync and "
               "without nvcc --threads.",
               pairing->torn
                   ? "Some lines are torn or wrapped, as by parallel compilers on one pipe"
                   : "Parallel compilers' lines are interleaved");
}
