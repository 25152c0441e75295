/* One call that submits: the commands of its buffers begin, and are gathered into groups. */
#ifndef ADAPTERS_VULKAN_SUBMIT_CALLS_H
#define ADAPTERS_VULKAN_SUBMIT_CALLS_H

#include "adapters/vulkan/fence_recycling.h"

/* Set the first two, and leave the rest zero. */
struct submit_call {
    struct device *device;
    struct queue *queue;
    struct fenced_group *first;
    struct fenced_group *last;
    struct fenced_group *open;
    struct map in_open; /* the recordings whose queries the open group will read, each with its last run */
    uintptr_t run_count;
    bool has_repeats; /* in the open group */
    bool is_in_suspended_pass;
};

/* Whether to close the open group first, since running the buffer would overwrite queries that it has yet to read.
 * Never inside a suspended render pass, where Vulkan allows no copy and no barrier. */
bool submit_call_must_close_before(struct submit_call *call, VkCommandBuffer buffer);

void submit_call_add(struct submit_call *call, VkCommandBuffer buffer);

/* Closes the open group. Returns the buffer that must follow the program's, or NULL. */
VkCommandBuffer submit_call_close_group(struct submit_call *call);

/* Call it right before the driver's submit. Returns the fence to submit with: the program's, or else ours. */
VkFence submit_call_prepare(struct submit_call *call, VkFence programs_fence);

void submit_call_finish(struct submit_call *call, VkFence programs_fence, VkResult result);

#endif
