/* The rows that are made from a part of a record. */
#include "views/detail_rows.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "support/messages.h"
#include "support/unicode.h"
#include "support/units.h"

static struct short_text format_word(uint64_t word, pitot_type type)
{
    struct short_text result;
    double real;
    memcpy(&real, &word, sizeof real);
    if (type == PITOT_TYPE_SIGNED)
        snprintf(result.text, sizeof result.text, "%" PRId64, (int64_t)word);
    else if (type == PITOT_TYPE_UNSIGNED)
        snprintf(result.text, sizeof result.text, "%" PRIu64, word);
    else if (type == PITOT_TYPE_DOUBLE)
        result = format_real(real);
    else
        snprintf(result.text, sizeof result.text, "0x%" PRIx64, word);
    return result;
}

/* A string's word says whether there is one, and its text is then `text`. */
static const char *keep_as_text(struct row_buffer *buffer, uint64_t word, pitot_type type, const char *text)
{
    if (type != PITOT_TYPE_STRING) {
        struct short_text number = format_word(word, type);
        return row_buffer_keep(buffer, number.text, strlen(number.text));
    }
    if (!word)
        return NULL;
    char *valid = text_made_valid(text);
    text = row_buffer_keep(buffer, valid, strlen(valid));
    free(valid);
    return text;
}

/* What a call returned besides its result follows its arguments, under the name "return". */
void add_argument_rows(struct row_buffer *buffer, const struct batch *calls, size_t row)
{
    const struct operation *operation = calls->operation[row];
    uint64_t words[RECORD_MAX_FIELDS];
    struct record record = columns_view_row(calls->stored, row, words);
    size_t next_text = 0;
    for (uint32_t i = 0; i < MIN(record.value_count, operation->parameter_count + 1); i++) {
        pitot_parameter parameter =
            i < operation->parameter_count ? operation->parameters[i] : (pitot_parameter){"return", operation->returns};
        if (parameter.type == PITOT_TYPE_NONE)
            continue;
        bool has_text = parameter.type == PITOT_TYPE_STRING && record.values[i];
        const char *value =
            keep_as_text(buffer, record.values[i], parameter.type, has_text ? record_text(&record, next_text++) : "");
        ADD_ROW(buffer, {batch_id(calls, row)}, {i}, AS_TEXT(parameter.name), AS_TEXT(value));
    }
}

void add_stack_rows(struct row_buffer *buffer, const struct batch *calls, size_t row)
{
    const char *rest = batch_stack(calls, row);
    for (int64_t depth = 0; rest && *rest && *rest != '\n'; depth++) {
        size_t length = strcspn(rest, "\n");
        const char *frame = row_buffer_keep(buffer, rest, length);
        ADD_ROW(buffer, {batch_id(calls, row)}, {depth}, AS_TEXT(frame));
        rest += length + (rest[length] == '\n');
    }
}

void add_attribute_row(struct row_buffer *buffer, const struct batch *attributes, size_t row)
{
    static const char *const type_names[] = {[FIELD_INTEGER] = "integer", [FIELD_REAL] = "real", [FIELD_TEXT] = "text"};
    uint64_t words[RECORD_MAX_FIELDS];
    struct record record = columns_view_row(attributes->stored, row, words);
    const struct attribute_record *attribute = record.fields;
    union cell value = {(int64_t)attribute->value};
    enum field_type type = attribute->type == PITOT_TYPE_DOUBLE ? FIELD_REAL : FIELD_TEXT;
    if (attribute->type == PITOT_TYPE_SIGNED ? value.integer != UNKNOWN
                                             : attribute->type == PITOT_TYPE_UNSIGNED && value.integer >= 0)
        type = FIELD_INTEGER;
    if (type == FIELD_TEXT)
        value.text = keep_as_text(buffer, attribute->value, (pitot_type)MIN(attribute->type, PITOT_TYPE_STRING),
                                  record_text(&record, 0));
    const char *kernel = attribute->kernel ? definitions_name(attributes->definitions, attribute->kernel) : NULL;
    must(array_push(&buffer->types, (uint8_t)type));
    ADD_ROW(buffer, {batch_reference(attributes, MEMBER(attribute_record, owner_id), row)},
            AS_TEXT(attributes->name[row]), value, AS_TEXT(type_names[type]), AS_TEXT(kernel),
            {attributes->process->id});
}
