/* The delivery of records that have only an end. */
#include "core/delivery.h"

bool deliver_notice(const pitot_runtime *runtime, pitot_kind kind, const struct symbol *text, uint64_t lost_records)
{
    struct thread *thread = thread_get();
    if (!thread)
        return false;
    struct section section = section_enter(thread);
    pitot_record record = {
        .kind = kind,
        .state = PITOT_STATE_DONE,
        .thread_id = thread->id,
        .name_id = text ? text->id : 0,
        .name = text ? text->text : "",
        .runtime = &runtime->description,
        .id = section_new_id(&section),
        .call_id = thread_call_id(thread),
        .start_ticks = core_ticks(),
        .warning = {lost_records},
    };
    record.end_ticks = record.start_ticks;
    /* Paused contexts get it too, or they could never hear of a resume. */
    context_set listeners = runtime_listeners(runtime, kind) & core.started;
    if (section_is_nested(&section))
        listeners &= core.reentrant;
    deliver_end(listeners, &record, thread_external_ids(thread));
    section_leave(&section);
    return listeners != 0;
}
