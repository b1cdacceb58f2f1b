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

static uint8_t *put_masked(uint8_t *out, const uint32_t *numbers, int count)
{
    for (int first = 0; first < count; first += COUNTS_PER_MASK) {
        uint8_t *mask = out++;
        *mask = 0;
        for (int i = 0; i < MIN(COUNTS_PER_MASK, count - first); i++)
            if (numbers[first + i]) {
                *mask |= 1 << i;
                out = put_number(out, numbers[first + i]);
            }
    }
    return out;
}

static uint8_t *put_counts(uint8_t *out, const int32_t *counts)
{
    int known = CODE_COUNTS;
    while (known && counts[known - 1] == UNKNOWN)
        known--;
    return put_masked(put_number(out, known), (const uint32_t *)counts, known);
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

static uint64_t read_fingerprint(const void *bytes)
{
    uint64_t fingerprint;
    memcpy(&fingerprint, bytes, sizeof fingerprint);
    return GUINT64_FROM_BE(fingerprint);
}

static bool unpack_bytes(const uint8_t *bytes, size_t length, struct code_summary *summary)
{
    bool fits = length > FINGERPRINT_BYTES && length <= UINT8_MAX;
    *summary = code_summary_blank(fits ? read_fingerprint(bytes) : 0);
    if (!fits)
        return false;
    struct cursor cursor = {bytes + FINGERPRINT_BYTES, bytes + length};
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

bool code_unpack(const struct packed_code *code, struct code_summary *summary)
{
    return unpack_bytes(code ? code->bytes : NULL, code ? code->length : 0, summary);
}

const struct packed_code *code_from_bytes(struct facts *facts, const void *bytes, size_t length)
{
    struct code_summary summary;
    if (!unpack_bytes(bytes, length, &summary))
        return NULL;
    uint8_t packed[1 + UINT8_MAX];
    packed[0] = length;
    memcpy(packed + 1, bytes, length);
    return keep(facts, packed);
}

/* Small steps in either direction become small numbers. */
static uint32_t fold_sign(uint32_t step)
{
    return step >> 31 ? ~(step << 1) : step << 1;
}

static uint32_t unfold_sign(uint32_t number)
{
    return number & 1 ? ~(number >> 1) : number >> 1;
}

size_t code_make_patch(const void *base, size_t base_length, const struct packed_code *code,
                       uint8_t patch[CODE_PATCH_BYTES_MAX])
{
    struct code_summary was, now;
    if (!unpack_bytes(base, base_length, &was) || !code_unpack(code, &now) ||
        was.max_registers != now.max_registers ||
        memcmp(was.flags, now.flags, sizeof was.flags) != 0)
        return 0;
    uint32_t steps[CODE_COUNTS];
    int count = 0;
    for (int i = 0; i < CODE_COUNTS; i++) {
        steps[i] = fold_sign((uint32_t)now.counts[i] - (uint32_t)was.counts[i]);
        count = steps[i] ? i + 1 : count;
    }
    return put_masked(mempcpy(patch, code->bytes, FINGERPRINT_BYTES), steps, count) - patch;
}

const struct packed_code *code_from_patch(struct facts *facts, const void *base, size_t base_length,
                                          const void *patch, size_t patch_length)
{
    struct code_summary summary;
    if (patch_length < FINGERPRINT_BYTES || !unpack_bytes(base, base_length, &summary))
        return NULL;
    summary.fingerprint = read_fingerprint(patch);
    const uint8_t *bytes = patch;
    struct cursor cursor = {bytes + FINGERPRINT_BYTES, bytes + patch_length};
    uint32_t mask = 0;
    for (int i = 0; i < CODE_COUNTS; i++, mask >>= 1) {
        if (i % COUNTS_PER_MASK == 0)
            mask = cursor.at < cursor.end ? take_number(&cursor) : 0;
        if (mask & 1)
            summary.counts[i] =
                (int32_t)((uint32_t)summary.counts[i] + unfold_sign(take_number(&cursor)));
    }
    return cursor.is_damaged || cursor.at < cursor.end ? NULL : code_pack(facts, &summary);
}

uint64_t code_fingerprint(const struct packed_code *code)
{
    return read_fingerprint(code->bytes);
}

bool code_is_whole(const struct packed_code *code)
{
    if (!code)
        return false;
    struct cursor flags = {code->bytes + FINGERPRINT_BYTES, code->bytes + code->length};
    return !(take_number(&flags) >> FLAG_BITS * COMPILED_INCOMPLETE & FLAG_ON);
}

enum code_change code_change_between(const struct record *before, const struct record *after)
{
    if (!before || !after)
        return CODE_CHANGED;
    if (!before->code || !after->code)
        return CODE_UNKNOWN;
    if (code_fingerprint(before->code) != code_fingerprint(after->code))
        return CODE_CHANGED;
    return code_is_whole(after->code) ? CODE_SAME : CODE_UNKNOWN;
}

size_t facts_count_with_code(const struct facts *facts)
{
    size_t count = 0;
    for (size_t i = 0; i < facts_count(facts, RECORD_KERNEL); i++)
        count += code_is_whole(facts_at(facts, RECORD_KERNEL, i)->code);
    return count;
}

const char *code_change_name(enum code_change change)
{
    static const char *const names[] = {"unknown", "same", "changed"};
    return names[change];
}
