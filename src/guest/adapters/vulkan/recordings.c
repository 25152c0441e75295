/* The life of command buffers and their pools. */
#include "adapters/vulkan/recordings.h"

#include "adapters/vulkan/objects.h"

enum {
    PREVIOUS,
    NEXT,
};

struct command_pool {
    struct recording *first;
    bool may_time;
    bool may_count;
};

struct recording *recording_of(struct device *device, VkCommandBuffer handle)
{
    return object_find(device, OBJECT_RECORDING, (uintptr_t)handle);
}

void command_pool_add(struct device *device, VkCommandPool handle, const VkCommandPoolCreateInfo *info)
{
    if (!device->traced || info->queueFamilyIndex >= device->family_count)
        return;
    const VkQueueFamilyProperties *family = &device->families[info->queueFamilyIndex];
    /* Other queues cannot reset or copy a query, and protected buffers cannot have one. */
    bool may_query = (family->queueFlags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT)) &&
                     !(info->flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT);
    struct command_pool pool = {NULL, may_query && family->timestampValidBits, may_query && device->has_statistics};
    object_add_copy(device, OBJECT_COMMAND_POOL, (uintptr_t)handle, &pool, sizeof pool);
}

void recordings_add(struct device *device, const VkCommandBufferAllocateInfo *info, const VkCommandBuffer *handles)
{
    struct command_pool *pool = object_find(device, OBJECT_COMMAND_POOL, (uintptr_t)info->commandPool);
    for (uint32_t i = 0; pool && i < info->commandBufferCount; i++) {
        struct recording blank = {handles[i],          info->commandPool,
                                  {NULL, pool->first}, info->level == VK_COMMAND_BUFFER_LEVEL_SECONDARY,
                                  pool->may_time,      .may_count = pool->may_count};
        struct recording *added =
            object_add_copy(device, OBJECT_RECORDING, (uintptr_t)handles[i], &blank, sizeof blank);
        if (added && pool->first)
            pool->first->neighbours[PREVIOUS] = added;
        pool->first = added ? added : pool->first;
    }
}

/* The device has finished with them: our copy of their results ran in the same batch as the buffer itself. */
static void give_chunks_back(struct device *device, struct recording *recording)
{
    lock_take(&device->lock);
    for (struct query_chunk *chunk; (chunk = recording->chunks); device->idle_chunks = chunk) {
        recording->chunks = chunk->next;
        chunk->next = device->idle_chunks;
    }
    lock_drop(&device->lock);
}

static void remove_recording(struct device *device, struct command_pool *pool, struct recording *recording)
{
    struct recording *previous = recording->neighbours[PREVIOUS];
    struct recording *next = recording->neighbours[NEXT];
    *(previous ? &previous->neighbours[NEXT] : &pool->first) = next;
    if (next)
        next->neighbours[PREVIOUS] = previous;
    give_chunks_back(device, recording);
    array_free(&recording->operations);
    object_remove(device, OBJECT_RECORDING, (uintptr_t)recording->handle);
}

void recordings_remove(struct device *device, uint32_t count, const VkCommandBuffer *handles)
{
    for (uint32_t i = 0; i < count; i++) {
        struct recording *recording = recording_of(device, handles[i]);
        if (recording)
            remove_recording(device, object_find(device, OBJECT_COMMAND_POOL, (uintptr_t)recording->pool), recording);
    }
}

static void empty_pool(struct device *device, struct command_pool *pool)
{
    while (pool && pool->first)
        remove_recording(device, pool, pool->first);
}

void command_pool_remove(struct device *device, VkCommandPool handle)
{
    empty_pool(device, object_find(device, OBJECT_COMMAND_POOL, (uintptr_t)handle));
    object_remove(device, OBJECT_COMMAND_POOL, (uintptr_t)handle);
}

void recordings_destroy(struct device *device)
{
    MAP_EACH (entry, &device->objects[OBJECT_COMMAND_POOL])
        empty_pool(device, entry->value);
    for (struct query_chunk *chunk; (chunk = device->idle_chunks); free(chunk)) {
        device->idle_chunks = chunk->next;
        device->next.vkDestroyQueryPool(device->handle, chunk->timestamps, NULL);
        device->next.vkDestroyQueryPool(device->handle, chunk->statistics, NULL);
    }
}

void recording_restart(struct device *device, VkCommandBuffer handle, const VkCommandBufferBeginInfo *info)
{
    struct recording *recording = recording_of(device, handle);
    if (!recording)
        return;
    give_chunks_back(device, recording);
    recording->operations.count = 0;
    recording->open = (struct open_operation){0};
    recording->bound = (struct pipeline){0};
    recording->pass_state = PASS_UNCHANGED;
    recording->is_in_programs_query =
        recording->is_secondary && info->pInheritanceInfo && info->pInheritanceInfo->pipelineStatistics;
}
