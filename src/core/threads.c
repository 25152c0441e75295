/* What libpitot keeps for each thread. */
#include "core/threads.h"

#include <errno.h>
#include <unistd.h>

enum {
    IDS_PER_BATCH = 4096
};

FAST_THREAD_LOCAL struct thread *own_thread;

static struct slots threads;
static _Atomic uint64_t next_free_id = 1;

static void forget_thread(struct slot *slot)
{
    (void)slot;
    own_thread = NULL;
}

void threads_initialize(void)
{
    slots_initialize(&threads, sizeof(struct thread), forget_thread);
}

void threads_after_fork_in_child(void)
{
    slots_keep_only(&threads, (struct slot *)own_thread);
    for (struct slot *slot = atomic_load(&threads.first); slot; slot = slot->next) {
        struct thread *thread = (struct thread *)slot;
        thread->call = NULL;
        if (thread == own_thread)
            thread->id = (uint32_t)gettid();
        else
            atomic_store(&thread->section, 0);
    }
}

struct thread *thread_claim(void)
{
    struct thread *thread = (struct thread *)slots_claim(&threads);
    if (!thread)
        return NULL;
    thread->id = (uint32_t)gettid();
    thread->errno_address = &errno;
    thread->call = NULL;
    atomic_signal_fence(memory_order_seq_cst);
    own_thread = thread;
    return thread;
}

uint64_t thread_new_id_slowly(struct thread *thread, bool is_nested)
{
    /* A nested section may be a signal handler, which found the thread's batch half updated. */
    if (is_nested)
        return atomic_fetch_add_explicit(&next_free_id, 1, memory_order_relaxed);
    uint64_t first = atomic_fetch_add_explicit(&next_free_id, IDS_PER_BATCH, memory_order_relaxed);
    thread->next_record_id = first + 1;
    thread->record_id_limit = first + IDS_PER_BATCH;
    return first;
}
