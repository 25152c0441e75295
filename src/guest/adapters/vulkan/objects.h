/* What is remembered of a device's objects, by kind and handle. Each is one block from malloc(), and is used only as
 * Vulkan lets the program use the object itself, so only the maps need the lock. */
#ifndef ADAPTERS_VULKAN_OBJECTS_H
#define ADAPTERS_VULKAN_OBJECTS_H

#include "adapters/vulkan/devices.h"

/* Takes over the block, which may be NULL. Returns it, or NULL if it could not be kept. */
void *object_add(struct device *device, enum object_kind kind, uint64_t handle, void *block);

/* The same, for a copy of `size` bytes. */
void *object_add_copy(struct device *device, enum object_kind kind, uint64_t handle, const void *bytes, size_t size);

/* NULL if it is not known. */
void *object_find(struct device *device, enum object_kind kind, uint64_t handle);

void object_remove(struct device *device, enum object_kind kind, uint64_t handle);

#endif
