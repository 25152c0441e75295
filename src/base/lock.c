/* A lock for sections of a few instructions. */
#include "base/lock.h"

#include <errno.h>
#include <sched.h>

#include "base/clock.h"

enum {
    SPINS = 64,
    YIELDS = 8,
};
#define NAP_NS (50 * NS_PER_US)

void back_off(unsigned *round)
{
    if (*round < SPINS) {
#ifdef __x86_64__
        __builtin_ia32_pause();
#endif
    } else if (*round < SPINS + YIELDS) {
        sched_yield();
    } else { /* a yield would never let a thread of lower priority run */
        int saved_errno = errno;
        clock_sleep_ns(NAP_NS);
        errno = saved_errno;
        return;
    }
    ++*round;
}

COLD void lock_take_slowly(struct lock *lock)
{
    unsigned round = 0;
    while (atomic_load_explicit(&lock->is_held, memory_order_relaxed) ||
           atomic_exchange_explicit(&lock->is_held, true, memory_order_acquire))
        back_off(&round);
}
