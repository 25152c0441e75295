/* A thread must not be cancelled while it holds what other threads wait for. Whatever can then reach a cancellation
 * point, as a file, a socket or a tool's code does, stands between these two. A wait for a struct lock, or for room in
 * the ring, is none. */
#ifndef BASE_CANCELLATION_H
#define BASE_CANCELLATION_H

#include <pthread.h>

static inline int cancellation_suspend(void)
{
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    return state;
}

static inline void cancellation_restore(int state)
{
    pthread_setcancelstate(state, &state);
}

#endif
