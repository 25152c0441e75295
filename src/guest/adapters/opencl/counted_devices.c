/* The counter source of each device. */
#include "adapters/opencl/counted_devices.h"

#include <stdlib.h>

#include "adapters/opencl/queues.h"
#include "adapters/opencl/workers.h"
#include "base/lock.h"
#include "base/map.h"

struct entry {
    struct counted_device device;
    atomic_bool is_set_up;
    bool counts;
};

static struct map entries; /* by pitot_device; guarded by the adapter's lock */

static void set_source(pitot_device *device, cl_device_id handle, const struct host_access *access)
{
    pitot_counter_info counters[HOST_COUNTER_COUNT];
    for (uint32_t i = 0; i < HOST_COUNTER_COUNT; i++)
        counters[i] =
            (pitot_counter_info){host_events[i].name, access->unavailable[i], .block = i >= HOST_FIRST_HARDWARE};
    cl_uint units = 0;
    NEXT(clGetDeviceInfo)(handle, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL);
    const pitot_counter_source source = {
        .size = sizeof source,
        .counters = counters,
        .counter_count = HOST_COUNTER_COUNT,
        .block_limits = (const uint32_t[]){0, access->hardware_limit},
        .block_count = 2,
        .properties = &(const pitot_property){COMPUTE_UNITS, units},
        .property_count = units > 0,
    };
    (void)pitot_device_set_counters(device, &source);
}

static COLD void set_up(struct entry *entry, pitot_device *device, cl_command_queue queue)
{
    cl_device_id handle = NULL;
    NEXT(clGetCommandQueueInfo)(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &handle, NULL);
    struct workers workers = {0};
    const char *obstacle = device_type_of(handle) == PITOT_DEVICE_CPU
                               ? workers_find(handle, &workers)
                               : "it counts the host's processors, and this is no CPU device; ask for duration_ns";
    struct host_access access;
    if (obstacle)
        host_access_deny(&access, obstacle);
    else
        host_access_probe(&access);
    set_source(device, handle, &access);
    entry->device.meter = (struct meter){workers.threads, workers.count, .counts_kernel = access.counts_kernel};
    entry->counts = !access.unavailable[HOST_CPU_TIME];
    atomic_store(&entry->is_set_up, true);
}

struct counted_device *counted_device_for(pitot_device *device, cl_command_queue queue)
{
    opencl_lock();
    struct entry *entry = map_get(&entries, (uintptr_t)device);
    bool is_new = !entry;
    if (is_new && (entry = calloc(1, sizeof *entry)) && !map_put(&entries, (uintptr_t)device, entry)) {
        free(entry);
        entry = NULL;
    }
    opencl_unlock();
    if (!entry)
        return NULL;
    if (is_new)
        set_up(entry, device, queue);
    for (unsigned round = 0; !atomic_load(&entry->is_set_up);) /* another thread is at it, and gives up in time */
        back_off(&round);
    return entry->counts ? &entry->device : NULL;
}

void counted_device_prepare(cl_command_queue queue)
{
    pitot_device *device;
    uint32_t number;
    if (queue_find(queue, &device, &number) && pitot_device_is_counted(device))
        counted_device_for(device, queue);
}
