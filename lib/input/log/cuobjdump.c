#include "lib/input/log/cuobjdump.h"

#include "lib/input/log/message.h"

static bool read_field(struct span field, struct record *record, int64_t *gmem_bytes)
{
    int32_t *metrics = record->metrics;
    int32_t bank, bytes;
    if (span_take(&field, "GLOBAL:"))
        return span_take_int64(&field, gmem_bytes) && span_empty(field);
    if (span_take(&field, "CONSTANT["))
        return span_take_number(&field, &bank) && span_take(&field, "]:") &&
               span_take_number(&field, &bytes) && span_empty(field) &&
               cmem_set(&record->cmem, bank, bytes);
    int32_t *metric = span_take(&field, "REG:")      ? &metrics[METRIC_REGISTERS]
                      : span_take(&field, "STACK:")  ? &metrics[METRIC_CUMULATIVE_STACK]
                      : span_take(&field, "SHARED:") ? &metrics[METRIC_SMEM]
                      : span_take(&field, "LOCAL:")  ? &metrics[METRIC_LMEM]
                                                     : NULL;
    return !metric || span_is(field, "UNKNOWN") ||
           (span_take_number(&field, metric) && span_empty(field));
}

static bool read_fields(struct span fields, struct record *record, int64_t *gmem_bytes)
{
    record->tool = TOOL_CUOBJDUMP;
    while (!span_empty(fields))
        if (!read_field(span_take_field(&fields, ' '), record, gmem_bytes))
            return false;
    return true;
}

static void read_function(struct cuobjdump_reader *reader, struct span fields, struct facts *facts)
{
    struct record record = record_blank(RECORD_FUNCTION);
    int64_t unused;
    /* The textures come last, so a line without them is cut. */
    if (!read_fields(fields, &record, &unused) || record.metrics[METRIC_REGISTERS] == UNKNOWN ||
        !span_find(fields, " TEXTURE:"))
        return;
    /* Only a kernel has parameters, which bank 0 holds. */
    record.kind = cmem_get(&record.cmem, 0) == UNKNOWN ? RECORD_FUNCTION : RECORD_KERNEL;
    record.symbol = facts_text(facts, reader->function, -1);
    record.arch = reader->arch;
    facts_add(facts, &record);
    g_clear_pointer(&reader->function, g_free);
}

static void read_module(struct cuobjdump_reader *reader, struct span fields, struct facts *facts)
{
    struct record module = record_blank(RECORD_MODULE);
    struct record_detail detail = record_detail_blank();
    if (!read_fields(fields, &module, &detail.gmem_bytes))
        return;
    module.arch = reader->arch;
    module.detail = facts_detail(facts, &detail);
    facts_add(facts, &module);
}

void cuobjdump_finish(struct cuobjdump_reader *reader, struct facts *facts)
{
    if (reader->function && reader->in_listing) {
        g_ptr_array_add(facts->incomplete, (char *)facts_text(facts, reader->function, -1));
        facts_note(facts, "Some functions in cuobjdump's listing have no whole line of numbers, "
                          "so they are left out. Capture all of its output, unwrapped.");
    }
    g_clear_pointer(&reader->function, g_free);
}

bool cuobjdump_read(struct cuobjdump_reader *reader, struct span line, const char *cue,
                    bool unterminated, struct facts *facts)
{
    struct span rest = span_trim((struct span){cue, line.end});
    if (cue > line.at && cue[-1] != ' ' && cue[-1] != '>')
        return false;
    if (span_take(&rest, "arch = ") && message_is_arch(rest)) {
        g_autofree char *arch = span_dup(rest);
        reader->announced_arch = reader->arch = facts_label(facts, arch);
    } else if (span_starts(rest, "ptxasOptions =")) {
        reader->announced_arch = reader->arch = NULL;
    } else if (span_is(rest, "Resource usage:")) {
        reader->arch = g_steal_pointer(&reader->announced_arch);
        reader->in_listing = true;
    } else if (span_take(&rest, "Function ") && span_take_end(&rest, ":") && !span_empty(rest) &&
               (!span_find(rest, " ") || span_ends(rest, ")"))) {
        cuobjdump_finish(reader, facts);
        reader->function = span_dup(rest);
    } else if (span_starts(rest, "REG:") && reader->function) {
        reader->in_listing = true;
        read_function(reader, rest, facts);
    } else if (span_starts(rest, "GLOBAL:") && reader->in_listing && !unterminated) {
        read_module(reader, rest, facts);
    } else {
        return false;
    }
    return true;
}
