/* What Pitot turns on in a device, beyond what the program asked for. The program's structures are never changed. */
#ifndef ADAPTERS_VULKAN_FEATURES_H
#define ADAPTERS_VULKAN_FEATURES_H

#include "adapters/vulkan/instances.h"
#include "base/array.h"

/* Set `info` to a copy of the program's, and leave the rest zero. */
struct features {
    VkDeviceCreateInfo info;
    const char *no_statistics; /* NULL, or why */
    bool has_calibration;
    const char **extensions; /* NULL unless we added one */
    VkPhysicalDeviceFeatures core;
    ARRAY(void *) copies; /* of the start of the chain */
};

void features_add(struct features *features, const struct instance *instance, VkPhysicalDevice physical,
                  bool wants_statistics);
void features_free(struct features *features);

#endif
