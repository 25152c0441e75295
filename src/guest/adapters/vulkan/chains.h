/* Searches the chains of structures and the lists of names that Vulkan's calls take. */
#ifndef ADAPTERS_VULKAN_CHAINS_H
#define ADAPTERS_VULKAN_CHAINS_H

#include <stdbool.h>

#include <vulkan/vk_layer.h>

/* The first structure of this type in a pNext chain, or NULL. */
const void *chain_find(const void *next, VkStructureType type);

/* The loader's own structure for this `function` in a pNext chain, or NULL. */
void *chain_find_loaders(const void *next, VkStructureType type, VkLayerFunction function);

bool names_include(const char *const *names, uint32_t count, const char *name);

#endif
