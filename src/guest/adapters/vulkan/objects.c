/* What is remembered of a device's objects. */
#include "adapters/vulkan/objects.h"

#include <string.h>

void *object_add(struct device *device, enum object_kind kind, uint64_t handle, void *block)
{
    lock_take(&device->lock);
    void *stale = map_remove(&device->objects[kind], handle);
    bool is_added = block && map_put(&device->objects[kind], handle, block);
    lock_drop(&device->lock);
    free(stale);
    if (is_added)
        return block;
    free(block);
    return NULL;
}

void *object_add_copy(struct device *device, enum object_kind kind, uint64_t handle, const void *bytes, size_t size)
{
    void *block = malloc(size);
    return object_add(device, kind, handle, block ? memcpy(block, bytes, size) : NULL);
}

void *object_find(struct device *device, enum object_kind kind, uint64_t handle)
{
    lock_take(&device->lock);
    void *block = map_get(&device->objects[kind], handle);
    lock_drop(&device->lock);
    return block;
}

void object_remove(struct device *device, enum object_kind kind, uint64_t handle)
{
    object_add(device, kind, handle, NULL);
}
