#include "lib/input/log/message.h"

#define STACK_LABEL " bytes stack frame"
#define SPILL_WARNING "Registers are spilled to local memory"
#define MAX_ARCH_BYTES 24
/* In "a+b bytes smem" from CUDA 3.0 on, b is this much for the system and a does not include it. */
#define ADDITIVE_SYSTEM_SMEM_BYTES 16

bool message_is_arch(struct span text)
{
    if (span_length(text) > MAX_ARCH_BYTES)
        return false;
    while (!span_empty(text) && g_ascii_islower(*text.at))
        text.at++;
    int32_t number;
    if (!span_take(&text, "_") || !span_take_number(&text, &number))
        return false;
    return span_empty(text) || (span_length(text) == 1 && g_ascii_islower(*text.at));
}

static bool take_severity(struct span *rest, enum severity *severity)
{
    if (span_take(rest, "info"))
        *severity = SEVERITY_INFO;
    else if (span_take(rest, "warning"))
        *severity = SEVERITY_WARNING;
    else if (span_take(rest, "error") || span_take(rest, "fatal"))
        *severity = SEVERITY_ERROR;
    else
        return false;
    span_skip_blanks(rest);
    return span_take(rest, ":");
}

/* "FILE, line N; " */
static bool take_place(struct span *rest, struct message *message)
{
    const size_t longest_path = 1024;
    struct span near = {rest->at, rest->at + MIN(span_length(*rest), longest_path)};
    const char *comma = span_find(near, ", line ");
    if (!comma)
        return false;
    message->file = (struct span){rest->at, comma};
    rest->at = comma + strlen(", line ");
    return span_take_number(rest, &message->line) && span_take(rest, "; ");
}

SPAN_INLINE bool take_head(struct span *rest, struct message *message)
{
    message->tool = TOOL_PTXAS;
    message->severity = SEVERITY_INFO;
    message->file = (struct span){rest->at, rest->at};
    message->line = UNKNOWN;
    message->bare = false;
    if (span_take(rest, "ptxas info    :"))
        return true;
    if (!span_take(rest, "ptxas")) {
        message->tool = TOOL_LINKER;
        message->bare = !span_take(rest, "nvlink");
    }
    if (message->bare)
        return take_severity(rest, &message->severity);
    if (!span_take(rest, ".exe ") && !span_take(rest, " "))
        return false;
    span_skip_blanks(rest);
    span_take(rest, ": ");
    struct span placed = *rest;
    if (take_severity(rest, &message->severity))
        return true;
    *rest = placed;
    return take_place(rest, message) && take_severity(rest, &message->severity);
}

/* Where the number before `label` starts, or NULL. */
static const char *number_before(const char *start, const char *label)
{
    const char *at = label;
    while (at > start && at[-1] >= '0' && at[-1] <= '9')
        at--;
    return at < label ? at : NULL;
}

const char *message_find_start(struct span text)
{
    struct message ignored;
    for (struct span rest = text; !span_empty(rest); rest.at++) {
        struct span head = rest;
        if ((span_starts(rest, "ptxas ") || span_starts(rest, "nvlink ")) &&
            take_head(&head, &ignored))
            return rest.at;
        if (span_starts(rest, STACK_LABEL) && number_before(text.at, rest.at))
            return number_before(text.at, rest.at);
    }
    return NULL;
}

static void clear_numbers(struct message_numbers *numbers)
{
    numbers->cmem = (struct cmem){0};
    numbers->smem_parts[0] = numbers->smem_parts[1] = UNKNOWN;
    numbers->lmem_parts[0] = numbers->lmem_parts[1] = UNKNOWN;
    numbers->gmem_bytes = -1;
    numbers->has_unknown_item = false;
    for (int metric = 0; metric < METRIC_STORED_COUNT; metric++)
        numbers->metrics[metric] = UNKNOWN;
}

#define NO_METRIC METRIC_STORED_COUNT
#define LABEL(text, metric)                                                                        \
    {                                                                                              \
        text, sizeof(text) - 1, metric                                                             \
    }

static const struct label {
    const char *text;
    size_t length;
    enum metric metric;
} labels[] = {
    LABEL("registers", METRIC_REGISTERS),
    LABEL("barriers", METRIC_BARRIERS),
    LABEL("bytes smem", METRIC_SMEM),
    LABEL("bytes stack frame", METRIC_STACK_FRAME),
    LABEL("bytes spill stores", METRIC_SPILL_STORES),
    LABEL("bytes spill loads", METRIC_SPILL_LOADS),
    LABEL("bytes cumulative stack size", METRIC_CUMULATIVE_STACK),
    LABEL("bytes lmem", METRIC_LMEM),
    LABEL("stack", METRIC_CUMULATIVE_STACK),
    LABEL("textures", NO_METRIC),
    LABEL("surfaces", NO_METRIC),
    LABEL("samplers", NO_METRIC),
};

/* Whether an item that is not known could be a new one, rather than the remains of an old one. */
static bool is_plausible_item(struct span item)
{
    span_take(&item, "used ");
    int64_t number;
    if (span_take_int64(&item, &number) && !span_take(&item, " "))
        return span_take(&item, ".") || span_take(&item, "%");
    if (span_begins(item, "used") || span_begins(item, "bytes cmem[") ||
        span_starts(item, "bytes cmem[") || span_find(item, "  ") || span_find(item, "ptxas"))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(labels); i++) {
        const struct label *label = &labels[i];
        /* A known label may go on with more words, as in "N bytes smem reserved". */
        struct span more = item;
        if (span_begins(item, label->text) ||
            (span_take(&more, label->text) &&
             !(span_take(&more, " ") && !span_empty(more) && g_ascii_isalpha(*more.at))))
            return false;
    }
    return true;
}

static bool set_metric(struct message_numbers *numbers, enum metric metric, int32_t first,
                       int32_t second)
{
    if (metric == NO_METRIC)
        return true;
    bool is_spill = metric == METRIC_SPILL_STORES || metric == METRIC_SPILL_LOADS;
    if (numbers->metrics[metric] != UNKNOWN || (first < 0 && !is_spill))
        return false;
    numbers->metrics[metric] = first;
    if (second == UNKNOWN)
        return true;
    int32_t *parts = metric == METRIC_SMEM ? numbers->smem_parts : numbers->lmem_parts;
    parts[0] = first;
    parts[1] = second;
    if (metric == METRIC_SMEM && second == ADDITIVE_SYSTEM_SMEM_BYTES &&
        first <= INT32_MAX - second)
        numbers->metrics[metric] += second;
    return metric == METRIC_SMEM || metric == METRIC_LMEM;
}

static inline bool at_item_end(struct span rest, size_t offset)
{
    return span_length(rest) == offset || (span_length(rest) > offset && rest.at[offset] == ',');
}

/* Consumes an item up to its comma. False if it is damaged. */
static bool take_item(struct span *items, struct message_numbers *numbers)
{
    struct span rest = *items;
    if (!span_take(&rest, "Used "))
        span_take(&rest, "used ");
    span_skip_blanks(&rest);
    int32_t first, second = UNKNOWN, bank;
    if (span_take_signed(&rest, &first) &&
        (!span_take(&rest, "+") || span_take_number(&rest, &second)) && span_take(&rest, " ")) {
        span_skip_blanks(&rest);
        if (span_take(&rest, "bytes cmem[")) {
            bool whole = span_take_number(&rest, &bank) && span_take(&rest, "]");
            *items = rest;
            return whole && first >= 0 && cmem_get(&numbers->cmem, bank) == UNKNOWN &&
                   cmem_set(&numbers->cmem, bank, first);
        }
        for (const struct label *label = labels; label < labels + G_N_ELEMENTS(labels); label++)
            if (at_item_end(rest, label->length) &&
                memcmp(rest.at, label->text, label->length) == 0) {
                items->at = rest.at + label->length;
                return set_metric(numbers, label->metric, first, second);
            }
    }
    const char *comma = span_find(*items, ",");
    struct span item = {items->at, comma ? comma : items->end};
    items->at = item.end;
    numbers->has_unknown_item = true;
    return is_plausible_item(item);
}

/* Consumes BEFORE, a number and LABEL, if that is a whole item. */
SPAN_INLINE bool take_exactly(struct span *items, const char *before, const char *label,
                              int32_t *number)
{
    struct span rest = *items;
    int32_t value;
    if (!span_take(&rest, before) || !span_take_number(&rest, &value) || !span_take(&rest, label) ||
        !at_item_end(rest, 0))
        return false;
    items->at = rest.at;
    *number = value;
    return true;
}

static bool read_items(struct span items, struct message_numbers *numbers)
{
    do {
        span_skip_blanks(&items);
        if (!take_item(&items, numbers))
            return false;
    } while (span_take(&items, ","));
    return span_empty(items);
}

static bool read_later_items(struct span rest, struct message_numbers *numbers)
{
    return span_empty(rest) || (span_take(&rest, ",") && read_items(rest, numbers));
}

/* Nearly all of a log's items come in one spelling and order, which is much quicker to check than
 * each item against every label. */
static bool read_usage_items(struct span items, struct message_numbers *numbers)
{
    int32_t *metrics = numbers->metrics, parameter_bytes;
    if (!take_exactly(&items, "", " registers", &metrics[METRIC_REGISTERS]))
        return read_items(items, numbers);
    take_exactly(&items, ", used ", " barriers", &metrics[METRIC_BARRIERS]);
    take_exactly(&items, ", ", " bytes cumulative stack size", &metrics[METRIC_CUMULATIVE_STACK]);
    take_exactly(&items, ", ", " bytes smem", &metrics[METRIC_SMEM]);
    if (take_exactly(&items, ", ", " bytes cmem[0]", &parameter_bytes))
        cmem_set(&numbers->cmem, 0, parameter_bytes);
    return read_later_items(items, numbers);
}

static bool read_stack_items(struct span items, struct message_numbers *numbers)
{
    if (!take_exactly(&items, "", STACK_LABEL, &numbers->metrics[METRIC_STACK_FRAME]))
        return false;
    take_exactly(&items, ", ", " bytes spill stores", &numbers->metrics[METRIC_SPILL_STORES]);
    take_exactly(&items, ", ", " bytes spill loads", &numbers->metrics[METRIC_SPILL_LOADS]);
    return read_later_items(items, numbers);
}

/* A demangled name holds blanks; a mangled one with a blank or a quote has been spliced. */
SPAN_INLINE bool is_name(struct span name)
{
    if (span_empty(name) || span_find(name, "'"))
        return !span_empty(name) && span_find(name, "'lambda");
    if (!span_find(name, " "))
        return true;
    return !span_starts(name, "_Z") && (span_find(name, "(") || span_find(name, "<")) &&
           !message_find_start(name);
}

/* "'NAME'[ for 'ARCH']" */
static bool read_entry(struct span rest, struct message *message)
{
    if (!span_take(&rest, "'") || !span_take_end(&rest, "'"))
        return false;
    const char *quote = memrchr(rest.at, '\'', span_length(rest));
    struct span name = {rest.at, quote};
    if (quote && span_take_end(&name, "' for ")) {
        message->arch = (struct span){quote + 1, rest.end};
        rest = name;
        if (!message_is_arch(message->arch))
            return false;
    }
    message->name = rest;
    return is_name(rest);
}

static bool read_properties(struct span rest, struct message *message)
{
    if (message->tool == TOOL_LINKER && !(span_take(&rest, "'") && span_take_end(&rest, "':")))
        return false;
    message->name = rest;
    return is_name(rest);
}

static bool read_usage(struct span rest, struct message *message)
{
    const int32_t *metrics = message->numbers.metrics;
    clear_numbers(&message->numbers);
    return read_usage_items(rest, &message->numbers) && metrics[METRIC_REGISTERS] != UNKNOWN &&
           metrics[METRIC_SPILL_STORES] == UNKNOWN && metrics[METRIC_SPILL_LOADS] == UNKNOWN;
}

static bool read_module(struct span rest, struct message *message)
{
    clear_numbers(&message->numbers);
    return span_take_int64(&rest, &message->numbers.gmem_bytes) &&
           span_take(&rest, " bytes gmem") && read_later_items(rest, &message->numbers);
}

static bool read_time(struct span rest)
{
    while (span_at_digit(rest) || span_starts(rest, ".") || span_starts(rest, ","))
        rest.at++;
    return span_is(rest, " ms");
}

static enum message_type classify_other(struct span text)
{
    struct span after_number = text;
    int64_t number;
    span_take_int64(&after_number, &number);
    bool is_cut = span_begins(text, "Compiling entry function ") ||
                  span_begins(text, "Function properties for ") || span_begins(text, "Used ") ||
                  span_begins(text, "Compile time = ") || span_begins(after_number, " bytes gmem");
    bool is_diagnostic = span_starts(text, "(C") || span_starts(text, "Overriding ");
    if (is_cut || message_find_start(text))
        return MESSAGE_DAMAGED;
    return is_diagnostic ? MESSAGE_DIAGNOSTIC : MESSAGE_UNKNOWN;
}

static enum message_type read_information(struct message *message)
{
    struct span rest = message->text;
    if (span_take(&rest, "Compiling entry function "))
        return read_entry(rest, message) ? MESSAGE_ENTRY : MESSAGE_DAMAGED;
    if (span_take(&rest, "Function properties for "))
        return read_properties(rest, message) ? MESSAGE_PROPERTIES : MESSAGE_DAMAGED;
    if (span_take(&rest, "Compile time = ") && read_time(rest))
        return MESSAGE_TIME;
    rest = message->text;
    if ((span_take(&rest, "Used ") || span_take(&rest, "used ")) && span_at_digit(span_trim(rest)))
        return read_usage(rest, message) ? MESSAGE_USAGE : MESSAGE_DAMAGED;
    if (span_at_digit(message->text) && span_find(message->text, " bytes gmem"))
        return read_module(message->text, message) ? MESSAGE_MODULE : MESSAGE_DAMAGED;
    return classify_other(message->text);
}

/* The kernel or function that a diagnostic is about; other quoted text is an instruction. */
static struct span find_subject(struct span text)
{
    struct span rest = text;
    if (span_take_past(&rest, "unction '") || span_take_past(&rest, "ernel '") ||
        span_take_past(&rest, "ntry '") ||
        (span_starts(text, "Overriding ") && span_take_past(&rest, " for '")))
        return span_find(rest, "'") ? span_take_field(&rest, '\'') : span_of("");
    if (span_take_past(&rest, " for entry "))
        return span_take_field(&rest, ' ');
    return span_of("");
}

/* MSBuild appends the project, and the linker its target. */
SPAN_INLINE void take_suffixes(struct message *message)
{
    struct span *text = &message->text;
    const char *open;
    if (span_ends(*text, "proj]") && (open = memrchr(text->at, '[', span_length(*text))))
        *text = span_trim((struct span){text->at, open});
    if (message->tool == TOOL_LINKER && span_ends(*text, ")") &&
        (open = span_find(*text, "(target: "))) {
        struct span arch = {open + strlen("(target: "), text->end - 1};
        if (message_is_arch(arch)) {
            message->arch = arch;
            *text = span_trim((struct span){text->at, open});
        }
    }
}

/* A command, a line of source code or a PowerShell error record that only mentions a message. */
SPAN_INLINE bool is_quotation(struct span prefix)
{
    return !span_empty(prefix) &&
           (span_ends(prefix, "\"") || span_ends(prefix, "'") || span_ends(prefix, "(") ||
            (span_ends(prefix, "// ") && span_find(prefix, ";")));
}

bool message_follows_torn_text(const struct message *message)
{
    struct span prefix = message->prefix;
    if (span_empty(prefix))
        return false;
    const char *torn = memrchr(prefix.at, 'p', span_length(prefix));
    return g_ascii_islower(prefix.end[-1]) ||
           (torn && span_begins((struct span){torn, prefix.end}, "ptxas info    :"));
}

/* Reads what follows the head. */
SPAN_INLINE bool read_body(struct span rest, struct message *message)
{
    if (is_quotation(message->prefix))
        return false;
    message->text = span_trim(rest);
    message->name = message->arch = span_of("");
    take_suffixes(message);
    if (message->severity == SEVERITY_INFO)
        message->type = read_information(message);
    else
        message->type = MESSAGE_DIAGNOSTIC;
    if (message->type == MESSAGE_DIAGNOSTIC)
        message->name = find_subject(message->text);
    else if (message_follows_torn_text(message))
        message->type = MESSAGE_DAMAGED;
    return true;
}

bool message_read(struct span line, const char *head, struct message *message)
{
    struct span rest = {head, line.end};
    message->prefix = (struct span){line.at, head};
    return take_head(&rest, message) && read_body(rest, message);
}

bool message_read_headless(struct span line, const char *cue, struct message *message)
{
    const char *start = *cue == ' ' ? number_before(line.at, cue) : cue;
    /* A line that has a head and was not read by it only quotes a message. */
    if (!start || span_find((struct span){line.at, start}, "ptxas "))
        return false;
    struct span rest = {start, line.end};
    bool of_linker = span_starts(rest, "used ") || span_starts(rest, "Function properties for '");
    *message = (struct message){
        .tool = of_linker ? TOOL_LINKER : TOOL_PTXAS,
        .prefix = {line.at, start},
        .severity = span_starts(rest, SPILL_WARNING) ? SEVERITY_WARNING : SEVERITY_INFO,
        .file = {start, start},
        .line = UNKNOWN,
    };
    return read_body(rest, message) && message->type != MESSAGE_DAMAGED &&
           message->type != MESSAGE_UNKNOWN;
}

bool message_is_cut_head(struct span text)
{
    text = span_trim(text);
    if (!span_take(&text, "ptxas ") && !span_take(&text, "nvlink "))
        return false;
    return span_is(text, "info") || span_is(text, "warning") || span_is(text, "error") ||
           span_is(text, "fatal");
}

bool message_is_cut_diagnostic(const struct message *message)
{
    struct span text = message->text;
    if (span_empty(text) || (span_find(text, "unction '") && span_empty(message->name)))
        return true;
    if (span_ends(text, "'") || span_ends(text, "."))
        return false;
    return span_starts(text, "(C7") || span_starts(text, "Potential Performance") ||
           (span_starts(text, "Registers are") && !span_ends(text, " loads") &&
            !span_is(text, SPILL_WARNING));
}

bool message_read_stack(struct span line, const char *label, struct message *message)
{
    const char *start = number_before(line.at, label);
    if (!start)
        return false;
    message->tool = TOOL_PTXAS;
    message->bare = false;
    message->prefix = (struct span){line.at, start};
    message->text = span_trim((struct span){start, line.end});
    message->name = message->arch = span_of("");
    take_suffixes(message);
    clear_numbers(&message->numbers);
    const int32_t *metrics = message->numbers.metrics;
    bool whole = read_stack_items(message->text, &message->numbers) &&
                 metrics[METRIC_SPILL_STORES] != UNKNOWN &&
                 metrics[METRIC_SPILL_LOADS] != UNKNOWN && metrics[METRIC_REGISTERS] == UNKNOWN;
    struct span prefix = span_trim(message->prefix);
    bool follows_torn_text = !span_empty(prefix) && g_ascii_isalpha(start[-1]);
    message->type = whole && !follows_torn_text ? MESSAGE_STACK : MESSAGE_DAMAGED;
    return !is_quotation(prefix);
}

bool message_read_alone(struct span text, struct message *message)
{
    if (!span_at_digit(text))
        return message_read(text, text.at, message);
    const char *label = span_find(text, STACK_LABEL);
    return label && number_before(text.at, label) == text.at &&
           message_read_stack(text, label, message);
}
