/* Origins: what a command takes from its call, kept for one that is begun later. */
#ifndef CORE_ORIGINS_H
#define CORE_ORIGINS_H

#include "core/threads.h"

enum {
    ORIGIN_EXTERNAL_IDS = 3
};

struct __attribute__((may_alias)) origin {
    context_set listening;
    uint64_t call_id;
    uint64_t start_ticks;
    uint64_t queued_ticks;
    uint32_t thread_id;
    uint16_t fork_count;
    uint16_t external_tools; /* a bit for each tool that has an id below, in their order */
    uint64_t external_ids[ORIGIN_EXTERNAL_IDS];
};

/* A command starts with its call, unless a range has begun or ended in that call: it must fall on the right side. */
static ALWAYS_INLINE uint64_t command_start_ticks(const struct thread *thread)
{
    const pitot_record *call = thread->call;
    if (!call || !call->start_ticks || UNLIKELY(thread->ranged_call_id == call->id))
        return core_ticks();
    return call->start_ticks;
}

static inline context_set origin_listeners(const struct origin *origin)
{
    context_set started = atomic_load_explicit(&core.started, memory_order_acquire);
    return origin->fork_count == (uint16_t)core.fork_count ? origin->listening & started : 0;
}

/* Sets the ids by tool. False, with nothing set, if it has none. */
static inline bool origin_external_ids(const struct origin *origin, uint64_t ids[PITOT_MAX_TOOLS])
{
    if (LIKELY(!origin->external_tools))
        return false;
    for (unsigned tool = 0, kept = 0; tool < PITOT_MAX_TOOLS; tool++)
        ids[tool] = origin->external_tools >> tool & 1 && kept < ORIGIN_EXTERNAL_IDS ? origin->external_ids[kept++] : 0;
    return true;
}

#endif
