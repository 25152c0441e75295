/* The start and the end of a call: the hottest path in Pitot. */
#include <assert.h>

#include "core/contexts.h"

struct __attribute__((may_alias)) frame {
    struct thread *thread; /* NULL if the call is not followed */
    audience listeners;
    uint64_t outer_call_id;
    uint64_t outer_call_ticks;
    uint32_t fork_count;
    pitot_record record;
};

static_assert(sizeof(struct frame) <= sizeof(pitot_frame), "callers allocate frames, so they can never grow");

static COLD pitot_status refuse_call(struct frame *frame, const pitot_runtime *runtime, uint32_t operation)
{
    if (frame)
        frame->thread = NULL;
    if (frame && runtime && operation >= runtime->operation_count)
        return FAILURE(PITOT_ERROR_ARGUMENT, "pitot_call_enter: %s has no operation %u", runtime->description.name,
                       operation);
    return FAILURE(PITOT_ERROR_ARGUMENT, "pitot_call_enter: a required argument is NULL");
}

pitot_status pitot_call_enter(pitot_frame *storage, pitot_runtime *runtime, uint32_t index, const uint64_t *arguments)
{
    struct frame *frame = (struct frame *)storage;
    if (UNLIKELY(!frame || !runtime || index >= runtime->operation_count))
        return refuse_call(frame, runtime, index);
    const struct operation *operation = &runtime->operations[index];
    if (UNLIKELY(!arguments && operation->description.parameter_count))
        return refuse_call(frame, runtime, index);
    struct thread *thread = atomic_load_explicit(&core.started, memory_order_relaxed) ? thread_get() : NULL;
    frame->thread = thread;
    if (UNLIKELY(!thread))
        return PITOT_OK;

    struct section section = section_enter(thread);
    audience listeners = section_audience(&section, atomic_load_explicit(&operation->listeners, memory_order_relaxed));
    /* Member by member: an initialiser would also clear the unused part of the union. */
    pitot_record *record = &frame->record;
    record->kind = PITOT_KIND_CALL;
    record->state = PITOT_STATE_OPEN;
    record->thread_id = thread->id;
    record->name_id = operation->description.id;
    record->name = operation->description.name;
    record->runtime = &runtime->description;
    record->id = section_new_id(&section);
    record->call_id = record->id;
    record->end_ticks = 0;
    record->call.operation = &operation->description;
    record->call.arguments = arguments;
    record->call.returned = 0;
    record->call.result = 0;
    frame->fork_count = core.fork_count;
    frame->outer_call_id = thread->call_id;
    frame->outer_call_ticks = thread->call_ticks;
    thread->call_id = record->id;
    record->start_ticks = LIKELY(listeners) ? core_ticks() : 0;
    thread->call_ticks = record->start_ticks;
    frame->listeners = deliver_begin(listeners, record);
    section_leave(&section);
    return PITOT_OK;
}

pitot_status pitot_call_exit(pitot_frame *storage, int32_t result, uint64_t returned)
{
    struct frame *frame = (struct frame *)storage;
    if (UNLIKELY(!frame))
        return NULL_ARGUMENT();
    struct thread *thread = frame->thread;
    if (UNLIKELY(!thread || frame->fork_count != core.fork_count))
        return PITOT_OK;

    if (LIKELY(frame->listeners)) {
        pitot_record *record = &frame->record;
        record->end_ticks = core_ticks();
        record->state = PITOT_STATE_DONE;
        record->call.result = result;
        record->call.returned = returned;
        struct section section = section_enter(thread);
        deliver_end(frame->listeners, record);
        section_leave(&section);
    }
    thread->call_id = frame->outer_call_id;
    thread->call_ticks = frame->outer_call_ticks;
    frame->thread = NULL;
    return PITOT_OK;
}
