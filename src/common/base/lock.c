/* A lock for sections of a few instructions. */
#include "base/lock.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>

#include "base/clock.h"

enum {
    SPINS = 64,
    YIELDS = 8,
};
#define NAP_NS (50 * NS_PER_US)

static struct lock *held_across_forks;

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

static void take_all(void)
{
    for (struct lock *lock = held_across_forks; lock; lock = lock->next_held_across_forks)
        lock_take(lock);
}

static void drop_all(void)
{
    for (struct lock *lock = held_across_forks; lock; lock = lock->next_held_across_forks)
        lock_drop(lock);
}

void lock_hold_across_forks(struct lock *lock)
{
    if (!held_across_forks)
        pthread_atfork(take_all, drop_all, drop_all);
    lock->next_held_across_forks = held_across_forks;
    held_across_forks = lock;
}
