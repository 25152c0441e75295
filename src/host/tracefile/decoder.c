/* From the raw bytes of a block to its columns. */
#include "tracefile/decoder.h"

#include <string.h>

#include "support/messages.h"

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
    struct history history;
    struct varying_field varying[RECORD_MAX_FIELDS];
};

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

static ALWAYS_INLINE uint64_t get_distance(const uint8_t **in)
{
    uint64_t value = get_varint(in);
    return value >> 1 ^ -(value & 1);
}

static ALWAYS_INLINE uint64_t get_mask(const uint8_t **in, uint32_t bytes)
{
    uint64_t mask;
    memcpy(&mask, *in, sizeof mask);
    *in += bytes;
    return mask & ((UINT64_C(1) << 8 * bytes) - 1);
}

static int8_t member_named(const struct kind_schema *schema, const char *name)
{
    for (const struct field *field = schema->fields; field < schema->fields + schema->field_count; field++) {
        if (field->stored.name && strcmp(field->stored.name, name) == 0)
            return (int8_t)field->stored.member;
    }
    return -1;
}

bool stored_kind_learn(struct stored_kind *stored, const struct record *layout)
{
    const char *name = record_text(layout, 0);
    enum record_kind kind = 0;
    while (kind < RECORD_KIND_COUNT && strcmp(kind_schemas[kind].name, name) != 0)
        kind++;
    if (kind == RECORD_KIND_COUNT)
        return false;
    uint64_t key_field = ((const struct layout_record *)layout->fields)->key_field;
    *stored = (struct stored_kind){
        .kind = kind, .field_count = layout->value_count, .key_field = (uint32_t)(key_field % RECORD_MAX_FIELDS)};
    for (uint32_t i = 0; i < layout->value_count; i++) {
        stored->fields[i].base = (uint8_t)(layout->values[i] % RECORD_MAX_FIELDS);
        stored->fields[i].step = (uint8_t)(layout->values[i] >> STEP_SHIFT);
        stored->fields[i].member = member_named(&kind_schemas[kind], record_text(layout, i + 1));
    }
    return true;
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
    uint64_t *latest = decoding->history.fields;
    for (; fields; fields &= fields - 1) {
        size_t i = (size_t)__builtin_ctzll(fields);
        *end++ = (struct varying_field){UINT64_C(1) << i, &latest[decoding->layout->fields[i].base], decoding->layout->fields[i].step,
                                        &latest[i], decoding->words + i * decoding->stride};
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

bool decode_block(struct columns *columns, const struct stored_kind *stored, const uint8_t *raw, size_t raw_bytes,
                  size_t count, bool wants_tails)
{
    size_t stride = columns_start_over(columns, stored->kind, stored->field_count, count);
    struct decoding decoding = {stored, columns->words.items, .stride = stride};
    uint64_t shape_bit = UINT64_C(1) << stored->field_count;
    uint32_t mask_size = mask_bytes(stored->field_count + 1);
    const uint64_t *key = &decoding.history.fields[stored->key_field];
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
        in = decode_tail(columns, in, raw + raw_bytes, &decoding.history.by_key[*key % VALUE_HISTORIES], mask & shape_bit, wants_tails);
        if (UNLIKELY(!in))
            break;
    }
    columns->count = row;
    for (size_t i = 0; i < stored->field_count && row; i++) {
        if (stored->fields[i].member >= 0)
            columns->members[stored->fields[i].member] = (struct word_column){decoding.words + i * stride, varying >> i & 1 ? SIZE_MAX : 0};
    }
    return row == count;
}
