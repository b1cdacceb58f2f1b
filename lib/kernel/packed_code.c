#include "lib/kernel/packed_code.h"

#include "lib/kernel/code_summary.h"

#include <string.h>

#define FINGERPRINT_BYTES sizeof(uint64_t)
#define NUMBER_BYTES_MAX 5
#define FLAG_BITS 2
#define COUNTS_PER_MASK 7

G_STATIC_ASSERT(FINGERPRINT_BYTES + NUMBER_BYTES_MAX * (3 + CODE_COUNTS) +
                    CODE_COUNTS / COUNTS_PER_MASK + 1 <=
                UINT8_MAX);

static uint8_t *put_number(uint8_t *out, uint32_t number)
{
    for (; number >= 0x80; number >>= 7)
        *out++ = (uint8_t)number | 0x80;
    *out++ = (uint8_t)number;
    return out;
}

static uint8_t *put_counts(uint8_t *out, const int32_t *counts)
{
    int known = CODE_COUNTS;
    while (known && counts[known - 1] == UNKNOWN)
        known--;
    out = put_number(out, known);
    for (int first = 0; first < known; first += COUNTS_PER_MASK) {
        uint8_t *mask = out++;
        *mask = 0;
        for (int i = 0; i < MIN(COUNTS_PER_MASK, known - first); i++)
            if (counts[first + i]) {
                *mask |= 1 << i;
                out = put_number(out, (uint32_t)counts[first + i]);
            }
    }
    return out;
}

static const struct packed_code *keep(struct facts *facts, const uint8_t *length_and_bytes)
{
    return (const struct packed_code *)facts_text(facts, (const char *)length_and_bytes,
                                                  1 + length_and_bytes[0]);
}

const struct packed_code *code_pack(struct facts *facts, const struct code_summary *summary)
{
    uint8_t packed[1 + UINT8_MAX];
    uint64_t fingerprint = GUINT64_TO_BE(summary->fingerprint);
    uint8_t *out = mempcpy(packed + 1, &fingerprint, sizeof fingerprint);
    uint32_t flags = 0;
    for (int flag = 0; flag < COMPILE_FLAGS; flag++)
        flags |= (uint32_t)summary->flags[flag] << FLAG_BITS * flag;
    out = put_number(out, flags);
    out = put_number(out, summary->max_registers < 0 ? 0 : (uint32_t)summary->max_registers + 1);
    packed[0] = put_counts(out, summary->counts) - (packed + 1);
    return keep(facts, packed);
}

struct cursor {
    const uint8_t *at, *end;
    bool is_damaged;
};

static uint32_t take_number(struct cursor *cursor)
{
    uint32_t number = 0;
    for (int i = 0; i < NUMBER_BYTES_MAX && cursor->at < cursor->end; i++) {
        number |= (uint32_t)(*cursor->at & 0x7f) << 7 * i;
        if (*cursor->at++ < 0x80)
            return number;
    }
    cursor->is_damaged = true;
    return 0;
}

static void take_counts(struct cursor *cursor, int32_t *counts)
{
    uint32_t known = take_number(cursor), mask = 0;
    cursor->is_damaged |= known > CODE_COUNTS;
    for (uint32_t i = 0; i < known && !cursor->is_damaged; i++, mask >>= 1) {
        if (i % COUNTS_PER_MASK == 0)
            mask = take_number(cursor);
        counts[i] = mask & 1 ? (int32_t)take_number(cursor) : 0;
        cursor->is_damaged |= counts[i] < 0 && counts[i] != UNKNOWN;
    }
}

bool code_unpack(const struct packed_code *code, struct code_summary *summary)
{
    *summary = code_summary_blank(code ? code_fingerprint(code) : 0);
    if (!code)
        return false;
    struct cursor cursor = {code->bytes + FINGERPRINT_BYTES, code->bytes + code->length};
    uint32_t flags = take_number(&cursor);
    for (int flag = 0; flag < COMPILE_FLAGS; flag++, flags >>= FLAG_BITS) {
        summary->flags[flag] = flags & ((1 << FLAG_BITS) - 1);
        cursor.is_damaged |= summary->flags[flag] > FLAG_ON;
    }
    uint32_t limit = take_number(&cursor);
    summary->max_registers = limit && limit <= INT32_MAX ? (int32_t)limit - 1 : UNKNOWN;
    take_counts(&cursor, summary->counts);
    return !cursor.is_damaged && cursor.at == cursor.end;
}

const struct packed_code *code_from_bytes(struct facts *facts, const void *bytes, size_t length)
{
    if (length <= FINGERPRINT_BYTES || length > UINT8_MAX)
        return NULL;
    uint8_t packed[1 + UINT8_MAX];
    packed[0] = length;
    memcpy(packed + 1, bytes, length);
    struct code_summary summary;
    return code_unpack((const struct packed_code *)packed, &summary) ? keep(facts, packed) : NULL;
}

const struct packed_code *code_copy(struct facts *facts, const struct packed_code *code)
{
    return code ? keep(facts, (const uint8_t *)code) : NULL;
}

uint64_t code_fingerprint(const struct packed_code *code)
{
    uint64_t fingerprint;
    memcpy(&fingerprint, code->bytes, sizeof fingerprint);
    return GUINT64_FROM_BE(fingerprint);
}

int code_compare(const struct packed_code *left, const struct packed_code *right)
{
    if (!left || !right)
        return !!left - !!right;
    int order = memcmp(left->bytes, right->bytes, MIN(left->length, right->length));
    return order ? order : left->length - right->length;
}

enum code_change code_change_between(const struct record *before, const struct record *after)
{
    if (!before || !after)
        return CODE_CHANGED;
    if (!before->code || !after->code)
        return CODE_UNKNOWN;
    return code_fingerprint(before->code) == code_fingerprint(after->code) ? CODE_SAME
                                                                           : CODE_CHANGED;
}

const char *code_change_name(enum code_change change)
{
    static const char *const names[] = {"unknown", "same", "changed"};
    return names[change];
}
