/* State for each thread. A slot is never freed: when its thread exits, the next new thread takes it over as it is.
 * So any thread may walk the list with no lock, and memory follows the most threads that were ever alive at once. */
#ifndef BASE_SLOTS_H
#define BASE_SLOTS_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The first member of the owner's struct, which is zero in a new slot. */
struct slot {
    struct slot *next;
    struct slots *owner;
    atomic_bool taken;
    uint32_t index; /* dense, from 0 */
};

struct slots {
    size_t slot_size;
    void (*on_thread_exit)(struct slot *slot); /* runs on the exiting thread */
    _Atomic(struct slot *) first;
    _Atomic long free_count; /* these two spare a new thread the walk past all the live ones */
    _Atomic(struct slot *) search_start;
    pthread_key_t key;
    bool has_key;
};

/* Call once, before any claim. */
void slots_initialize(struct slots *slots, size_t slot_size, void (*on_thread_exit)(struct slot *slot));

/* Gives the calling thread a slot, or NULL if there is no memory. It takes no lock and keeps errno, so a thread's
 * first traced call may come from a signal handler. */
struct slot *slots_claim(struct slots *slots);

/* In the child of a fork: frees the slots of the threads that did not come along. */
void slots_keep_only(struct slots *slots, const struct slot *survivor);

#endif
