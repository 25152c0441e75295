/* Devices, and streams as their queues, by CUPTI's ids. Safe from any thread. */
#ifndef ADAPTERS_CUDA_DEVICES_H
#define ADAPTERS_CUDA_DEVICES_H

#include <cuda.h>
#include <pitot/runtime.h>

/* Does nothing for a device that is known. `name` may be NULL. */
void device_add(uint32_t id, const char *name);
bool device_is_known(uint32_t id);

/* One that is not known yet is named by its number. NULL if there is no memory. */
pitot_device *device_find(uint32_t id);

/* 0 if there is no memory. */
uint32_t queue_find(pitot_device *device, uint32_t context_id, uint32_t stream_id);

static inline bool stream_is_default(const void *stream)
{
    return !stream || stream == CU_STREAM_LEGACY;
}

/* These two are for the names that the program gives its streams. */
void queue_note_default(uint32_t device_id, uint32_t queue);
uint64_t stream_name_key(uint64_t handle);

#endif
