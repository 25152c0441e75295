/* The texts of a record, and its copies. */
#include "model/records.h"

#include <stdlib.h>
#include <string.h>

#include "model/schema.h"

const char *record_text(const struct record *record, size_t index)
{
    size_t offset = 0;
    for (; index > 0 && offset < record->text_bytes; index--)
        offset += strlen(record->text + offset) + 1;
    return offset < record->text_bytes ? record->text + offset : "";
}

struct record *record_clone(const struct record *record)
{
    size_t field_count = kind_schemas[record->kind].struct_words;
    size_t words = field_count + record->value_count;
    struct record *clone = malloc(sizeof *clone + words * sizeof(uint64_t) + record->text_bytes);
    if (!clone)
        return NULL;
    uint64_t *fields = (uint64_t *)(clone + 1);
    *clone = *record;
    clone->fields = memcpy(fields, record->fields, field_count * sizeof(uint64_t));
    clone->values = fields + field_count;
    clone->text = (const char *)(fields + words);
    if (record->value_count)
        memcpy(fields + field_count, record->values, record->value_count * sizeof(uint64_t));
    if (record->text_bytes)
        memcpy(fields + words, record->text, record->text_bytes);
    return clone;
}
