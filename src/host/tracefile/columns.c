/* The records of one block as columns. */
#include "tracefile/columns.h"

#include <string.h>

#include "support/messages.h"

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

/* Returns the stride. */
static size_t start_over(struct columns *columns, enum record_kind kind, size_t field_count, size_t row_count)
{
    size_t stride = column_stride(row_count);
    columns->kind = kind;
    columns->count = columns->tails.count = columns->values.count = 0;
    if (field_count * stride > columns->words.capacity)
        array_free(&columns->words);
    must(array_reserve(&columns->words, field_count * stride));
    for (size_t i = 0; i < RECORD_MAX_FIELDS; i++)
        columns->members[i] = (struct word_column){&columns->zero, 0};
    return stride;
}

static NOINLINE void add_tail(struct columns *columns, const uint64_t *values, uint64_t value_count, const char *text,
                              uint64_t text_bytes)
{
    size_t first = columns->values.count;
    must(array_reserve(&columns->values, first + RECORD_MAX_VALUES) &&
         array_push(&columns->tails, (struct tail){text, (uint32_t)text_bytes, (uint32_t)value_count, first}));
    memcpy(columns->values.items + first, values, value_count * sizeof *values);
    columns->values.count += value_count;
}

/* A bit for each field whose guess is not simply its own last value. */
static uint64_t find_moving_fields(const struct stored_kind *stored)
{
    uint64_t moving = 0;
    for (uint32_t i = 0; i < stored->field_count; i++)
        moving |= (uint64_t)(stored->fields[i].base != i || stored->fields[i].step) << i;
    return moving;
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
    for (uint64_t mask = get_mask(&in, mask_bytes(history->count)); mask; mask &= mask - 1)
        history->values[__builtin_ctzll(mask)] += get_distance(&in);
    if (in > end || (UNLIKELY(text_bytes) && (text_bytes > (size_t)(end - in) || in[text_bytes - 1] != '\0')))
        return NULL;
    if (wants_tail)
        add_tail(columns, history->values, history->count, (const char *)in, text_bytes);
    return in + text_bytes;
}

bool columns_decode(struct columns *columns, const struct stored_kind *stored, const uint8_t *raw, size_t raw_bytes,
                    size_t count, bool wants_tails)
{
    const struct stored_kind layout = *stored; /* which no store can then be suspected of changing */
    size_t stride = start_over(columns, layout.kind, layout.field_count, count);
    uint64_t *words = columns->words.items;
    uint64_t all_fields = (UINT64_C(1) << layout.field_count) - 1;
    uint64_t varying = find_moving_fields(&layout);
    struct history history = {0};
    const uint8_t *in = raw;
    size_t row = 0;
    for (; row < count; row++) {
        uint64_t mask = get_mask(&in, mask_bytes(layout.field_count + 1));
        if (UNLIKELY(mask & all_fields & ~varying) && row) {
            spell_out(words, stride, mask & all_fields & ~varying, row);
            varying |= mask & all_fields;
        }
        for (uint64_t rest = LIKELY(row) ? varying : all_fields; rest; rest &= rest - 1) {
            size_t i = (size_t)__builtin_ctzll(rest);
            uint64_t word = history.fields[layout.fields[i].base] + layout.fields[i].step;
            word += mask >> i & 1 ? get_distance(&in) : 0;
            words[i * stride + row] = history.fields[i] = word;
        }
        struct value_history *values = &history.by_key[history.fields[layout.key_field] % VALUE_HISTORIES];
        in = decode_tail(columns, in, raw + raw_bytes, values, mask >> layout.field_count & 1, wants_tails);
        if (UNLIKELY(!in))
            break;
    }
    columns->count = row;
    for (size_t i = 0; i < layout.field_count && row; i++) {
        if (layout.fields[i].member >= 0)
            columns->members[layout.fields[i].member] =
                (struct word_column){words + i * stride, varying >> i & 1 ? SIZE_MAX : 0};
    }
    return row == count;
}

void columns_gather(struct columns *columns, struct record *const *records, size_t count)
{
    size_t stride = start_over(columns, records[0]->kind, RECORD_MAX_FIELDS, count);
    for (size_t i = 0; i < RECORD_MAX_FIELDS; i++) {
        columns->members[i] = (struct word_column){columns->words.items + i * stride, SIZE_MAX};
        for (size_t row = 0; row < count; row++)
            columns->members[i].words[row] = ((const uint64_t *)records[row]->fields)[i];
    }
    for (size_t row = 0; row < count; row++)
        add_tail(columns, records[row]->values, records[row]->value_count, records[row]->text,
                 records[row]->text_bytes);
    columns->count = count;
}

void columns_keep(struct columns *columns, const uint32_t *rows, size_t count)
{
    for (const struct word_column *column = columns->members; column < columns->members + RECORD_MAX_FIELDS; column++) {
        for (size_t i = 0; i < count && column->row_mask; i++)
            column->words[i] = column->words[rows[i]];
    }
    for (size_t i = 0; i < count && columns->tails.count; i++)
        columns->tails.items[i] = columns->tails.items[rows[i]];
    columns->count = count;
}

struct record columns_view_row(const struct columns *columns, size_t row, uint64_t words[RECORD_MAX_FIELDS])
{
    const struct kind_schema *schema = &kind_schemas[columns->kind];
    for (size_t i = 0; i < (schema->has_optional_fields ? RECORD_MAX_FIELDS : schema->struct_words); i++)
        words[i] = word_at(columns->members[i], row);
    const struct tail *tail = &columns->tails.items[row];
    return (struct record){
        columns->kind, tail->value_count, tail->text_bytes, words, columns->values.items + tail->first_value,
        tail->text};
}

struct record *columns_copy_row(const struct columns *columns, size_t row)
{
    const struct tail *tail = &columns->tails.items[row];
    size_t value_bytes = tail->value_count * sizeof(uint64_t);
    struct record *copy =
        must_have(calloc(1, sizeof *copy + RECORD_MAX_FIELDS * sizeof(uint64_t) + value_bytes + tail->text_bytes));
    uint64_t *words = (uint64_t *)(copy + 1);
    *copy = columns_view_row(columns, row, words);
    copy->values = memcpy(words + RECORD_MAX_FIELDS, copy->values, value_bytes);
    copy->text = memcpy(words + RECORD_MAX_FIELDS + tail->value_count, copy->text, tail->text_bytes);
    return copy;
}

void columns_free(struct columns *columns)
{
    array_free(&columns->tails);
    array_free(&columns->values);
    array_free(&columns->words);
}
