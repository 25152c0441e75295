/* The ways in which Parquet stores numbers, as Encodings.md of apache/parquet-format gives them. */
#ifndef FORMATS_PARQUET_ENCODINGS_H
#define FORMATS_PARQUET_ENCODINGS_H

#include "formats/bytes.h"

enum parquet_encoding {
    ENCODING_PLAIN = 0,
    ENCODING_RLE = 3,
    ENCODING_DELTA_BINARY_PACKED = 5,
    ENCODING_RLE_DICTIONARY = 8,
};

/* So that a packed difference fits 56 bits. */
#define MAX_DELTA_SPREAD (UINT64_C(1) << 54)

static inline unsigned bits_needed(uint64_t number)
{
    return number ? 64 - (unsigned)__builtin_clzll(number) : 0;
}

/* Of at least one 64-bit word. Most columns are so for long stretches. */
static inline bool are_alike(const void *words, size_t count)
{
    return memcmp(words, (const uint64_t *)words + 1, (count - 1) * sizeof(uint64_t)) == 0;
}

void encode_plain(byte_list *bytes, const uint64_t *words, size_t count);

/* Of at least one integer. No two are more than MAX_DELTA_SPREAD apart. */
void encode_deltas(byte_list *bytes, const uint64_t *integers, size_t count);

/* The hybrid of runs and packed bits, for numbers of up to 32 bits: one number many times, or any numbers. */
void encode_run(byte_list *bytes, uint64_t number, size_t count, unsigned width);
void encode_packed(byte_list *bytes, const uint64_t *numbers, size_t count, unsigned width);

#endif
