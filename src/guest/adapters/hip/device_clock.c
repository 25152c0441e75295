/* The clock of HIP's records. */
#include "adapters/hip/device_clock.h"

#include <dlfcn.h>
#include <stdatomic.h>

#include "base/clock.h"

enum {
    HSA_SUCCESS = 0,
    HSA_TIMESTAMP = 2,
    HSA_TIMESTAMP_FREQUENCY = 3,
};

typedef int system_info_getter(int attribute, void *value);

static _Atomic(system_info_getter *) system_info;
static _Atomic double known_ns_per_tick;

void device_clock_find(void *library)
{
    system_info = dlsym(library, "hsa_system_get_info");
}

uint64_t device_clock_read(void)
{
    system_info_getter *get = system_info;
    uint64_t ticks = 0;
    if (!get || get(HSA_TIMESTAMP, &ticks) != HSA_SUCCESS)
        return 0;
    double ns_per_tick = known_ns_per_tick;
    uint64_t ticks_per_second = 0;
    if (ns_per_tick == 0 && get(HSA_TIMESTAMP_FREQUENCY, &ticks_per_second) == HSA_SUCCESS && ticks_per_second) {
        ns_per_tick = (double)NS_PER_SECOND / (double)ticks_per_second;
        known_ns_per_tick = ns_per_tick;
    }
    return (uint64_t)((double)ticks * ns_per_tick);
}
