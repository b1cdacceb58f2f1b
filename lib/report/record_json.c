#include "lib/report/record_json.h"

#include "lib/kernel/code_summary.h"
#include "lib/kernel/diagnostic.h"
#include "lib/kernel/name.h"
#include "lib/kernel/packed_code.h"
#include "lib/report/source_lines_json.h"

#include <inttypes.h>
#include <stdio.h>

json_t *number_json(int32_t number)
{
    return number == UNKNOWN ? json_null() : json_integer(number);
}

static void put_number(json_t *object, const char *key, int32_t number, enum unknown_style style)
{
    if (number != UNKNOWN || style == UNKNOWN_AS_NULL)
        json_put(object, key, number_json(number));
}

static void put_parts(json_t *object, const char *key, const int32_t parts[2])
{
    if (parts[0] != UNKNOWN)
        json_put(object, key, json_pack("[ii]", parts[0], parts[1]));
}

static json_t *cmem_json(const struct cmem *cmem)
{
    json_t *banks = json_object();
    for (int i = 0; i < cmem->count; i++) {
        char bank[4];
        snprintf(bank, sizeof bank, "%u", cmem->bank[i]);
        json_put_int(banks, bank, cmem->bytes[i]);
    }
    return banks;
}

static json_t *instructions_json(const struct code_summary *summary)
{
    if (summary->counts[COUNT_TOTAL] == UNKNOWN)
        return json_null();
    json_t *counts = json_object();
    for (enum code_count count = 0; count < PLAIN_COUNTS; count++)
        json_put(counts, code_count_id(count), number_json(summary->counts[count]));
    return counts;
}

static void put_code(json_t *object, const struct packed_code *code)
{
    struct code_summary summary;
    char fingerprint[2 * sizeof summary.fingerprint + 1];
    code_unpack(code, &summary);
    snprintf(fingerprint, sizeof fingerprint, "%016" PRIx64, summary.fingerprint);
    json_put_text(object, "fingerprint", code ? fingerprint : NULL);
    json_put(object, "instructions", instructions_json(&summary));
}

void record_json_put_usage(json_t *object, const struct record *record, enum unknown_style style)
{
    for (int metric = 0; metric < METRIC_COUNT; metric++)
        if (metric != METRIC_OCCUPANCY)
            put_number(object, metric_info(metric)->id, metric_read(record, metric), style);
    json_put(object, "cmem", cmem_json(&record->cmem));
    if (record->code || style == UNKNOWN_AS_NULL)
        put_code(object, record->code);
    if (record->detail) {
        put_parts(object, "smem_parts", record->detail->smem_parts);
        put_parts(object, "lmem_parts", record->detail->lmem_parts);
    }
    if (record->ambiguous)
        json_put_bool(object, "ambiguous", true);
    if (record->carried)
        json_put_bool(object, "carried", true);
}

void record_json_put_labels(json_t *object, const struct record *record)
{
    if (record_configuration(record))
        json_put_text(object, "configuration", record_configuration(record));
    if (record_assembled_from(record))
        json_put_text(object, "assembled_from", record_assembled_from(record));
}

static void put_names(json_t *object, const struct record *record)
{
    const struct kernel_name *name = record->name;
    json_put_text(object, "name", name ? name->short_name : "(unnamed)");
    json_put_text(object, "family", name ? name->family : NULL);
    json_put_text(object, "key", name ? name->key : NULL);
    json_put_text(object, "signature", name ? name->signature : NULL);
    json_put_text(object, "symbol", record->symbol);
    record_json_put_labels(object, record);
}

static void put_diagnostic(json_t *object, const struct record *record)
{
    const struct record_detail *detail = record->detail;
    const struct diagnostic_kind *kind = diagnostic_classify(detail->message);
    json_put_text(object, "severity", severity_name(detail->severity));
    json_put_text(object, "message", detail->message);
    json_put_text(object, "kind", kind ? kind->id : NULL);
    json_put_text(object, "explanation", kind ? kind->explanation : NULL);
    json_put_text(object, "symbol", record->symbol);
    json_put_text(object, "name", record->name ? record->name->short_name : NULL);
    json_put_text(object, "key", record->name ? record->name->key : NULL);
    json_put_text(object, "file", detail->file);
    json_put(object, "line", number_json(detail->line));
}

json_t *record_json(const struct record *record, enum unknown_style style)
{
    json_t *object = json_object();
    bool has_usage = record->kind == RECORD_KERNEL || record->kind == RECORD_FUNCTION;
    if (has_usage)
        put_names(object, record);
    if (record->kind == RECORD_DIAGNOSTIC)
        put_diagnostic(object, record);
    json_put_text(object, "arch", record->arch);
    json_put_text(object, "source", record->source);
    if (has_usage) {
        record_json_put_usage(object, record, style);
        json_put_text(object, "tool", record_tool_name(record->tool));
    }
    if (record->kind == RECORD_MODULE) {
        bool known = record->detail && record->detail->gmem_bytes >= 0;
        json_put(object, "gmem", known ? json_integer(record->detail->gmem_bytes) : NULL);
        json_put(object, "cmem", cmem_json(&record->cmem));
    }
    if (record->lines)
        json_put(object, "lines", source_lines_json(record->lines));
    if (record->shard)
        json_put_text(object, "shard", record->shard);
    return object;
}

json_t *record_json_brief(const struct record *kernel)
{
    json_t *object = json_object();
    json_put_text(object, "name", kernel->name ? kernel->name->short_name : "(unnamed)");
    record_json_put_labels(object, kernel);
    json_put_text(object, "arch", kernel->arch);
    json_put_text(object, "source", kernel->source);
    for (const enum metric *metric = metric_headlines(); *metric != METRIC_COUNT; metric++)
        if (*metric != METRIC_OCCUPANCY)
            put_number(object, metric_info(*metric)->id, metric_read(kernel, *metric),
                       UNKNOWN_OMITTED);
    if (kernel->ambiguous)
        json_put_bool(object, "ambiguous", true);
    return object;
}

json_t *records_json(const struct facts *facts, enum record_kind kind, enum unknown_style style)
{
    json_t *array = json_array();
    for (size_t i = 0; i < facts_count(facts, kind); i++)
        json_array_append_new(array, record_json(facts_at(facts, kind, i), style));
    return array;
}
