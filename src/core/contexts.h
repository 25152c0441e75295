/* Contexts: who listens to what, and the delivery of records to them. */
#ifndef CORE_CONTEXTS_H
#define CORE_CONTEXTS_H

#include "core/threads.h"

/* Gives a new runtime the listeners that it should have. Needs the core lock. */
void contexts_match_runtime(pitot_runtime *runtime);

/* Call these two inside a section. Returns the contexts that want the end. */
static inline audience deliver_begin(audience listeners, const pitot_record *record)
{
    for (audience rest = listeners; rest; rest &= rest - 1) {
        const pitot_context *context = &core.contexts[__builtin_ctzll(rest)];
        if (!context->on_begin(record, context->user))
            listeners &= ~(rest & -rest);
    }
    return listeners;
}

static inline void deliver_end(audience listeners, const pitot_record *record)
{
    listeners &= atomic_load_explicit(&core.started, memory_order_acquire);
    for (; listeners; listeners &= listeners - 1) {
        const pitot_context *context = &core.contexts[__builtin_ctzll(listeners)];
        context->on_end(record, context->user);
    }
}

#endif
