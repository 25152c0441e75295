/* Records to and from the raw bytes of a block. */
#include "tracefile/codec.h"

#include <string.h>

#include "base/compiler.h"

enum {
    VARINT_BITS = 7,
    VARINT_MORE = 0x80,
};

/* Times jitter around the border between one byte and two, where a branch would often be guessed wrong. */
static ALWAYS_INLINE uint8_t *put_varint(uint8_t *out, uint64_t value)
{
    for (; UNLIKELY(value >> 2 * VARINT_BITS); value >>= VARINT_BITS)
        *out++ = (uint8_t)(value | VARINT_MORE);
    uint64_t has_second = value >= VARINT_MORE;
    out[0] = (uint8_t)(value | has_second << VARINT_BITS);
    out[1] = (uint8_t)(value >> VARINT_BITS);
    return out + 1 + has_second;
}

static ALWAYS_INLINE uint64_t get_varint(const uint8_t **in)
{
    uint32_t word;
    memcpy(&word, *in, sizeof word);
    uint32_t last_bytes = ~word & 0x80808080U;
    if (LIKELY(last_bytes)) { /* up to four bytes, with no branch on how many */
        *in += __builtin_ctz(last_bytes) / 8 + 1;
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

/* Zigzag: small distances of either sign become small numbers. */
static ALWAYS_INLINE uint8_t *put_distance(uint8_t *out, uint64_t distance)
{
    return put_varint(out, distance << 1 ^ -(distance >> 63));
}

static ALWAYS_INLINE uint64_t get_distance(const uint8_t **in)
{
    uint64_t value = get_varint(in);
    return value >> 1 ^ -(value & 1);
}

static ALWAYS_INLINE void put_mask(uint8_t *place, uint64_t mask, uint32_t bytes)
{
    for (uint32_t i = 0; i < bytes; i++)
        place[i] = (uint8_t)(mask >> 8 * i);
}

static ALWAYS_INLINE uint64_t get_mask(const uint8_t **in, uint32_t bytes)
{
    uint64_t mask;
    memcpy(&mask, *in, sizeof mask);
    *in += bytes;
    return mask & ((UINT64_C(1) << 8 * bytes) - 1);
}

static ALWAYS_INLINE uint8_t *put_values(uint8_t *out, struct value_history *history, const struct record *record)
{
    uint8_t *mask_place = out;
    uint64_t mask = 0;
    const uint64_t *values = record->values;
    uint32_t count = record->value_count;
    out += mask_bytes(count);
    for (uint32_t i = 0; i < count; i++) {
        if (values[i] != history->values[i]) {
            uint64_t distance = values[i] - history->values[i];
            history->values[i] = values[i];
            mask |= UINT64_C(1) << i;
            out = put_distance(out, distance);
        }
    }
    put_mask(mask_place, mask, mask_bytes(count));
    return out;
}

static ALWAYS_INLINE uint8_t *encode(uint8_t *restrict out, const struct kind_layout *layout, uint32_t field_count,
                                     struct history *history, const struct record *record)
{
    const uint64_t *fields = record->fields;
    uint8_t *mask_place = out;
    uint64_t mask = 0;
    out += mask_bytes(field_count + 1);
#pragma GCC unroll 32
    for (uint32_t i = 0; i < field_count; i++) {
        uint64_t distance = fields[i] - history_guess(history, &layout->fields[i]);
        history->fields[i] = fields[i];
        if (distance) {
            mask |= UINT64_C(1) << i;
            out = put_distance(out, distance);
        }
    }

    struct value_history *values = history_values(history, layout);
    if (UNLIKELY(record->value_count != values->count || record->text_bytes)) {
        mask |= UINT64_C(1) << field_count;
        values->count = record->value_count;
        out = put_varint(put_varint(out, record->value_count), record->text_bytes);
    }
    put_mask(mask_place, mask, mask_bytes(field_count + 1));
    out = put_values(out, values, record);
    return UNLIKELY(record->text_bytes) ? mempcpy(out, record->text, record->text_bytes) : out;
}

uint8_t *codec_encode(uint8_t *out, struct history *history, const struct record *record)
{
    /* Nearly all records are of these kinds, and with a constant count the compiler unrolls their loop. */
    if (LIKELY(record->kind == RECORD_CALL))
        return encode(out, &kind_layouts[RECORD_CALL], sizeof(struct call_record) / sizeof(uint64_t), history, record);
    if (record->kind == RECORD_DISPATCH)
        return encode(out, &kind_layouts[RECORD_DISPATCH], sizeof(struct dispatch_record) / sizeof(uint64_t), history,
                      record);
    if (record->kind == RECORD_RANGE)
        return encode(out, &kind_layouts[RECORD_RANGE], sizeof(struct range_record) / sizeof(uint64_t), history,
                      record);
    const struct kind_layout *layout = &kind_layouts[record->kind];
    return encode(out, layout, layout->field_count, history, record);
}

uint64_t codec_moving_fields(const struct kind_layout *layout)
{
    uint64_t moving = 0;
    for (uint32_t i = 0; i < layout->field_count; i++)
        moving |= (uint64_t)(layout->fields[i].base != i || layout->fields[i].step) << i;
    return moving;
}

const uint8_t *codec_decode(const uint8_t *in, const uint8_t *end, const struct kind_layout *layout,
                            uint64_t moving_fields, struct history *history, struct record *record)
{
    uint32_t field_count = layout->field_count;
    uint64_t mask = get_mask(&in, mask_bytes(field_count + 1));
    for (uint64_t rest = (mask | moving_fields) & ((UINT64_C(1) << field_count) - 1); rest; rest &= rest - 1) {
        int i = __builtin_ctzll(rest);
        history->fields[i] = history_guess(history, &layout->fields[i]) + (mask >> i & 1 ? get_distance(&in) : 0);
    }

    struct value_history *values = history_values(history, layout);
    uint64_t text_bytes = 0;
    if (UNLIKELY(mask >> field_count & 1)) {
        values->count = get_varint(&in);
        text_bytes = get_varint(&in);
        if (values->count > RECORD_MAX_VALUES || text_bytes > RECORD_MAX_TEXT_BYTES)
            return NULL;
    }
    for (mask = get_mask(&in, mask_bytes(values->count)); mask; mask &= mask - 1)
        values->values[__builtin_ctzll(mask)] += get_distance(&in);
    if (in > end || text_bytes > (size_t)(end - in) || (text_bytes && in[text_bytes - 1] != '\0'))
        return NULL;

    record->fields = history->fields;
    record->values = values->values;
    record->value_count = (uint32_t)values->count;
    record->text = (const char *)in;
    record->text_bytes = (uint32_t)text_bytes;
    return in + text_bytes;
}
