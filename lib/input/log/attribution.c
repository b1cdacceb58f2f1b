#include "lib/input/log/attribution.h"

#include "lib/input/log/prefix.h"
#include "lib/input/log/slots.h"

#define NONE SIZE_MAX
#define MAX_PASSED_OVER 32
#define FIRST_ARCH_WITH_PROPERTIES 20

struct attribution {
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
    bool lacks_stack_lines;
    bool prints_several_banks;
    bool torn;
    /* A tear fell within a kernel's numbers, so their second half may yet be spliced onto a line of
     * another kernel. */
    bool rest_is_due;
    bool tear_cut_entry; /* an entry was open at the last tear */
    const char *arch_of_rest;
    bool in_one_module; /* nothing since the last entry could explain a change of architecture */
};

struct attribution *attribution_new(struct facts *facts, struct sources *sources)
{
    struct attribution *attribution = g_new0(struct attribution, 1);
    attribution->facts = facts;
    slots_init(&attribution->slots, facts);
    attribution->sources = sources;
    attribution->first_kernel = facts_count(facts, RECORD_KERNEL);
    attribution->first_module = facts_count(facts, RECORD_MODULE);
    attribution->previous = MESSAGE_UNKNOWN;
    attribution->last_stacked = attribution->last_closed = NONE;
    attribution->doubt_if_stray = attribution->module_without_arch = NONE;
    return attribution;
}

void attribution_free(struct attribution *attribution)
{
    g_free(attribution);
}

static void flag_kernel(struct attribution *attribution, size_t index)
{
    if (index != NONE)
        facts_at(attribution->facts, RECORD_KERNEL, index)->ambiguous = true;
}

static void set_numbers(struct facts *facts, struct record *record,
                        const struct message_numbers *numbers)
{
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

static void add_module(struct attribution *attribution, const struct message *message)
{
    struct record module = record_blank(RECORD_MODULE);
    module.tool = message->tool;
    module.arch = slots_arch(&attribution->slots, message->arch);
    set_numbers(attribution->facts, &module, &message->numbers);
    if (message->tool == TOOL_PTXAS) {
        attribution->module_tag = prefix_tag(message->prefix);
        attribution->module_without_arch = facts_count(attribution->facts, RECORD_MODULE);
        module.source = sources_of_module(attribution->sources, attribution->module_tag);
    }
    facts_add(attribution->facts, &module);
    attribution->in_one_module = false;
}

static void add_entry(struct attribution *attribution, const struct message *message)
{
    uint64_t tag = prefix_tag(message->prefix);
    const char *previous_arch = attribution->slots.arch;
    struct record *kernel = slots_open(&attribution->slots, message, STAGE_ANNOUNCED, tag);
    kernel->source = sources_of_kernel(attribution->sources, tag, kernel->arch);

    if (attribution->torn && attribution->in_one_module && kernel->arch != previous_arch)
        flag_kernel(attribution, attribution->last_closed);
    attribution->in_one_module = true;

    if (attribution->module_without_arch != NONE && attribution->module_tag == tag) {
        struct record *module =
            facts_at(attribution->facts, RECORD_MODULE, attribution->module_without_arch);
        module->arch = kernel->arch;
        module->source = kernel->source;
    }
    attribution->module_without_arch = NONE;
}

static void add_properties(struct attribution *attribution, const struct message *message)
{
    if (message->tool == TOOL_LINKER) {
        slots_open(&attribution->slots, message, STAGE_LINKING, prefix_tag(message->prefix));
        return;
    }
    attribution->prints_properties = true;
    struct choice choice;
    slots_find(&attribution->slots, message, STAGE_ANNOUNCED, &choice);
    if (!choice.count && attribution->torn) {
        if (attribution->previous == MESSAGE_ENTRY)
            attribution_tear(attribution);
        slots_find(&attribution->slots, message, STAGE_TORN, &choice);
    }
    if (choice.count) {
        slots_choose(&attribution->slots, message, &choice)->stage = STAGE_AWAITS_STACK;
        return;
    }
    uint64_t tag = prefix_tag(message->prefix);
    struct record *function = slots_open(&attribution->slots, message, STAGE_FUNCTION, tag);
    function->source = sources_of_other(attribution->sources, tag);
    function->ambiguous = attribution->torn && attribution->previous == MESSAGE_DAMAGED;
}

static void add_stack(struct attribution *attribution, const struct message *message)
{
    struct choice choice;
    slots_find(&attribution->slots, message, STAGE_AWAITS_STACK | STAGE_FUNCTION, &choice);
    bool is_filtered = !attribution->prints_properties && !attribution->torn;
    if (!choice.count && is_filtered)
        slots_find(&attribution->slots, message, STAGE_ANNOUNCED, &choice);
    if (!choice.count) {
        /* No kernel awaits this line, so the previous stack line may have gone to the wrong one. */
        if (!is_filtered && attribution->previous != MESSAGE_DAMAGED &&
            attribution->last_stacked != NONE) {
            flag_kernel(attribution, attribution->last_stacked);
            attribution->slots.interleaved = true;
        }
        attribution->last_stack = STACK_STRAY;
        attribution->stray_stack = message->numbers;
        return;
    }
    struct slot *slot = slots_choose(&attribution->slots, message, &choice);
    set_numbers(attribution->facts, slots_record(&attribution->slots, slot), &message->numbers);
    if (slot->stage == STAGE_FUNCTION) {
        bool is_last = slot->index + 1 == facts_count(attribution->facts, RECORD_FUNCTION);
        attribution->last_stack = is_last ? STACK_OF_FUNCTION : STACK_TAKEN;
        slots_close(&attribution->slots, slot);
        return;
    }
    attribution->last_stack = STACK_TAKEN;
    attribution->last_stacked = slot->index;
    slot->stage = STAGE_AWAITS_USAGE;
}

/* Entries that have had their properties line, or that never get one. */
static void find_ready(struct attribution *attribution, const struct message *message,
                       struct choice *choice)
{
    slots_find(&attribution->slots, message,
               STAGE_ANNOUNCED | STAGE_AWAITS_STACK | STAGE_AWAITS_USAGE, choice);
    int kept = 0;
    for (int i = 0; i < choice->count; i++) {
        struct slot *slot = choice->slots[i];
        if (slot->stage != STAGE_ANNOUNCED ||
            arch_number(slots_record(&attribution->slots, slot)->arch) < FIRST_ARCH_WITH_PROPERTIES)
            choice->slots[kept++] = slot;
    }
    choice->count = kept ? kept : choice->count;
}

/* Device functions of a log without stack lines would otherwise stay open. */
static void close_functions(struct attribution *attribution, uint64_t tag)
{
    for (int i = attribution->slots.count; i-- > 0;)
        if (attribution->slots.open[i].stage == STAGE_FUNCTION &&
            attribution->slots.open[i].tag == tag)
            slots_close(&attribution->slots, &attribution->slots.open[i]);
}

/* For a usage line whose entry line is lost, as at the start of an excerpt or after grep. */
static size_t add_unannounced(struct attribution *attribution, const struct message *message)
{
    struct facts *facts = attribution->facts;
    struct record kernel = record_blank(RECORD_KERNEL);
    bool follows_stack = attribution->previous == MESSAGE_STACK && message->tool == TOOL_PTXAS;
    bool follows_name =
        attribution->previous == MESSAGE_PROPERTIES && message->tool == TOOL_PTXAS &&
        attribution->slots.count &&
        attribution->slots.open[attribution->slots.count - 1].stage == STAGE_FUNCTION;
    if (follows_name)
        close_functions(attribution, attribution->slots.open[attribution->slots.count - 1].tag);
    if (follows_name || (follows_stack && attribution->last_stack == STACK_OF_FUNCTION)) {
        size_t last = facts_count(facts, RECORD_FUNCTION) - 1;
        kernel = *facts_at(facts, RECORD_FUNCTION, last);
        kernel.kind = RECORD_KERNEL;
        g_array_set_size(facts->records[RECORD_FUNCTION], last);
    } else if (follows_stack && attribution->last_stack == STACK_STRAY) {
        set_numbers(facts, &kernel, &attribution->stray_stack);
    }
    kernel.tool = message->tool;
    kernel.arch = slots_arch(&attribution->slots, message->arch);
    kernel.ambiguous = attribution->torn;
    facts_add(facts, &kernel);
    for (; attribution->doubt_if_stray < facts_count(facts, RECORD_KERNEL);
         attribution->doubt_if_stray++)
        flag_kernel(attribution, attribution->doubt_if_stray);
    return facts_count(facts, RECORD_KERNEL) - 1;
}

/* After a tear, lines without an entry continue one that was torn earlier. */
static struct slot *find_torn(struct attribution *attribution, const struct message *message)
{
    bool follows_stack = attribution->previous == MESSAGE_STACK;
    struct choice choice;
    slots_find(&attribution->slots, message, STAGE_TORN, &choice);
    if (!choice.count || (follows_stack && attribution->last_stack == STACK_OF_FUNCTION))
        return NULL;
    /* The newest torn entry belongs to the compiler that this one has just interrupted. */
    choice.count -= choice.count > 1 && attribution->tear_cut_entry;
    struct slot *slot = slots_choose(&attribution->slots, message, &choice);
    if (follows_stack && attribution->last_stack == STACK_STRAY)
        set_numbers(attribution->facts, slots_record(&attribution->slots, slot),
                    &attribution->stray_stack);
    return slot;
}

/* Gives up on entries that have long waited for a usage line, or every later kernel would be
 * ambiguous. Should that line still come, it finds no entry, and those kernels are flagged then. */
static void give_up_on_stale(struct attribution *attribution)
{
    for (int i = attribution->slots.count; i-- > 0;) {
        struct slot *slot = &attribution->slots.open[i];
        if (slot->passed_over >= MAX_PASSED_OVER) {
            attribution->doubt_if_stray = MIN(attribution->doubt_if_stray, slot->index);
            slots_abandon(&attribution->slots, slot);
        }
    }
}

/* `grep ptxas` drops the stack line, which has no head. A ptxas that prints barriers also prints
 * the cumulative stack whenever there is one, so that much is still known. */
static void make_up_for_stack_line(struct attribution *attribution, struct record *kernel)
{
    int32_t *metrics = kernel->metrics;
    if (attribution->torn)
        return;
    if (metrics[METRIC_BARRIERS] != UNKNOWN && metrics[METRIC_CUMULATIVE_STACK] == UNKNOWN)
        metrics[METRIC_CUMULATIVE_STACK] = 0;
    attribution->lacks_stack_lines |=
        attribution->prints_properties || metrics[METRIC_BARRIERS] != UNKNOWN;
}

/* Without the lines that name functions, a stack line that no usage line follows is a device
 * function's. */
static void keep_stray_stack(struct attribution *attribution)
{
    if (attribution->previous != MESSAGE_STACK || attribution->last_stack != STACK_STRAY ||
        attribution->prints_properties || attribution->torn || attribution->last_closed == NONE)
        return;
    struct record function = record_blank(RECORD_FUNCTION);
    set_numbers(attribution->facts, &function, &attribution->stray_stack);
    function.arch = facts_at(attribution->facts, RECORD_KERNEL, attribution->last_closed)->arch;
    facts_add(attribution->facts, &function);
}

static void add_usage(struct attribution *attribution, const struct message *message)
{
    struct choice choice;
    if (message->tool == TOOL_LINKER)
        slots_find(&attribution->slots, message, STAGE_LINKING, &choice);
    else
        find_ready(attribution, message, &choice);
    struct slot *slot = choice.count        ? slots_choose(&attribution->slots, message, &choice)
                        : attribution->torn ? find_torn(attribution, message)
                                            : NULL;
    attribution->last_closed = slot ? slot->index : add_unannounced(attribution, message);
    struct record *kernel = facts_at(attribution->facts, RECORD_KERNEL, attribution->last_closed);
    set_numbers(attribution->facts, kernel, &message->numbers);
    attribution->prints_several_banks |= kernel->cmem.count > 1;
    if (kernel->metrics[METRIC_STACK_FRAME] == UNKNOWN && message->tool == TOOL_PTXAS)
        make_up_for_stack_line(attribution, kernel);
    if (!slot)
        return;

    /* Its properties line gave another name: one of the two names is damaged. */
    if (slot->stage == STAGE_ANNOUNCED && attribution->previous == MESSAGE_STACK &&
        attribution->last_stack != STACK_TAKEN)
        kernel->ambiguous = attribution->torn = true;
    if (attribution->torn) {
        bool skipped_line = attribution->prints_properties && slot->stage < STAGE_AWAITS_USAGE;
        bool may_be_spliced = attribution->rest_is_due && attribution->arch_of_rest == kernel->arch;
        kernel->ambiguous |= skipped_line || may_be_spliced;
    }
    slots_close(&attribution->slots, slot);
    give_up_on_stale(attribution);
}

void attribution_tear(struct attribution *attribution)
{
    if (attribution->previous == MESSAGE_DAMAGED)
        return;
    if (attribution->previous == MESSAGE_USAGE)
        flag_kernel(attribution, attribution->last_closed);
    attribution->rest_is_due = attribution->tear_cut_entry = attribution->in_one_module = false;
    for (int i = attribution->slots.count; i-- > 0;) {
        struct slot *slot = &attribution->slots.open[i];
        struct record *record = slots_record(&attribution->slots, slot);
        record->ambiguous = true;
        if (slot->stage == STAGE_FUNCTION || slot->stage == STAGE_LINKING) {
            slots_abandon(&attribution->slots, slot);
        } else if (slot->stage != STAGE_TORN) {
            attribution->tear_cut_entry = true;
            attribution->rest_is_due |= slot->stage != STAGE_ANNOUNCED;
            attribution->arch_of_rest = record->arch;
            slot->stage = STAGE_TORN;
        }
    }
    attribution->torn = true;
    attribution->previous = MESSAGE_DAMAGED;
    attribution->module_without_arch = NONE;
}

static bool is_tear(const struct attribution *attribution, const struct message *message)
{
    switch (message->type) {
    case MESSAGE_DAMAGED:
        return true;
    case MESSAGE_UNKNOWN:
        return attribution->torn;
    case MESSAGE_MODULE:
    case MESSAGE_STACK:
    case MESSAGE_USAGE:
        return attribution->torn && message->numbers.has_unknown_item;
    default:
        return false;
    }
}

void attribution_add(struct attribution *attribution, const struct message *message)
{
    if (is_tear(attribution, message)) {
        attribution_tear(attribution);
        return;
    }
    /* Another stream may have ended the usage line early. */
    if (attribution->torn && attribution->prints_times && attribution->previous == MESSAGE_USAGE &&
        message->type != MESSAGE_TIME && message->tool == TOOL_PTXAS)
        flag_kernel(attribution, attribution->last_closed);
    if (message->type != MESSAGE_USAGE && message->type != MESSAGE_UNKNOWN)
        keep_stray_stack(attribution);

    switch (message->type) {
    case MESSAGE_MODULE:
        add_module(attribution, message);
        break;
    case MESSAGE_ENTRY:
        if (attribution->slots.count)
            close_functions(attribution, prefix_tag(message->prefix));
        add_entry(attribution, message);
        break;
    case MESSAGE_PROPERTIES:
        add_properties(attribution, message);
        break;
    case MESSAGE_STACK:
        add_stack(attribution, message);
        break;
    case MESSAGE_USAGE:
        add_usage(attribution, message);
        break;
    case MESSAGE_TIME:
        attribution->prints_times = true;
        break;
    default:
        return;
    }
    attribution->previous = message->type;
}

/* A last line without a break may be whole (an editor trimmed the file) or cut short. */
void attribution_add_unterminated(struct attribution *attribution, const struct message *message)
{
    bool may_be_cut = message->type == MESSAGE_DAMAGED || message->type == MESSAGE_PROPERTIES;
    if (!may_be_cut)
        attribution_add(attribution, message);
    if (message->type == MESSAGE_USAGE && attribution->previous == MESSAGE_USAGE) {
        struct record *kernel =
            facts_at(attribution->facts, RECORD_KERNEL, attribution->last_closed);
        bool ends_on_bank = message->tool == TOOL_PTXAS && span_ends(message->text, "]");
        bool ends_on_last_item = message->tool == TOOL_LINKER
                                     ? span_ends(message->text, " lmem")
                                     : span_ends(message->text, " smem") &&
                                           arch_number(kernel->arch) >= FIRST_ARCH_WITHOUT_CMEM;
        /* Before sm_90 the constant banks come last, so a line without them is certainly cut. */
        int arch = arch_number(kernel->arch);
        bool lacks_end = message->tool == TOOL_LINKER ||
                         (arch >= FIRST_ARCH_WITH_PROPERTIES && arch < FIRST_ARCH_WITHOUT_CMEM);
        kernel->ambiguous |= lacks_end && !ends_on_bank && !ends_on_last_item;
        may_be_cut = ends_on_bank ? attribution->prints_several_banks && kernel->cmem.count == 1
                                  : !ends_on_last_item;
    }
    if (may_be_cut)
        facts_note(attribution->facts,
                   "The log ends without a line break. If it was cut there, its last "
                   "kernel may lack numbers. Capture the whole log.");
}

bool attribution_is_torn(const struct attribution *attribution)
{
    return attribution->torn;
}

bool attribution_has_open_entry(const struct attribution *attribution)
{
    return attribution->slots.count > 0;
}

void attribution_end_stream(struct attribution *attribution, uint64_t tag)
{
    for (int i = attribution->slots.count; i-- > 0;)
        if (attribution->slots.open[i].tag == tag)
            slots_abandon(&attribution->slots, &attribution->slots.open[i]);
    if (attribution->module_tag == tag)
        attribution->module_without_arch = NONE;
    attribution->rest_is_due = false;
}

static void remove_incomplete(struct attribution *attribution)
{
    struct facts *facts = attribution->facts;
    size_t kept = attribution->first_kernel;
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

void attribution_finish(struct attribution *attribution)
{
    struct facts *facts = attribution->facts;
    keep_stray_stack(attribution);
    if (attribution->lacks_stack_lines && !attribution->slots.interleaved && !attribution->torn)
        facts_note(facts, "Some kernels lack the line with their stack frame and spills, as after "
                          "`grep ptxas`, so their spills are unknown. Keep the lines with "
                          "\"spill\" too.");
    while (attribution->slots.count)
        slots_abandon(&attribution->slots, &attribution->slots.open[attribution->slots.count - 1]);
    for (size_t i = attribution->slots.unproven_from; i < facts_count(facts, RECORD_KERNEL); i++)
        flag_kernel(attribution, i);
    if (attribution->slots.has_abandoned)
        remove_incomplete(attribution);
    if (!attribution->slots.interleaved && !attribution->torn)
        return;

    sources_doubt(attribution->sources);
    for (size_t i = attribution->first_module; i < facts_count(facts, RECORD_MODULE); i++)
        if (facts_at(facts, RECORD_MODULE, i)->tool == TOOL_PTXAS)
            facts_at(facts, RECORD_MODULE, i)->arch = NULL;
    facts_note(facts,
               "%s, so kernels marked ambiguous may have another's numbers. Use the "
               "launcher (ptxtrack cc), or build with Ninja or make --output-sync and "
               "without nvcc --threads.",
               attribution->torn
                   ? "Some lines are torn or wrapped, as by parallel compilers on one pipe"
                   : "Parallel compilers' lines are interleaved");
}
