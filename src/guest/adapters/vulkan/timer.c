/* From a device's timestamps to nanoseconds. */
#include "adapters/vulkan/timer.h"

/* Where the first stamp lands, with room for ones that were taken before it. */
#define FIRST_NS (UINT64_C(1) << 56)

uint64_t timer_convert(struct timer *timer, uint64_t stamp, uint64_t host_ns)
{
    uint64_t mask = timer->valid_bits < 64 ? (UINT64_C(1) << timer->valid_bits) - 1 : UINT64_MAX;
    if (!timer->has_reference) {
        timer->has_reference = true;
        timer->first_ticks = timer->reference_ticks = stamp & mask;
        timer->reference_host_ns = host_ns;
    }
    double elapsed_ticks = (double)(int64_t)(host_ns - timer->reference_host_ns) / timer->ns_per_tick;
    uint64_t earliest = timer->reference_ticks + (uint64_t)(int64_t)elapsed_ticks - mask / 4;
    uint64_t ticks = earliest + ((stamp - earliest) & mask);
    /* The first stamp of each later moment is the nearest to it, and following those keeps drift from adding up. */
    if (host_ns > timer->reference_host_ns) {
        timer->reference_ticks = ticks;
        timer->reference_host_ns = host_ns;
    }
    long double ns = (long double)(int64_t)(ticks - timer->first_ticks) * timer->ns_per_tick;
    return ns > -(long double)FIRST_NS && ns < (long double)INT64_MAX ? FIRST_NS + (uint64_t)(int64_t)ns : 1;
}
