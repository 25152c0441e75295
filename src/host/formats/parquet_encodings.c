/* The ways in which Parquet stores numbers. */
#include "formats/parquet_encodings.h"

#include <limits.h>

enum {
    PACKED_GROUP = 8, /* so many numbers fill whole bytes */
    MAX_WIDTH = 56,
    MINIBLOCK_VALUES = 32,
    MINIBLOCKS = 4,
    BLOCK_VALUES = MINIBLOCKS * MINIBLOCK_VALUES,
};

void encode_plain(byte_list *bytes, const uint64_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        bytes_add_number(bytes, words[i], sizeof *words);
}

/* Joins so many numbers before each store. Together they fit MAX_WIDTH. */
static ALWAYS_INLINE void pack_joined(uint8_t *next, const uint64_t *numbers, size_t count, unsigned width,
                                      unsigned joined_count)
{
    uint64_t held = 0;
    unsigned held_bits = 0;
    for (const uint64_t *end = numbers + count; numbers < end; numbers += joined_count) {
        uint64_t joined = 0;
#pragma GCC unroll 8
        for (unsigned i = joined_count; i-- > 0;)
            joined = joined << width | numbers[i];
        held |= joined << held_bits;
        held_bits += joined_count * width;
        memcpy(next, &(uint64_t){htole64(held)}, sizeof held);
        next += held_bits / CHAR_BIT;
        held >>= held_bits - held_bits % CHAR_BIT;
        held_bits %= CHAR_BIT;
    }
}

/* Whole groups, with the lowest bit first. */
static void pack(byte_list *bytes, const uint64_t *numbers, size_t count, unsigned width)
{
    size_t size = count * width / CHAR_BIT;
    uint8_t *next = bytes_room(bytes, size + sizeof(uint64_t));
    if (width > MAX_WIDTH / 2)
        pack_joined(next, numbers, count, width, 1);
    else if (width > MAX_WIDTH / 4)
        pack_joined(next, numbers, count, width, 2);
    else if (width > MAX_WIDTH / 8)
        pack_joined(next, numbers, count, width, 4);
    else if (width)
        pack_joined(next, numbers, count, width, 8);
    bytes->count += size;
}

/* The integer before the block's first is at integers[-1]. */
static void encode_delta_block(byte_list *bytes, const uint64_t *integers, size_t count)
{
    uint64_t deltas[BLOCK_VALUES];
    int64_t least = INT64_MAX;
    for (size_t i = 0; i < count; i++) {
        deltas[i] = integers[i] - (integers - 1)[i];
        least = MIN(least, (int64_t)deltas[i]);
    }
    for (size_t i = count; i % MINIBLOCK_VALUES; i++)
        deltas[i] = (uint64_t)least;
    bytes_add_zigzag(bytes, least);
    size_t widths = bytes->count;
    bytes_add_number(bytes, 0, MINIBLOCKS);
    for (uint64_t *miniblock = deltas; miniblock < deltas + count; miniblock += MINIBLOCK_VALUES) {
        uint64_t all = 0;
        for (size_t i = 0; i < MINIBLOCK_VALUES; i++) {
            miniblock[i] -= (uint64_t)least;
            all |= miniblock[i];
        }
        bytes->items[widths++] = (uint8_t)bits_needed(all);
        pack(bytes, miniblock, MINIBLOCK_VALUES, bits_needed(all));
    }
}

void encode_deltas(byte_list *bytes, const uint64_t *integers, size_t count)
{
    bytes_add_varint(bytes, BLOCK_VALUES);
    bytes_add_varint(bytes, MINIBLOCKS);
    bytes_add_varint(bytes, count);
    bytes_add_zigzag(bytes, (int64_t)integers[0]);
    for (size_t first = 1; first < count; first += BLOCK_VALUES) {
        size_t block_count = MIN(count - first, (size_t)BLOCK_VALUES);
        if (are_alike(integers + first - 1, block_count + 1))
            bytes_add_number(bytes, 0, 1 + MINIBLOCKS); /* its least delta, and its widths */
        else
            encode_delta_block(bytes, integers + first, block_count);
    }
}

void encode_run(byte_list *bytes, uint64_t number, size_t count, unsigned width)
{
    bytes_add_varint(bytes, count << 1);
    bytes_add_number(bytes, number, howmany(width, CHAR_BIT));
}

void encode_packed(byte_list *bytes, const uint64_t *numbers, size_t count, unsigned width)
{
    bytes_add_varint(bytes, howmany(count, PACKED_GROUP) << 1 | 1);
    size_t whole = count - count % PACKED_GROUP;
    uint64_t rest[PACKED_GROUP] = {0};
    memcpy(rest, numbers + whole, (count - whole) * sizeof *rest);
    pack(bytes, numbers, whole, width);
    pack(bytes, rest, whole < count ? PACKED_GROUP : 0, width);
}
