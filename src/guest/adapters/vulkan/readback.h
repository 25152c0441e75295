/* A command buffer of ours that follows the program's in a batch. It copies their queries to memory that the host can
 * see, and then sets a word there. So results are read with no wait, and survive the next run of the same buffer. */
#ifndef ADAPTERS_VULKAN_READBACK_H
#define ADAPTERS_VULKAN_READBACK_H

#include "adapters/vulkan/recordings.h"

/* One command of one submission. */
struct launched {
    pitot_span span;
    const struct query_chunk *chunk;
    const struct recording *recording;
    uintptr_t run; /* of its recording, as its launch counts them */
    uint32_t place;
    bool is_timed;
    bool is_counted;
};

/* The words of the memory are this one, two stamps for each command, and then a count for each. */
enum {
    WORD_DONE,
    FIRST_RESULT_WORD,
};

/* One allocation, shared by many read-backs of a queue, since a device may allow only 4,096. It is in the device's
 * store, and lasts as long as the device. */
struct readback_block {
    VkBuffer buffer;
    VkDeviceMemory memory;
    uint64_t *words;
    size_t bytes;
};

/* A zeroed one has nothing yet. */
struct readback {
    VkCommandBuffer commands;
    VkBuffer buffer; /* its block's */
    size_t offset_bytes;
    size_t bytes;
    uint64_t *words;
};

/* The device must have finished with it. False if it could not be recorded. */
bool readback_record(struct readback *readback, struct device *device, struct queue *queue,
                     const struct launched *commands, size_t count);

static inline bool readback_is_done(const struct readback *readback)
{
    return __atomic_load_n(&readback->words[WORD_DONE], __ATOMIC_ACQUIRE) != 0;
}

#endif
