/* The fields that the schema lets runtimes fill by attributes. No code knows their names. */
#ifndef AGENT_OPTIONAL_FIELDS_H
#define AGENT_OPTIONAL_FIELDS_H

#include "agent/sender.h"
#include "base/private_api.h"

enum {
    NO_FIELD = -1
};

void optional_fields_initialize(void);

/* The place of the field that has the attribute's name and can hold its value, in spans of this kind. Or NO_FIELD. */
int optional_field_for(pitot_kind kind, const pitot_attribute *attribute);

void optional_fields_set(struct optional_fields *fields, uint32_t place, uint64_t word);

/* Puts in those of the attributes that have a field. False if there was no room to define a string. */
bool optional_fields_take(struct optional_fields *fields, struct sender *sender, pitot_kind kind,
                          struct attribute_list attributes);

/* The same for one attribute, whose place is known. */
bool optional_fields_put(struct optional_fields *fields, struct sender *sender, pitot_kind kind, uint32_t place,
                         const pitot_attribute *attribute);

#endif
