/* Commands in flight. A flight holds those that one read-back follows. It ends when that has set its word, and is used
 * again once a fence of ours shows that the device is done with it. */
#ifndef ADAPTERS_VULKAN_FLIGHTS_H
#define ADAPTERS_VULKAN_FLIGHTS_H

#include "adapters/vulkan/readback.h"

struct flight {
    struct flight *next;
    struct readback readback;
    ARRAY(struct launched) commands;
    bool has_readback; /* else there was no memory for one, and only a fence shows that it is over */
    VkFence fence;
    bool is_fenced; /* the last flight of a submission has the fence for them all */
    uint64_t host_ns;
    uint64_t submit_stamp;
    bool has_submit_stamp;
};

/* These five are for the thread that submits to the queue. This one finds the flights that can be used again. */
void flights_recycle(struct device *device, struct queue *queue);

/* An empty flight, or NULL if there is no memory. */
struct flight *flight_take(struct queue *queue);

/* Ends its commands as cancelled, and makes it idle. */
void flight_cancel(struct queue *queue, struct flight *flight);

/* An unsignalled fence, or the null handle. */
VkFence flight_fence(const struct device *device, struct flight *flight);

/* Lists the flights, linked by `next`, that the driver has accepted. */
void flights_add(struct device *device, struct queue *queue, struct flight *first);

/* Ends the commands that are over. It never waits for the device. */
void flights_collect(struct device *device);

/* The device is lost: what is not over has failed. */
void flights_fail(struct device *device);

void flights_destroy(struct device *device);

#endif
