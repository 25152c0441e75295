/* The Vulkan adapter's place in the chain of layers. */
#ifndef ADAPTERS_VULKAN_LAYER_H
#define ADAPTERS_VULKAN_LAYER_H

#include <stdatomic.h>

#include <pitot/counters.h>
#include <vulkan/vk_layer.h>

#include "base/compiler.h"
#include "vulkan_table.gen.h"

struct vulkan_command {
    const char *name;
    PFN_vkVoidFunction entry;
    size_t offset; /* in struct vulkan_table */
    bool is_of_device;
};

struct structure_size {
    VkStructureType type;
    size_t bytes;
};

/* Generated: the commands by name, and what can extend a VkDeviceCreateInfo, ending in a size of 0. */
extern const struct vulkan_command vulkan_commands[];
extern const size_t vulkan_command_count;
extern const struct structure_size vulkan_device_structures[];

extern pitot_runtime *vulkan_runtime;

/* Instances or devices, by the loader's key at the start of each of their dispatchable handles. A look-up takes no
 * lock, and an entry is reused but never freed. */
struct owner_entry {
    _Atomic(const void *) key;
    void *owner;
    struct owner_entry *next;
};

typedef _Atomic(struct owner_entry *) owner_list;

bool owner_add(owner_list *list, const void *handle, void *owner);
void owner_remove(owner_list *list, const void *handle);

/* The handle must be live. */
static inline void *owner_find(owner_list *list, const void *handle)
{
    const struct owner_entry *entry = atomic_load_explicit(list, memory_order_acquire);
    while (UNLIKELY(atomic_load_explicit(&entry->key, memory_order_acquire) != *(const void *const *)handle))
        entry = entry->next;
    return entry->owner;
}

struct instance {
    struct vulkan_table next; /* the adapter's own calls go here, so they are not traced */
    VkInstance handle;
    PFN_vkGetInstanceProcAddr find_next;
    bool has_properties_2; /* which calibrated timestamps need */
};

extern owner_list vulkan_instances;

static inline struct instance *instance_of(const void *handle)
{
    return owner_find(&vulkan_instances, handle);
}

VkResult instance_create(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *allocator, VkInstance *handle);
void instance_destroy(VkInstance handle, const VkAllocationCallbacks *allocator);

/* The first structure of this type in a pNext chain, or NULL. */
const void *chain_find(const void *next, VkStructureType type);

/* The loader's own structure for this `function` in a pNext chain, or NULL. */
void *chain_find_loaders(const void *next, VkStructureType type, VkLayerFunction function);

bool names_include(const char *const *names, uint32_t count, const char *name);

void vulkan_warn(const char *message);

#endif
