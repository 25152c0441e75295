/* The delivery of records to the contexts that listen. */
#ifndef CORE_DELIVERY_H
#define CORE_DELIVERY_H

#include "core/threads.h"

/* Delivers a record that has only an end, and no text if that is NULL. Returns whether any context got it. */
bool deliver_notice(const pitot_runtime *runtime, pitot_kind kind, const struct symbol *text, uint64_t lost_records);

/* Call these two inside a section. The external ids are by tool, or NULL. Returns the contexts that want the end. */
static inline context_set deliver_begin(context_set listeners, pitot_record *record, const uint64_t *external_ids)
{
    for (context_set rest = listeners; rest; rest &= rest - 1) {
        const pitot_context *context = &core.contexts[__builtin_ctzll(rest)];
        record->external_id = external_ids ? external_ids[context->tool->index] : 0;
        if (!context->on_begin(record, context->user))
            listeners &= ~(rest & -rest);
    }
    return listeners;
}

static inline void deliver_end(context_set listeners, pitot_record *record, const uint64_t *external_ids)
{
    listeners &= atomic_load_explicit(&core.started, memory_order_acquire);
    for (; listeners; listeners &= listeners - 1) {
        const pitot_context *context = &core.contexts[__builtin_ctzll(listeners)];
        record->external_id = external_ids ? external_ids[context->tool->index] : 0;
        context->on_end(record, context->user);
    }
}

#endif
