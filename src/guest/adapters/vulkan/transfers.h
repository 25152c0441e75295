/* Allocations, and the sizes and directions of copies. A size that is unknown is 0. */
#ifndef ADAPTERS_VULKAN_TRANSFERS_H
#define ADAPTERS_VULKAN_TRANSFERS_H

#include "adapters/vulkan/devices.h"

struct format_size {
    VkFormat format;
    uint32_t block_bytes;
    uint32_t block_width;
    uint32_t block_height;
    uint32_t plane_bytes[3]; /* of a texel in each plane, if it has planes */
};

/* Generated. It ends in a size of 0. */
extern const struct format_size vulkan_formats[];

void memory_add(struct device *device, VkDeviceMemory handle, const VkMemoryAllocateInfo *info);
void memory_remove(struct device *device, VkDeviceMemory handle);
void buffer_add(struct device *device, VkBuffer handle, const VkBufferCreateInfo *info);
void buffer_bind(struct device *device, VkBuffer handle, VkDeviceMemory memory);
void image_add(struct device *device, VkImage handle, const VkImageCreateInfo *info);

/* A null handle stands for an image. */
pitot_direction copy_direction(struct device *device, VkBuffer source, VkBuffer destination);

uint64_t buffer_fill_bytes(struct device *device, VkBuffer handle, VkDeviceSize offset, VkDeviceSize size);
uint64_t image_region_bytes(struct device *device, VkImage handle, const VkImageSubresourceLayers *layers,
                            const VkExtent3D *extent);

#endif
