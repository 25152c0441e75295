/* The host clock: the cycle counter where the kernel itself trusts it, else CLOCK_MONOTONIC_RAW. */
#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include <stdint.h>

#include "base/compiler.h"

#define NS_PER_US INT64_C(1000)
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_SECOND INT64_C(1000000000)

enum clock_source {
    CLOCK_SOURCE_SYSTEM,
    CLOCK_SOURCE_CYCLES,
};

/* One moment on both scales. */
struct clock_pair {
    uint64_t ticks;
    uint64_t ns;
};

/* PITOT_CLOCK=system in the environment rules the cycle counter out. */
enum clock_source clock_choose_source(void);

uint64_t clock_ns(void);
uint64_t clock_wall_ns(void);

/* How far the monotonic clocks are ahead of the wall clock, modulo 2^64. It is the same for all processes of a host,
 * until the wall clock is set, but for the offset of their time namespace. */
uint64_t clock_lead_ns(void);

struct clock_pair clock_read_pair(enum clock_source source);
void clock_sleep_ns(uint64_t ns);

static inline uint64_t clock_ticks(enum clock_source source)
{
#ifdef __x86_64__
    if (LIKELY(source == CLOCK_SOURCE_CYCLES))
        return __builtin_ia32_rdtsc();
#else
    (void)source;
#endif
    return clock_ns();
}

#endif
