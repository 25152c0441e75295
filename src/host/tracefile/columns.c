/* The records of one block as columns. */
#include "tracefile/columns.h"

#include <string.h>

#include "support/messages.h"

size_t columns_start_over(struct columns *columns, enum record_kind kind, size_t column_count, size_t row_count)
{
    size_t stride = column_stride(row_count);
    columns->kind = kind;
    columns->count = columns->tails.count = columns->values.count = 0;
    if (column_count * stride > columns->words.capacity)
        array_free(&columns->words);
    must(array_reserve(&columns->words, column_count * stride));
    for (size_t i = 0; i < RECORD_MAX_FIELDS; i++)
        columns->members[i] = (struct word_column){&columns->zero, 0};
    return stride;
}

void columns_add_tail(struct columns *columns, const uint64_t *values, uint64_t value_count, const char *text,
                      uint64_t text_bytes)
{
    size_t first = columns->values.count;
    must(array_reserve(&columns->values, first + RECORD_MAX_VALUES) &&
         array_push(&columns->tails, (struct tail){text, (uint32_t)text_bytes, (uint32_t)value_count, first}));
    memcpy(columns->values.items + first, values, value_count * sizeof *values);
    columns->values.count += value_count;
}

void columns_gather(struct columns *columns, struct record *const *records, size_t count)
{
    size_t stride = columns_start_over(columns, records[0]->kind, RECORD_MAX_FIELDS, count);
    for (size_t i = 0; i < RECORD_MAX_FIELDS; i++) {
        columns->members[i] = (struct word_column){columns->words.items + i * stride, SIZE_MAX};
        for (size_t row = 0; row < count; row++)
            columns->members[i].words[row] = ((const uint64_t *)records[row]->fields)[i];
    }
    for (size_t row = 0; row < count; row++)
        columns_add_tail(columns, records[row]->values, records[row]->value_count, records[row]->text,
                         records[row]->text_bytes);
    columns->count = count;
}

void columns_keep(struct columns *columns, const uint32_t *rows, size_t count)
{
    size_t first_moved = 0;
    while (first_moved < count && rows[first_moved] == first_moved)
        first_moved++;
    for (const struct word_column *column = columns->members; column < columns->members + RECORD_MAX_FIELDS; column++) {
        for (size_t i = column->row_mask ? first_moved : count; i < count; i++)
            column->words[i] = column->words[rows[i]];
    }
    for (size_t i = first_moved; i < count && columns->tails.count; i++)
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
