/* Definitions, which each thread sends ahead of its first record that needs them. Each function returns false if
 * there was no room, and then that record must not be written. */
#ifndef AGENT_DEFINITIONS_H
#define AGENT_DEFINITIONS_H

#include <pitot/tool.h>

#include "agent/outlet.h"
#include "base/private_api.h"

static inline uint32_t *defined_slot(struct outlet *outlet, uint32_t id)
{
    return &outlet->defined[id % DEFINED_SLOTS];
}

static inline bool is_defined(struct outlet *outlet, uint32_t id)
{
    return *defined_slot(outlet, id) == id;
}

bool define_runtime(struct outlet *outlet, const pitot_runtime_description *runtime); /* only if it is needed */
bool define_operation(struct outlet *outlet, const pitot_record *call);
bool define_device(struct outlet *outlet, const pitot_record *command);
bool define_counter_set(struct outlet *outlet, const pitot_record *record);
bool define_name(struct outlet *outlet, const pitot_record *record);

/* The listener for the names that the program gives. It opens the outlet itself. */
void record_given_name(const struct given_name *name);

#endif
