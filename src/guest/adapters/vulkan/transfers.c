/* Allocations, and the sizes and directions of copies. */
#include "adapters/vulkan/transfers.h"

#include "adapters/vulkan/objects.h"

#define TRANSFER_USAGE ((uint64_t)(VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT))

/* VkBufferUsageFlags2CreateInfo, which the headers may be too old to have. It overrides a buffer's own usage. */
#define WIDE_USAGE_TYPE ((VkStructureType)1000470006)
struct wide_usage {
    VkBaseInStructure base;
    uint64_t usage;
};

struct memory {
    pitot_span span;
    VkMemoryPropertyFlags properties;
};

struct buffer {
    VkDeviceSize bytes;
    bool is_for_staging;
    bool is_on_host;
};

struct image {
    const struct format_size *format;
    uint32_t layer_count;
};

void memory_add(struct device *device, VkDeviceMemory handle, const VkMemoryAllocateInfo *info)
{
    struct memory memory = {0, device->memory.memoryTypes[info->memoryTypeIndex % VK_MAX_MEMORY_TYPES].propertyFlags};
    pitot_allocation_info allocation = {sizeof allocation, vulkan_runtime, (uintptr_t)handle, info->allocationSize};
    (void)pitot_allocation_begin(&allocation, &memory.span);
    object_add_copy(device, OBJECT_MEMORY, (uintptr_t)handle, &memory, sizeof memory);
}

void memory_remove(struct device *device, VkDeviceMemory handle)
{
    const struct memory *memory = object_find(device, OBJECT_MEMORY, (uintptr_t)handle);
    if (memory)
        (void)pitot_span_end(memory->span, PITOT_STATE_DONE, NULL);
    object_remove(device, OBJECT_MEMORY, (uintptr_t)handle);
}

void buffer_add(struct device *device, VkBuffer handle, const VkBufferCreateInfo *info)
{
    const struct wide_usage *wide = chain_find(info->pNext, WIDE_USAGE_TYPE);
    uint64_t usage = wide ? wide->usage : info->usage;
    struct buffer buffer = {.bytes = info->size, .is_for_staging = !(usage & ~TRANSFER_USAGE)};
    object_add_copy(device, OBJECT_BUFFER, (uintptr_t)handle, &buffer, sizeof buffer);
}

/* Where memory is both the host's and the device's, it is the buffer's use that tells. */
void buffer_bind(struct device *device, VkBuffer handle, VkDeviceMemory memory_handle)
{
    struct buffer *buffer = object_find(device, OBJECT_BUFFER, (uintptr_t)handle);
    const struct memory *memory = object_find(device, OBJECT_MEMORY, (uintptr_t)memory_handle);
    if (buffer && memory)
        buffer->is_on_host = (memory->properties & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT) &&
                             (buffer->is_for_staging || !(memory->properties & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT));
}

void image_add(struct device *device, VkImage handle, const VkImageCreateInfo *info)
{
    struct image image = {vulkan_formats, info->arrayLayers};
    while (image.format->block_bytes && image.format->format != info->format)
        image.format++;
    object_add_copy(device, OBJECT_IMAGE, (uintptr_t)handle, &image, sizeof image);
}

static bool is_on_host(struct device *device, VkBuffer handle)
{
    const struct buffer *buffer = object_find(device, OBJECT_BUFFER, (uintptr_t)handle);
    return buffer && buffer->is_on_host;
}

pitot_direction copy_direction(struct device *device, VkBuffer source, VkBuffer destination)
{
    bool is_from_host = is_on_host(device, source);
    if (is_from_host == is_on_host(device, destination))
        return PITOT_COPY_ON_DEVICE;
    return is_from_host ? PITOT_COPY_TO_DEVICE : PITOT_COPY_TO_HOST;
}

uint64_t buffer_fill_bytes(struct device *device, VkBuffer handle, VkDeviceSize offset, VkDeviceSize size)
{
    if (size != VK_WHOLE_SIZE)
        return size;
    const struct buffer *buffer = object_find(device, OBJECT_BUFFER, (uintptr_t)handle);
    return buffer ? (buffer->bytes - offset) / sizeof(uint32_t) * sizeof(uint32_t) : 0;
}

uint64_t image_region_bytes(struct device *device, VkImage handle, const VkImageSubresourceLayers *layers,
                            const VkExtent3D *extent)
{
    const struct image *image = object_find(device, OBJECT_IMAGE, (uintptr_t)handle);
    if (!image || !image->format->block_bytes)
        return 0;
    const struct format_size *format = image->format;
    /* An image has depth or layers, never both. A copy from layers into depth gives their number in both places. */
    uint32_t layer_count = MIN(layers->layerCount, image->layer_count - layers->baseArrayLayer);
    uint64_t slices = MAX(extent->depth, layer_count);
    for (size_t plane = 0; plane < COUNT_OF(format->plane_bytes); plane++) {
        if (layers->aspectMask & (VkImageAspectFlags)VK_IMAGE_ASPECT_PLANE_0_BIT << plane)
            return slices * extent->width * extent->height * format->plane_bytes[plane];
    }
    return slices * howmany(extent->width, format->block_width) * howmany(extent->height, format->block_height) *
           format->block_bytes;
}
