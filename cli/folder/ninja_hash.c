#include "cli/folder/ninja_hash.h"

#include <glib.h>
#include <string.h>

#define FIRST_MURMUR_LOG 5
#define RAPID_LOG 7 /* from Ninja 1.13 on */

#define RAPID_LANES 3
#define PAIR_BYTES (2 * sizeof(uint64_t))

/* MurmurHash64A, with Ninja's seed. */
static uint64_t murmur_hash(const char *command, size_t length)
{
    const uint64_t factor = UINT64_C(0xc6a4a7935bd1e995);
    const int shift = 47;
    uint64_t hash = UINT64_C(0xdecafbaddecafbad) ^ (length * factor);
    for (size_t at = 0; at < length; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, command + at, MIN(sizeof word, length - at));
        if (length - at >= sizeof word) {
            word *= factor;
            word = (word ^ word >> shift) * factor;
        }
        hash = (hash ^ word) * factor;
    }
    hash = (hash ^ hash >> shift) * factor;
    return hash ^ hash >> shift;
}

struct pair {
    uint64_t low, high;
};

static struct pair multiply(uint64_t left, uint64_t right)
{
    __uint128_t product = (__uint128_t)left * right;
    return (struct pair){(uint64_t)product, (uint64_t)(product >> 64)};
}

static struct pair multiply_masked(const char *bytes, uint64_t low_mask, uint64_t high_mask)
{
    struct pair words;
    memcpy(&words, bytes, sizeof words);
    return multiply(words.low ^ low_mask, words.high ^ high_mask);
}

static uint64_t fold(struct pair pair)
{
    return pair.low ^ pair.high;
}

/* The first version of rapidhash, for more than PAIR_BYTES bytes. */
static uint64_t rapid_hash(const char *command, size_t length)
{
    static const uint64_t keys[RAPID_LANES] = {0x2d358dccaa6c78a5, 0x8bb84b93962eacc9,
                                               0x4b33a62ed433d4a3};
    const uint64_t seed = 0xbdd89aa982704029;
    uint64_t state = seed ^ fold(multiply(seed ^ keys[0], keys[1])) ^ length;
    uint64_t lanes[RAPID_LANES] = {state, state, state};
    size_t block = RAPID_LANES * PAIR_BYTES, at = 0;
    for (size_t end = length > block ? length - length % block : 0; at < end; at += PAIR_BYTES) {
        size_t lane = at / PAIR_BYTES % RAPID_LANES;
        lanes[lane] = fold(multiply_masked(command + at, keys[lane], lanes[lane]));
    }
    state = lanes[0] ^ lanes[1] ^ lanes[2];
    for (uint64_t extra = keys[1]; at + PAIR_BYTES < length; at += PAIR_BYTES, extra = 0)
        state = fold(multiply_masked(command + at, keys[2], state ^ extra));
    struct pair last = multiply_masked(command + length - PAIR_BYTES, keys[1], state);
    return fold(multiply(last.low ^ keys[0] ^ length, last.high ^ keys[1]));
}

bool ninja_hash_differs(int log_version, const char *command, uint64_t hash)
{
    size_t length = strlen(command);
    /* No compiler's command is shorter. */
    if (log_version == RAPID_LOG && length > PAIR_BYTES)
        return rapid_hash(command, length) != hash;
    return log_version >= FIRST_MURMUR_LOG && log_version < RAPID_LOG &&
           murmur_hash(command, length) != hash;
}
