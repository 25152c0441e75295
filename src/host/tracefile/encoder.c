/* Records to the raw bytes of a block. */
#include "tracefile/encoder.h"

#include <string.h>

#include "base/compiler.h"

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

/* Zigzag: small distances of either sign become small numbers. */
static ALWAYS_INLINE uint8_t *put_distance(uint8_t *out, uint64_t distance)
{
    return put_varint(out, distance << 1 ^ -(distance >> 63));
}

static ALWAYS_INLINE void put_mask(uint8_t *place, uint64_t mask, uint32_t bytes)
{
    for (uint32_t i = 0; i < bytes; i++)
        place[i] = (uint8_t)(mask >> 8 * i);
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

static ALWAYS_INLINE uint32_t count_stored(const struct kind_schema *schema)
{
    uint32_t count = 0;
#pragma GCC unroll 64
    for (uint32_t i = 0; i < schema->field_count; i++)
        count += schema->fields[i].stored.name != NULL;
    return count;
}

static ALWAYS_INLINE uint64_t word_of(const struct record *record, const struct kind_schema *schema, uint32_t member)
{
    if (member < schema->struct_words)
        return ((const uint64_t *)record->fields)[member];
    return member - schema->struct_words < record->value_count ? record->values[member - schema->struct_words] : 0;
}

/* Its history is kept by member. */
static ALWAYS_INLINE uint8_t *encode(uint8_t *restrict out, const struct kind_schema *schema, struct history *history,
                                     const struct record *record)
{
    uint32_t mask_size = mask_bytes(count_stored(schema) + 1);
    uint8_t *mask_place = out;
    uint64_t mask = 0;
    uint64_t bit = 1;
    out += mask_size;
#pragma GCC unroll 64
    for (uint32_t i = 0; i < schema->field_count; i++) {
        const struct storage *stored = &schema->fields[i].stored;
        if (!stored->name)
            continue;
        uint64_t word = word_of(record, schema, stored->member);
        uint64_t distance = word - history->fields[stored->base] - stored->step;
        history->fields[stored->member] = word;
        if (distance) {
            mask |= bit;
            out = put_distance(out, distance);
        }
        bit <<= 1;
    }

    struct value_history *values = &history->by_key[history->fields[schema->key_member] % VALUE_HISTORIES];
    uint32_t value_count = schema->has_optional_fields ? 0 : record->value_count;
    if (UNLIKELY(value_count != values->count || record->text_bytes)) {
        mask |= bit;
        values->count = value_count;
        out = put_varint(put_varint(out, value_count), record->text_bytes);
    }
    put_mask(mask_place, mask, mask_size);
    out = schema->has_optional_fields ? out : put_values(out, values, record);
    return UNLIKELY(record->text_bytes) ? mempcpy(out, record->text, record->text_bytes) : out;
}

static NOINLINE uint8_t *encode_any(uint8_t *out, struct history *history, const struct record *record)
{
    return encode(out, &kind_schemas[record->kind], history, record);
}

uint8_t *encode_record(uint8_t *out, struct history *history, const struct record *record)
{
    /* Nearly all records are of these kinds, and with a constant schema the compiler unrolls their loop. */
    if (LIKELY(record->kind == RECORD_CALL))
        return encode(out, &kind_schemas[RECORD_CALL], history, record);
    if (record->kind == RECORD_DISPATCH)
        return encode(out, &kind_schemas[RECORD_DISPATCH], history, record);
    if (record->kind == RECORD_RANGE)
        return encode(out, &kind_schemas[RECORD_RANGE], history, record);
    return encode_any(out, history, record);
}

/* Among the stored fields. */
static uint32_t place_of_member(const struct kind_schema *schema, uint32_t member)
{
    uint32_t place = 0;
    for (const struct field *field = schema->fields; field < schema->fields + schema->field_count; field++) {
        if (field->stored.name && field->stored.member == member)
            return place;
        place += field->stored.name != NULL;
    }
    return 0;
}

void describe_kind(struct described_kind *described, enum record_kind kind)
{
    const struct kind_schema *schema = &kind_schemas[kind];
    char *end = stpcpy(described->text, schema->name) + 1;
    uint32_t count = 0;
    for (const struct field *field = schema->fields; field < schema->fields + schema->field_count; field++) {
        if (!field->stored.name)
            continue;
        end = stpcpy(end, field->stored.name) + 1;
        described->guesses[count++] = place_of_member(schema, field->stored.base) | (uint64_t)field->stored.step
                                                                                        << STEP_SHIFT;
    }
    described->fields = (struct layout_record){kind, place_of_member(schema, schema->key_member)};
    described->record =
        (struct record){RECORD_LAYOUT,      count,          (uint32_t)(end - described->text), &described->fields,
                        described->guesses, described->text};
}
