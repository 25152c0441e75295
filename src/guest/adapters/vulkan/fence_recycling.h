/* Fence recycling. A group holds the commands that one read-back follows. It ends when that has set its word, and is
 * used again once a fence of ours shows that the device is done with it. */
#ifndef ADAPTERS_VULKAN_FENCE_RECYCLING_H
#define ADAPTERS_VULKAN_FENCE_RECYCLING_H

#include "adapters/vulkan/readback.h"

struct fenced_group {
    struct fenced_group *next;
    struct readback readback;
    ARRAY(struct launched) commands;
    bool has_readback; /* else there was no memory for one, and only a fence shows that it is over */
    VkFence fence;
    bool is_fenced; /* the last group of a submission has the fence for them all */
    uint64_t host_ns;
    uint64_t submit_stamp;
    bool has_submit_stamp;
};

/* These five are for the thread that submits to the queue. This one finds the groups that can be used again. */
void fenced_groups_recycle(struct device *device, struct queue *queue);

/* An empty group, or NULL if there is no memory. */
struct fenced_group *fenced_group_take(struct queue *queue);

/* Ends its commands as cancelled, and makes it idle. */
void fenced_group_cancel(struct queue *queue, struct fenced_group *group);

/* An unsignalled fence, or the null handle. */
VkFence fenced_group_fence(const struct device *device, struct fenced_group *group);

/* Lists the groups, linked by `next`, that the driver has accepted. */
void fenced_groups_add(struct device *device, struct queue *queue, struct fenced_group *first);

/* Ends the commands that are over. It never waits for the device. */
void fenced_groups_collect(struct device *device);

/* The device is lost: what is not over has failed. */
void fenced_groups_fail(struct device *device);

void fenced_groups_destroy(struct device *device);

#endif
