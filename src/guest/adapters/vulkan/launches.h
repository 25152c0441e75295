/* One call that submits: the commands of its buffers begin, and are gathered into flights. */
#ifndef ADAPTERS_VULKAN_LAUNCHES_H
#define ADAPTERS_VULKAN_LAUNCHES_H

#include "adapters/vulkan/flights.h"

/* Set the first two, and leave the rest zero. */
struct launch {
    struct device *device;
    struct queue *queue;
    struct flight *first;
    struct flight *last;
    struct flight *open;
    struct map in_open; /* the recordings whose queries the open flight will read, each with its last run */
    uintptr_t run_count;
    bool has_repeats; /* in the open flight */
    bool is_in_suspended_pass;
};

/* Whether to close the open flight first, since running the buffer would overwrite queries that it has yet to read.
 * Never inside a suspended render pass, where Vulkan allows no copy and no barrier. */
bool launch_must_close_before(struct launch *launch, VkCommandBuffer buffer);

void launch_add(struct launch *launch, VkCommandBuffer buffer);

/* Closes the open flight. Returns the buffer that must follow the program's, or NULL. */
VkCommandBuffer launch_close_flight(struct launch *launch);

/* Call it right before the driver's submit. Returns the fence to submit with: the program's, or else ours. */
VkFence launch_prepare(struct launch *launch, VkFence programs_fence);

void launch_finish(struct launch *launch, VkFence programs_fence, VkResult result);

#endif
