/* Turns a block of format 1, which is stored record by record, into columns. */
#include "tracefile/decoder.h"

#include <string.h>

#include "tracefile/varints.h"

/* A field that differs between the rows so far. The others need no work. */
struct varying_field {
    uint64_t bit;
    const uint64_t *base;
    uint64_t step;
    uint64_t *latest;
    uint64_t *column;
};

struct decoding {
    const struct stored_kind *layout;
    uint64_t *words;
    size_t stride;
    uint64_t latest[RECORD_MAX_FIELDS];
    struct value_history by_key[VALUE_HISTORIES];
    struct varying_field varying[RECORD_MAX_FIELDS];
};

static ALWAYS_INLINE uint64_t get_distance(const uint8_t **in)
{
    return from_zigzag(get_varint(in));
}

static uint32_t mask_bytes(uint64_t bits)
{
    return (uint32_t)((bits + 7) / 8);
}

static ALWAYS_INLINE uint64_t get_mask(const uint8_t **in, uint32_t bytes)
{
    uint64_t mask;
    memcpy(&mask, *in, sizeof mask);
    *in += bytes;
    return mask & ((UINT64_C(1) << 8 * bytes) - 1);
}

/* A bit for each field whose guess is not simply its own last value. */
static uint64_t find_moving_fields(const struct stored_kind *stored)
{
    uint64_t moving = 0;
    for (uint32_t i = 0; i < stored->field_count; i++)
        moving |= (uint64_t)(stored->fields[i].base != i || stored->fields[i].step) << i;
    return moving;
}

/* Returns the end of the list. */
static NOINLINE const struct varying_field *list_varying(struct decoding *decoding, uint64_t fields)
{
    struct varying_field *end = decoding->varying;
    uint64_t *latest = decoding->latest;
    for (; fields; fields &= fields - 1) {
        size_t i = (size_t)__builtin_ctzll(fields);
        *end++ = (struct varying_field){UINT64_C(1) << i, &latest[decoding->layout->fields[i].base],
                                        decoding->layout->fields[i].step, &latest[i],
                                        decoding->words + i * decoding->stride};
    }
    return end;
}

/* These fields were the same in all rows before `row`. */
static NOINLINE void spell_out(uint64_t *words, size_t stride, uint64_t fields, size_t row)
{
    for (; fields; fields &= fields - 1) {
        uint64_t *column = words + (size_t)__builtin_ctzll(fields) * stride;
        for (size_t i = 1; i < row; i++)
            column[i] = column[0];
    }
}

/* Returns the next record's place, or NULL if this one is malformed. */
static ALWAYS_INLINE const uint8_t *decode_tail(struct columns *columns, const uint8_t *in, const uint8_t *end,
                                                struct value_history *history, bool has_shape, bool wants_tail)
{
    uint64_t text_bytes = 0;
    if (UNLIKELY(has_shape)) {
        history->count = get_varint(&in);
        text_bytes = get_varint(&in);
        if (history->count > RECORD_MAX_VALUES || text_bytes > RECORD_MAX_TEXT_BYTES)
            return NULL;
    }
    for (uint64_t mask = history->count ? get_mask(&in, mask_bytes(history->count)) : 0; mask; mask &= mask - 1)
        history->values[__builtin_ctzll(mask)] += get_distance(&in);
    if (in > end || (UNLIKELY(text_bytes) && (text_bytes > (size_t)(end - in) || in[text_bytes - 1] != '\0')))
        return NULL;
    if (wants_tail)
        columns_add_tail(columns, history->values, history->count, (const char *)in, text_bytes);
    return in + text_bytes;
}

bool decode_block_of_version_1(struct columns *columns, const struct stored_kind *stored, const uint8_t *raw,
                               size_t raw_bytes, size_t count, bool wants_tails)
{
    size_t stride = columns_start_over(columns, stored->kind, stored->field_count, count);
    struct decoding decoding = {stored, columns->words.items, .stride = stride};
    uint64_t shape_bit = UINT64_C(1) << stored->field_count;
    uint32_t mask_size = mask_bytes(stored->field_count + 1);
    const uint64_t *key = &decoding.latest[stored->key_field];
    uint64_t varying = find_moving_fields(stored);
    const struct varying_field *varying_end = list_varying(&decoding, shape_bit - 1); /* the first row sets them all */
    const uint8_t *in = raw;
    size_t row = 0;
    for (; row < count; row++) {
        uint64_t mask = get_mask(&in, mask_size);
        if (UNLIKELY((mask & (shape_bit - 1) & ~varying) || row == 1) && row) {
            spell_out(decoding.words, stride, mask & (shape_bit - 1) & ~varying, row);
            varying |= mask & (shape_bit - 1);
            varying_end = list_varying(&decoding, varying);
        }
        for (const struct varying_field *field = decoding.varying; field < varying_end; field++) {
            uint64_t word = *field->base + field->step + (mask & field->bit ? get_distance(&in) : 0);
            field->column[row] = *field->latest = word;
        }
        in = decode_tail(columns, in, raw + raw_bytes, &decoding.by_key[*key % VALUE_HISTORIES], mask & shape_bit,
                         wants_tails);
        if (UNLIKELY(!in))
            break;
    }
    columns->count = row;
    for (size_t i = 0; i < stored->field_count && row; i++) {
        if (stored->fields[i].member >= 0)
            columns->members[stored->fields[i].member] =
                (struct word_column){decoding.words + i * stride, varying >> i & 1 ? SIZE_MAX : 0};
    }
    return row == count;
}
