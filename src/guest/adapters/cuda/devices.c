/* Devices, and streams as their queues. */
#include "adapters/cuda/devices.h"

#include <stdio.h>

#include "adapters/cuda/activity.h"
#include "adapters/cuda/library.h"
#include "adapters/cuda/runtime.h"
#include "base/lock.h"
#include "base/map.h"
#include "base/private_api.h"

#define DEFAULT_STREAM_KEY (UINT64_C(1) << 32) /* plus its device; any other stream's key is its id */

static struct lock lock; /* guards the two below; taken before any lock of libpitot */
static struct map devices;
static struct map queues; /* their numbers, by context and stream */

__attribute__((constructor)) static void prepare_for_forks(void)
{
    lock_hold_across_forks(&lock);
}

/* Needs the lock. */
static COLD pitot_device *create_device(uint32_t id, const char *name)
{
    char numbered[sizeof "CUDA device 4294967295"];
    snprintf(numbered, sizeof numbered, "CUDA device %u", id);
    const pitot_device_info info = {sizeof info, name ? name : numbered, PITOT_DEVICE_GPU,
                                    .report_delay_ms = FLUSH_INTERVAL_MS};
    pitot_device *device;
    return pitot_device_add(cuda_runtime, &info, &device) == PITOT_OK && map_put(&devices, id, device) ? device : NULL;
}

static pitot_device *find_or_create(uint32_t id, const char *name)
{
    lock_take(&lock);
    pitot_device *device = map_get(&devices, id);
    bool is_new = !device;
    if (UNLIKELY(is_new))
        device = create_device(id, name);
    lock_drop(&lock);
    if (UNLIKELY(is_new))
        pitot_private_bind(NAMED_CUDA_DEVICE, id, device, 0);
    return device;
}

void device_add(uint32_t id, const char *name)
{
    (void)find_or_create(id, name);
}

pitot_device *device_find(uint32_t id)
{
    return find_or_create(id, NULL);
}

bool device_is_known(uint32_t id)
{
    lock_take(&lock);
    bool is_known = map_get(&devices, id) != NULL;
    lock_drop(&lock);
    return is_known;
}

uint32_t queue_find(pitot_device *device, uint32_t context_id, uint32_t stream_id)
{
    uint64_t key = (uint64_t)context_id << 32 | stream_id;
    lock_take(&lock);
    uint32_t queue = (uint32_t)(uintptr_t)map_get(&queues, key);
    bool is_new = !queue;
    if (UNLIKELY(is_new) && pitot_queue_add(device, &queue) == PITOT_OK &&
        !map_put(&queues, key, (void *)(uintptr_t)queue))
        queue = 0;
    lock_drop(&lock);
    if (UNLIKELY(is_new) && queue)
        pitot_private_bind(NAMED_CUDA_QUEUE, stream_id, device, queue);
    return queue;
}

void queue_note_default(uint32_t device_id, uint32_t queue)
{
    pitot_private_bind(NAMED_CUDA_QUEUE, DEFAULT_STREAM_KEY + device_id, device_find(device_id), queue);
}

/* A handle comes back for a later stream, and an id does not. */
uint64_t stream_name_key(uint64_t handle)
{
    CUstream stream = (CUstream)(uintptr_t)handle;
    uint32_t id;
    if (stream_is_default(stream))
        return cupti.GetDeviceId(NULL, &id) == CUPTI_SUCCESS ? DEFAULT_STREAM_KEY + id : UINT64_MAX;
    return cupti.GetStreamIdEx(NULL, stream, 0, &id) == CUPTI_SUCCESS ? id : UINT64_MAX;
}
