/* HIP's devices, and its streams as queues. */
#include "adapters/hip/streams.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include "base/private_api.h"

/* Handles that stand for a default stream. No real one has these low bits. */
enum {
    LEGACY_STREAM = 1,
    THREADS_OWN_STREAM = 2,
    DEFAULT_STREAM_KINDS = 4,
};

enum {
    NAME_BYTES = 256,
    /* HIP keeps no timer. It reports a command when it next learns that the stream has got that far. */
    REPORT_DELAY_MS = 1000,
};

static _Atomic(pitot_device *) devices[MAX_DEVICES];

static int device_of(hipStream_t stream)
{
    int index = hip_next.hipGetStreamDeviceId ? hip_next.hipGetStreamDeviceId(stream) : 0;
    return index < MAX_DEVICES ? index : -1;
}

int current_device(void)
{
    return device_of(NULL);
}

pitot_device *device_at(int index)
{
    return atomic_load_explicit(&devices[index], memory_order_acquire);
}

static pitot_device *add_device(int index)
{
    char name[NAME_BYTES] = "";
    if (!hip_next.hipDeviceGetName || hip_next.hipDeviceGetName(name, sizeof name - 1, index) != hipSuccess || !*name)
        snprintf(name, sizeof name, "HIP device %d", index);
    const pitot_device_info info = {sizeof info, name, PITOT_DEVICE_GPU, .report_delay_ms = REPORT_DELAY_MS};
    pitot_device *device = NULL;
    pitot_device *earlier = NULL;
    (void)pitot_device_add(hip_runtime, &info, &device);
    if (!atomic_compare_exchange_strong(&devices[index], &earlier, device))
        return earlier;
    pitot_private_bind(NAMED_HIP_DEVICE, (uint64_t)index, device, 0);
    return device;
}

static struct object add_stream(uint64_t handle, int index)
{
    if (index < 0)
        return (struct object){0};
    pitot_device *device = device_at(index) ? device_at(index) : add_device(index);
    uint32_t queue;
    if (!device || pitot_queue_add(device, &queue) != PITOT_OK)
        return (struct object){0};
    struct object stream = object_add(OBJECT_STREAM, handle, (struct object){queue, index});
    if (stream.value == queue)
        pitot_private_bind(NAMED_HIP_QUEUE, handle, device, queue);
    return stream;
}

/* Each device has its own, and has one more for each thread. */
static uint64_t default_handle(bool is_threads_own, int index)
{
    uint64_t owner = (is_threads_own ? (uint64_t)pthread_self() * MAX_DEVICES : 0) + (uint64_t)index;
    return owner * DEFAULT_STREAM_KINDS + (is_threads_own ? THREADS_OWN_STREAM : LEGACY_STREAM);
}

uint64_t stream_name_key(uint64_t handle)
{
    return handle <= THREADS_OWN_STREAM ? default_handle(handle == THREADS_OWN_STREAM, current_device()) : handle;
}

static struct object find_default_stream(bool is_threads_own)
{
    int index = current_device();
    uint64_t handle = default_handle(is_threads_own, index);
    struct object stream = object_find(OBJECT_STREAM, handle);
    return stream.value ? stream : add_stream(handle, index);
}

struct object stream_find(hipStream_t stream)
{
    uint64_t handle = (uintptr_t)stream;
    if (handle <= THREADS_OWN_STREAM)
        return find_default_stream(handle == THREADS_OWN_STREAM);
    struct object known = object_find(OBJECT_STREAM, handle);
    return known.value ? known : add_stream(handle, device_of(stream));
}

hipStream_t stream_or_threads_own(hipStream_t stream)
{
    return (uintptr_t)stream <= LEGACY_STREAM ? hipStreamPerThread : stream;
}

void stream_forget(hipStream_t stream)
{
    if ((uintptr_t)stream <= THREADS_OWN_STREAM)
        return;
    object_take(OBJECT_STREAM, (uintptr_t)stream);
    pitot_private_bind(NAMED_HIP_QUEUE, (uintptr_t)stream, NULL, 0);
}

void streams_reset(void)
{
    objects_drop(OBJECT_STREAM, current_device());
}
