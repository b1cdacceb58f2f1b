#include "lib/store/row_columns.h"

#include <stdlib.h>
#include <string.h>

enum {
    FLAG_AMBIGUOUS = 1,
    FLAG_CARRIED = 2,
    FLAG_TOOL_SHIFT = 2,
    FLAG_TOOL_MASK = 3,
    /* `object_read` is stored as its difference from having a code size. The two were equal in
     * format 1, whose rows and fingerprints thus stay right. */
    FLAG_OBJECT_READ_DIFFERS = 16,
    FLAG_FROM_LINKED_CODE = 32,
};

static bool has_code_size(const struct record *record)
{
    return record->metrics[METRIC_CODE_SIZE] != UNKNOWN;
}

int32_t row_pack_flags(const struct record *record)
{
    return record->ambiguous * FLAG_AMBIGUOUS | record->carried * FLAG_CARRIED |
           record->tool << FLAG_TOOL_SHIFT | record->from_linked_code * FLAG_FROM_LINKED_CODE |
           (record->object_read != has_code_size(record)) * FLAG_OBJECT_READ_DIFFERS;
}

void row_unpack_flags(int64_t flags, struct record *record)
{
    record->ambiguous = flags & FLAG_AMBIGUOUS;
    record->carried = flags & FLAG_CARRIED;
    record->from_linked_code = flags & FLAG_FROM_LINKED_CODE;
    record->tool = flags >> FLAG_TOOL_SHIFT & FLAG_TOOL_MASK;
    record->object_read = has_code_size(record) != !!(flags & FLAG_OBJECT_READ_DIFFERS);
}

char *row_encode_other_banks(const struct cmem *cmem)
{
    GString *text = NULL;
    for (int i = 0; i < cmem->count; i++) {
        if (cmem->bank[i] == 0)
            continue;
        text = text ? g_string_append_c(text, ',') : g_string_new("{");
        g_string_append_printf(text, "\"%u\":%d", cmem->bank[i], cmem->bytes[i]);
    }
    return text ? g_string_free(g_string_append_c(text, '}'), false) : NULL;
}

/* Most sm_80 kernels have such banks, and a JSON parser would double the time to load them. */
void row_decode_other_banks(const char *text, struct cmem *cmem)
{
    while (text && (text = strchr(text, '"'))) {
        char *end;
        unsigned long bank = strtoul(text + 1, &end, 10);
        if (end[0] != '"' || end[1] != ':')
            return;
        cmem_set(cmem, bank, (int32_t)strtol(end + 2, &end, 10));
        text = end;
    }
}

char *row_encode_detail(const struct record_detail *detail)
{
    if (!detail)
        return NULL;
    g_autoptr(json_t) object = json_object();
    if (detail->configuration)
        json_put_text(object, "configuration", detail->configuration);
    if (detail->assembled_from)
        json_put_text(object, "assembled_from", detail->assembled_from);
    if (detail->smem_parts[0] != UNKNOWN)
        json_put(object, "smem", json_pack("[ii]", detail->smem_parts[0], detail->smem_parts[1]));
    if (detail->lmem_parts[0] != UNKNOWN)
        json_put(object, "lmem", json_pack("[ii]", detail->lmem_parts[0], detail->lmem_parts[1]));
    if (detail->gmem_bytes >= 0)
        json_put_int(object, "gmem", detail->gmem_bytes);
    if (detail->message) {
        json_put_int(object, "severity", detail->severity);
        json_put_text(object, "message", detail->message);
    }
    if (detail->file)
        json_put_text(object, "file", detail->file);
    if (detail->line != UNKNOWN)
        json_put_int(object, "line", detail->line);
    return json_dumps(object, JSON_COMPACT);
}

const struct record_detail *row_decode_detail(const char *text, struct facts *facts)
{
    g_autoptr(json_t) object = text ? json_loads(text, 0, NULL) : NULL;
    if (!object)
        return NULL;
    struct record_detail detail = record_detail_blank();
    json_unpack(object, "{s?[ii] s?[ii]}", "smem", &detail.smem_parts[0], &detail.smem_parts[1],
                "lmem", &detail.lmem_parts[0], &detail.lmem_parts[1]);
    detail.gmem_bytes = json_get_int(object, "gmem", -1);
    detail.severity = CLAMP(json_get_int(object, "severity", 0), SEVERITY_INFO, SEVERITY_ERROR);
    detail.message = json_get_text(object, "message");
    detail.file = json_get_text(object, "file");
    detail.configuration = json_get_text(object, "configuration");
    detail.assembled_from = json_get_text(object, "assembled_from");
    detail.line = (int32_t)json_get_int(object, "line", UNKNOWN);
    return facts_detail(facts, &detail);
}

static void *list_columns(G_GNUC_UNUSED void *unused)
{
    struct metric_columns *both = g_new0(struct metric_columns, 2);
    for (int of_record = 0; of_record < 2; of_record++) {
        struct metric_columns *columns = &both[of_record];
        GString *names = g_string_new(NULL), *marks = g_string_new(NULL);
        for (enum metric metric = 0; metric < METRIC_STORED_COUNT; metric++)
            if (metric_info(metric)->changes_often == of_record) {
                columns->metrics[columns->count++] = metric;
                g_string_append_printf(names, ", %s", metric_info(metric)->id);
                g_string_append(marks, ", ?");
            }
        columns->names = g_string_free(names, false);
        columns->marks = g_string_free(marks, false);
    }
    return both;
}

const struct metric_columns *row_metric_columns(bool of_record)
{
    static GOnce once = G_ONCE_INIT;
    const struct metric_columns *both = g_once(&once, list_columns, NULL);
    return &both[of_record];
}
