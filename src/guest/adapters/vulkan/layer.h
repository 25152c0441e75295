/* The Vulkan adapter's place in the chain of layers. */
#ifndef ADAPTERS_VULKAN_LAYER_H
#define ADAPTERS_VULKAN_LAYER_H

#include <pitot/counters.h>
#include <vulkan/vk_layer.h>

#include "adapters/vulkan/runtime.h"
#include "base/compiler.h"
#include "vulkan_table.gen.h"

struct vulkan_command {
    const char *name;
    PFN_vkVoidFunction entry;
    size_t offset; /* in struct vulkan_table */
    bool is_of_device;
};

static inline PFN_vkVoidFunction *table_slot(struct vulkan_table *table, const struct vulkan_command *command)
{
    return (PFN_vkVoidFunction *)((char *)table + command->offset);
}

struct structure_size {
    VkStructureType type;
    size_t bytes;
};

/* Generated: the commands by name, and what can extend a VkDeviceCreateInfo, ending in a size of 0. */
extern const struct vulkan_command vulkan_commands[];
extern const size_t vulkan_command_count;
extern const struct structure_size vulkan_device_structures[];

#endif
