/* Searches the chains of structures and the lists of names that Vulkan's calls take. */
#include "adapters/vulkan/chains.h"

#include <string.h>

const void *chain_find(const void *next, VkStructureType type)
{
    const VkBaseInStructure *structure = next;
    while (structure && structure->sType != type)
        structure = structure->pNext;
    return structure;
}

void *chain_find_loaders(const void *next, VkStructureType type, VkLayerFunction function)
{
    const VkLayerDeviceCreateInfo *info = chain_find(next, type); /* the instance's begins alike */
    while (info && info->function != function)
        info = chain_find(info->pNext, type);
    return (void *)info;
}

bool names_include(const char *const *names, uint32_t count, const char *name)
{
    for (uint32_t i = 0; i < count; i++) {
        if (strcmp(names[i], name) == 0)
            return true;
    }
    return false;
}
