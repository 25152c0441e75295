/* From a device's timestamps, which have a period and may wrap round, to nanoseconds that only go on. The offset and
 * the drift against the host are left for analysis to fit. */
#ifndef ADAPTERS_VULKAN_TIMER_H
#define ADAPTERS_VULKAN_TIMER_H

#include <stdbool.h>
#include <stdint.h>

/* Set the first two, and leave the rest zero. */
struct timer {
    double ns_per_tick;
    uint32_t valid_bits;
    bool has_reference;
    uint64_t first_ticks;
    uint64_t reference_ticks; /* with their wraps counted */
    uint64_t reference_host_ns;
};

/* `host_ns` tells the wraps apart: the stamp was taken at most three quarters of a wrap after it. Never 0. */
uint64_t timer_convert(struct timer *timer, uint64_t stamp, uint64_t host_ns);

#endif
