/* What Pitot turns on in a device. */
#include "adapters/vulkan/features.h"

#include <string.h>

#include "adapters/vulkan/chains.h"

enum {
    MAX_TIME_DOMAINS = 16
};

static bool has_extension(const struct instance *instance, VkPhysicalDevice physical, const char *name)
{
    uint32_t count = 0;
    instance->next.vkEnumerateDeviceExtensionProperties(physical, NULL, &count, NULL);
    VkExtensionProperties *extensions = calloc(count + 1, sizeof *extensions);
    bool is_there = false;
    if (extensions && instance->next.vkEnumerateDeviceExtensionProperties(physical, NULL, &count, extensions) >= 0) {
        for (uint32_t i = 0; i < count; i++)
            is_there |= strcmp(extensions[i].extensionName, name) == 0;
    }
    free(extensions);
    return is_there;
}

static bool can_calibrate(const struct instance *instance, VkPhysicalDevice physical)
{
    VkTimeDomainEXT domains[MAX_TIME_DOMAINS];
    uint32_t count = MAX_TIME_DOMAINS;
    if (!instance->has_properties_2 || !instance->next.vkGetPhysicalDeviceCalibrateableTimeDomainsEXT ||
        !has_extension(instance, physical, VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME) ||
        instance->next.vkGetPhysicalDeviceCalibrateableTimeDomainsEXT(physical, &count, domains) < 0)
        return false;
    while (count > 0 && domains[count - 1] != VK_TIME_DOMAIN_DEVICE_EXT)
        count--;
    return count > 0;
}

static bool add_calibration(struct features *features)
{
    VkDeviceCreateInfo *info = &features->info;
    const char *name = VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME;
    if (names_include(info->ppEnabledExtensionNames, info->enabledExtensionCount, name))
        return true;
    features->extensions = calloc(info->enabledExtensionCount + 1, sizeof(const char *));
    if (!features->extensions)
        return false;
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++)
        features->extensions[i] = info->ppEnabledExtensionNames[i];
    features->extensions[info->enabledExtensionCount++] = name;
    info->ppEnabledExtensionNames = features->extensions;
    return true;
}

/* 0 for a structure that is newer than our headers. */
static size_t size_of(VkStructureType type)
{
    if (type == VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO)
        return sizeof(VkLayerDeviceCreateInfo);
    const struct structure_size *known = vulkan_device_structures;
    while (known->bytes && known->type != type)
        known++;
    return known->bytes;
}

/* Copies the chain up to its VkPhysicalDeviceFeatures2, and returns the copy of that. NULL if it cannot. */
static VkPhysicalDeviceFeatures2 *copy_chain(struct features *features)
{
    for (const void **link = &features->info.pNext;;) {
        const VkBaseInStructure *original = *link;
        size_t bytes = size_of(original->sType);
        VkBaseInStructure *copy = bytes ? malloc(bytes) : NULL;
        if (!copy || !array_push(&features->copies, copy)) {
            free(copy);
            return NULL;
        }
        *link = memcpy(copy, original, bytes);
        if (copy->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2)
            return (VkPhysicalDeviceFeatures2 *)copy;
        link = (const void **)&copy->pNext;
    }
}

static const char *add_statistics(struct features *features, const struct instance *instance, VkPhysicalDevice physical)
{
    VkPhysicalDeviceFeatures supported;
    instance->next.vkGetPhysicalDeviceFeatures(physical, &supported);
    if (!supported.pipelineStatisticsQuery)
        return "the device has no pipeline statistics; work_items is the nearest";
    VkPhysicalDeviceFeatures *enabled = &features->core;
    if (chain_find(features->info.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2)) {
        VkPhysicalDeviceFeatures2 *copy = copy_chain(features);
        if (!copy)
            return "the program asks for features that are newer than Pitot's Vulkan headers; build Pitot again";
        enabled = &copy->features;
    } else {
        if (features->info.pEnabledFeatures)
            *enabled = *features->info.pEnabledFeatures;
        features->info.pEnabledFeatures = enabled;
    }
    enabled->pipelineStatisticsQuery = VK_TRUE;
    return NULL;
}

void features_add(struct features *features, const struct instance *instance, VkPhysicalDevice physical,
                  bool wants_statistics)
{
    features->has_calibration = can_calibrate(instance, physical) && add_calibration(features);
    features->no_statistics = wants_statistics ? add_statistics(features, instance, physical)
                                               : "the device was created before counting was started; start it earlier";
}

void features_free(struct features *features)
{
    ARRAY_EACH (copy, &features->copies)
        free(*copy);
    array_free(&features->copies);
    free(features->extensions);
}
