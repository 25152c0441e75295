/* How a stream describes its kinds of record. */
#include "tracefile/stored_kind.h"

#include <string.h>

enum {
    STEP_SHIFT = 8 /* in a guess, above its base */
};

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
