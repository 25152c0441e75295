/* An allocator that keeps count, and fails on demand. */
#ifndef TESTS_COUNTING_ALLOCATOR_H
#define TESTS_COUNTING_ALLOCATOR_H

#include <stdatomic.h>
#include <stdlib.h>

#include <pitot/memory.h>

struct ledger {
    _Atomic size_t allocations;
    _Atomic size_t live_bytes;
    size_t limit; /* of allocations; 0 for none */
};

static inline void *counted_allocate(size_t size, size_t alignment, void *user)
{
    struct ledger *ledger = user;
    void *memory = NULL;
    if ((ledger->limit && ledger->allocations >= ledger->limit) ||
        posix_memalign(&memory, alignment < sizeof memory ? sizeof memory : alignment, size) != 0)
        return NULL;
    ledger->allocations++;
    ledger->live_bytes += size;
    return memory;
}

static inline void counted_release(void *memory, size_t size, void *user)
{
    ((struct ledger *)user)->live_bytes -= size;
    free(memory);
}

static inline pitot_allocator counting_allocator(struct ledger *ledger)
{
    return (pitot_allocator){counted_allocate, counted_release, ledger};
}

#endif
