#include "lib/kernel/record.h"

#include "lib/base/hash.h"

#include <stdlib.h>
#include <string.h>

#define RESERVED_SMEM_BYTES 1024
#define FIRST_ARCH_COUNTING_RESERVED_SMEM 90

struct record record_blank(enum record_kind kind)
{
    struct record record = {.kind = kind};
    for (int metric = 0; metric < METRIC_STORED_COUNT; metric++)
        record.metrics[metric] = UNKNOWN;
    return record;
}

struct record_detail record_detail_blank(void)
{
    return (struct record_detail){.smem_parts = {UNKNOWN, UNKNOWN},
                                  .lmem_parts = {UNKNOWN, UNKNOWN},
                                  .gmem_bytes = -1,
                                  .line = UNKNOWN};
}

const char *record_configuration(const struct record *record)
{
    return record->detail ? record->detail->configuration : NULL;
}

const char *record_assembled_from(const struct record *record)
{
    return record->detail ? record->detail->assembled_from : NULL;
}

const char *record_kind_name(enum record_kind kind)
{
    static const char *const names[] = {"kernel", "function", "module", "diagnostic"};
    return names[kind];
}

const char *record_tool_name(enum record_tool tool)
{
    static const char *const names[] = {"ptxas", "linker", "cuobjdump", "binary"};
    return names[tool];
}

const char *severity_name(enum severity severity)
{
    static const char *const names[] = {"info", "warning", "error"};
    return names[severity];
}

bool cmem_set(struct cmem *cmem, unsigned bank, int32_t bytes)
{
    int at = 0;
    while (at < cmem->count && cmem->bank[at] < bank)
        at++;
    if (at == cmem->count || cmem->bank[at] != bank) {
        if (cmem->count == CMEM_BANKS_PER_RECORD || bank > UINT8_MAX)
            return false;
        for (int i = cmem->count++; i > at; i--) {
            cmem->bank[i] = cmem->bank[i - 1];
            cmem->bytes[i] = cmem->bytes[i - 1];
        }
    }
    cmem->bank[at] = bank;
    cmem->bytes[at] = bytes;
    return true;
}

int32_t cmem_get(const struct cmem *cmem, unsigned bank)
{
    for (int i = 0; i < cmem->count; i++)
        if (cmem->bank[i] == bank)
            return cmem->bytes[i];
    return UNKNOWN;
}

static int32_t add_known(int32_t left, int32_t right)
{
    if (left == UNKNOWN || right == UNKNOWN)
        return left == UNKNOWN ? right : left;
    return (int32_t)CLAMP((int64_t)left + right, -INT32_MAX, INT32_MAX);
}

int32_t cmem_total(const struct cmem *cmem)
{
    int32_t total = UNKNOWN;
    for (int i = 0; i < cmem->count; i++)
        total = add_known(total, cmem->bytes[i]);
    return total;
}

int arch_number(const char *arch)
{
    if (!arch || strncmp(arch, "sm_", 3) != 0)
        return 0;
    long number = strtol(arch + 3, NULL, 10);
    return number > 0 && number < 10000 ? (int)number : 0;
}

int32_t record_spill_bytes(const struct record *record, enum metric metric)
{
    int32_t bytes = record->metrics[metric];
    return bytes == UNKNOWN ? UNKNOWN : MAX(bytes, 0);
}

int32_t record_spills(const struct record *record)
{
    return add_known(record_spill_bytes(record, METRIC_SPILL_STORES),
                     record_spill_bytes(record, METRIC_SPILL_LOADS));
}

int32_t record_local_memory(const struct record *record)
{
    /* The linker prints 0 for a call chain it cannot size; the frame is still a lower bound. */
    int32_t stack =
        MAX(record->metrics[METRIC_CUMULATIVE_STACK], record->metrics[METRIC_STACK_FRAME]);
    return add_known(record->metrics[METRIC_LMEM], stack);
}

int32_t record_static_smem(const struct record *record)
{
    int32_t printed = record->metrics[METRIC_SMEM];
    if (printed == UNKNOWN)
        return record->metrics[METRIC_REGISTERS] == UNKNOWN ? UNKNOWN : 0;
    bool counts_reserved = (record->tool == TOOL_LINKER || record->tool == TOOL_CUOBJDUMP) &&
                           printed >= RESERVED_SMEM_BYTES &&
                           arch_number(record->arch) >= FIRST_ARCH_COUNTING_RESERVED_SMEM;
    return counts_reserved ? printed - RESERVED_SMEM_BYTES : printed;
}

#define RETURN_IF_DIFFERENT(left, right)                                                           \
    do {                                                                                           \
        int64_t first = (left), second = (right);                                                  \
        if (first != second)                                                                       \
            return first < second ? -1 : 1;                                                        \
    } while (0)

static int compare_details(const struct record_detail *left, const struct record_detail *right)
{
    if (!left || !right)
        return !!left - !!right;
    for (int part = 0; part < 2; part++) {
        RETURN_IF_DIFFERENT(left->smem_parts[part], right->smem_parts[part]);
        RETURN_IF_DIFFERENT(left->lmem_parts[part], right->lmem_parts[part]);
    }
    RETURN_IF_DIFFERENT(left->gmem_bytes, right->gmem_bytes);
    RETURN_IF_DIFFERENT(left->severity, right->severity);
    RETURN_IF_DIFFERENT(g_strcmp0(left->message, right->message), 0);
    RETURN_IF_DIFFERENT(g_strcmp0(left->file, right->file), 0);
    RETURN_IF_DIFFERENT(left->line, right->line);
    RETURN_IF_DIFFERENT(g_strcmp0(left->configuration, right->configuration), 0);
    RETURN_IF_DIFFERENT(g_strcmp0(left->assembled_from, right->assembled_from), 0);
    return 0;
}

int code_compare(const struct packed_code *left, const struct packed_code *right)
{
    if (!left || !right)
        return !!left - !!right;
    int order = memcmp(left->bytes, right->bytes, MIN(left->length, right->length));
    return order ? order : left->length - right->length;
}

int record_compare(const struct record *left, const struct record *right)
{
    RETURN_IF_DIFFERENT(left->kind, right->kind);
    RETURN_IF_DIFFERENT(g_strcmp0(left->symbol, right->symbol), 0);
    RETURN_IF_DIFFERENT(g_strcmp0(left->arch, right->arch), 0);
    RETURN_IF_DIFFERENT(g_strcmp0(left->source, right->source), 0);
    for (int metric = 0; metric < METRIC_STORED_COUNT; metric++)
        RETURN_IF_DIFFERENT(left->metrics[metric], right->metrics[metric]);
    RETURN_IF_DIFFERENT(left->cmem.count, right->cmem.count);
    for (int i = 0; i < left->cmem.count; i++) {
        RETURN_IF_DIFFERENT(left->cmem.bank[i], right->cmem.bank[i]);
        RETURN_IF_DIFFERENT(left->cmem.bytes[i], right->cmem.bytes[i]);
    }
    RETURN_IF_DIFFERENT(left->tool, right->tool);
    RETURN_IF_DIFFERENT(left->object_read, right->object_read);
    RETURN_IF_DIFFERENT(left->ambiguous, right->ambiguous);
    RETURN_IF_DIFFERENT(code_compare(left->code, right->code), 0);
    return compare_details(left->detail, right->detail);
}

uint64_t record_hash(const struct record *record)
{
    uint64_t hash = hash_bytes(record->metrics, sizeof record->metrics, record->kind);
    hash = hash_bytes(record->cmem.bytes, record->cmem.count * sizeof(int32_t), hash);
    hash = hash_text(record->symbol, hash_text(record->arch, hash_text(record->source, hash)));
    if (record->code)
        hash = hash_bytes(record->code->bytes, record->code->length, hash);
    if (!record->detail)
        return hash;
    const struct record_detail *detail = record->detail;
    int64_t numbers[] = {detail->gmem_bytes, detail->line};
    hash = hash_text(detail->configuration, hash_bytes(numbers, sizeof numbers, hash));
    return hash_text(detail->message, hash_text(detail->file, hash));
}

static guint hash_record(const void *record)
{
    return (guint)record_hash(record);
}

static gboolean records_equal(const void *left, const void *right)
{
    return record_compare(left, right) == 0;
}

GHashTable *record_table_new(void)
{
    return g_hash_table_new(hash_record, records_equal);
}
