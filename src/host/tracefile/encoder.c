/* Gathers the records of one block. */
#include "tracefile/encoder.h"

#include "support/messages.h"
#include "tracefile/varints.h"

enum {
    SPARSE_EXCEPTIONS = 16
};

static NOINLINE void add_exception(struct encoder *encoder, struct gathered_field *field, uint64_t value)
{
    encoder->other_bytes += MAX_EXCEPTION_BYTES;
    if (!encoder->count)
        field->first = value;
    else
        must(array_push(&field->exceptions, (struct exception){encoder->count, value}));
    if (field->values || field->exceptions.count < SPARSE_EXCEPTIONS)
        return;
    field->memory = field->memory ? field->memory : must_have(malloc(MAX_BLOCK_RECORDS * sizeof *field->memory));
    field->values = memset(field->memory, 0, (encoder->count + 1) * sizeof *field->memory);
    encoder->row_bytes += MAX_PLANES + 1;
}

static NOINLINE void start_tails(struct encoder *encoder)
{
    must(array_reserve(&encoder->tails, encoder->count + 1));
    memset(encoder->tails.items, 0, encoder->tails.count = encoder->count);
}

static ALWAYS_INLINE void add_tail(struct encoder *encoder, const struct record *record, uint32_t count, uint64_t key)
{
    if (UNLIKELY(!encoder->tails.count))
        start_tails(encoder);
    must(array_reserve(&encoder->tails, encoder->tails.count + MAX_CODED_BYTES + record->text_bytes));
    struct value_history *history = &encoder->by_key[key % VALUE_HISTORIES];
    const uint64_t *values = record->values;
    uint64_t changed = 0;
    for (uint32_t i = 0; i < count; i++)
        changed |= (uint64_t)(values[i] != history->values[i]) << i;
    bool has_shape = count != history->count || record->text_bytes;
    uint8_t *out = put_varint(encoder->tails.items + encoder->tails.count, changed << 1 | has_shape);
    if (UNLIKELY(has_shape))
        out = put_varint(put_varint(out, history->count = count), record->text_bytes);
    for (; changed; changed &= changed - 1) {
        int i = __builtin_ctzll(changed);
        out = put_varint(out, to_zigzag(values[i] - history->values[i]));
        history->values[i] = values[i];
    }
    out = UNLIKELY(record->text_bytes) ? mempcpy(out, record->text, record->text_bytes) : out;
    encoder->tails.count = (size_t)(out - encoder->tails.items);
}

static ALWAYS_INLINE uint64_t word_of(const struct record *record, const struct kind_schema *schema, uint32_t member)
{
    if (member < schema->struct_words)
        return ((const uint64_t *)record->fields)[member];
    return member - schema->struct_words < record->value_count ? record->values[member - schema->struct_words] : 0;
}

static ALWAYS_INLINE void add(struct encoder *encoder, const struct kind_schema *schema, const struct record *record)
{
    struct gathered_field *field = encoder->fields;
    size_t row = encoder->count;
#pragma GCC unroll 64
    for (uint32_t i = 0; i < schema->field_count; i++) {
        const struct storage *stored = &schema->fields[i].stored;
        if (!stored->name)
            continue;
        uint64_t word = word_of(record, schema, stored->member);
        uint64_t distance = word - encoder->latest[stored->base] - stored->step;
        encoder->latest[stored->member] = word;
        if (field->values) {
            bool fits = to_zigzag(distance) <= UINT32_MAX;
            field->values[row] = LIKELY(fits) ? (uint32_t)to_zigzag(distance) : 0;
            distance = LIKELY(fits) ? 0 : distance;
        }
        if (UNLIKELY(distance))
            add_exception(encoder, field, to_zigzag(distance));
        field++;
    }
    uint32_t value_count = schema->has_optional_fields ? 0 : record->value_count;
    if (value_count || record->text_bytes || encoder->tails.count)
        add_tail(encoder, record, value_count, encoder->latest[schema->key_member]);
    encoder->count = row + 1;
}

static NOINLINE void add_any(struct encoder *encoder, const struct record *record)
{
    add(encoder, &kind_schemas[record->kind], record);
}

void encoder_add(struct encoder *encoder, const struct record *record)
{
    /* Nearly all records are of these kinds, and with a constant schema the compiler unrolls their loop. */
    if (LIKELY(record->kind == RECORD_CALL))
        add(encoder, &kind_schemas[RECORD_CALL], record);
    else if (record->kind == RECORD_DISPATCH)
        add(encoder, &kind_schemas[RECORD_DISPATCH], record);
    else if (record->kind == RECORD_RANGE)
        add(encoder, &kind_schemas[RECORD_RANGE], record);
    else
        add_any(encoder, record);
}

void encoder_empty(struct encoder *encoder)
{
    if (encoder->tails.count)
        memset(encoder->by_key, 0, sizeof encoder->by_key);
    memset(encoder->latest, 0, sizeof encoder->latest);
    encoder->count = encoder->row_bytes = encoder->other_bytes = encoder->tails.count = 0;
    for (struct gathered_field *field = encoder->fields; field < encoder->fields + RECORD_MAX_FIELDS; field++) {
        field->first = 0;
        field->values = NULL;
        field->exceptions.count = 0;
    }
}

void encoder_free(struct encoder *encoder)
{
    for (struct gathered_field *field = encoder->fields; field < encoder->fields + RECORD_MAX_FIELDS; field++) {
        free(field->memory);
        array_free(&field->exceptions);
    }
    array_free(&encoder->tails);
}
