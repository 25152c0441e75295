/* Definitions, which each thread sends ahead of its first record that needs them. Each function returns false if
 * there was no room, and then that record must not be written. */
#ifndef AGENT_DEFINITIONS_H
#define AGENT_DEFINITIONS_H

#include <pitot/tool.h>

#include "agent/sender.h"
#include "base/private_api.h"

static inline uint32_t *defined_slot(struct sender *sender, uint32_t id)
{
    return &sender->defined[id % DEFINED_SLOTS];
}

static inline bool is_defined(struct sender *sender, uint32_t id)
{
    return *defined_slot(sender, id) == id;
}

bool define_runtime(struct sender *sender, const pitot_runtime_description *runtime); /* only if it is needed */
bool define_operation(struct sender *sender, const pitot_record *call);
bool define_device(struct sender *sender, const pitot_runtime_description *runtime,
                   const pitot_device_description *device);
bool define_counter_set(struct sender *sender, const pitot_record *record);
bool define_string(struct sender *sender, uint32_t id, const char *text);

static inline bool ensure_string(struct sender *sender, uint32_t id, const char *text)
{
    return is_defined(sender, id) || define_string(sender, id, text);
}

/* The listener for the names that the program gives. It opens the sender itself. */
void record_given_name(const struct given_name *name);

#endif
