/* Numbers in LEB128, and distances in zigzag form: small ones of either sign become small numbers. */
#ifndef TRACEFILE_VARINTS_H
#define TRACEFILE_VARINTS_H

#include <stdint.h>
#include <string.h>

#include "base/compiler.h"

enum {
    VARINT_BITS = 7,
    VARINT_MORE = 0x80,
    MAX_VARINT_BYTES = 10,
};

static ALWAYS_INLINE uint64_t to_zigzag(uint64_t distance)
{
    return distance << 1 ^ -(distance >> 63);
}

static ALWAYS_INLINE uint64_t from_zigzag(uint64_t value)
{
    return value >> 1 ^ -(value & 1);
}

/* It may write a byte past the end that it returns. */
static ALWAYS_INLINE uint8_t *put_varint(uint8_t *out, uint64_t value)
{
    for (; UNLIKELY(value >> 2 * VARINT_BITS); value >>= VARINT_BITS)
        *out++ = (uint8_t)(value | VARINT_MORE);
    uint64_t has_second = value >= VARINT_MORE;
    out[0] = (uint8_t)(value | has_second << VARINT_BITS);
    out[1] = (uint8_t)(value >> VARINT_BITS);
    return out + 1 + has_second;
}

/* It may read MAX_VARINT_BYTES. */
static ALWAYS_INLINE uint64_t get_varint(const uint8_t **in)
{
    uint32_t word;
    memcpy(&word, *in, sizeof word);
    uint32_t last_bytes = ~word & 0x80808080U;
    if (LIKELY(last_bytes)) { /* up to four bytes, with no branch on how many */
        *in += (unsigned)__builtin_ctz(last_bytes) / 8 + (size_t)1;
        word &= last_bytes ^ (last_bytes - 1);
        word = (word & 0x007F007FU) | (word & 0x7F007F00U) >> 1;
        return (word & 0x3FFFU) | (word >> 16) << 2 * VARINT_BITS;
    }
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += VARINT_BITS) {
        uint8_t byte = *(*in)++;
        value |= (uint64_t)(byte & ~VARINT_MORE) << shift;
        if (!(byte & VARINT_MORE))
            break;
    }
    return value;
}

#endif
