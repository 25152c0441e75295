/* The stretches in which a process's recording was paused. */
#include "events/pauses.h"

struct reading {
    struct timebase *timebase;
    struct intervals *pauses;
    struct pause_record latest; /* by their starts: threads may write them out of order */
};

static void take_pause(const struct record *record, void *user)
{
    struct reading *reading = user;
    const struct pause_record *pause = record->fields;
    if (pause->start_ticks > reading->latest.start_ticks ||
        (pause->start_ticks == reading->latest.start_ticks && pause->end_ticks))
        reading->latest = *pause;
    if (!pause->end_ticks)
        return;
    int64_t start_ns = pause->start_ticks ? timebase_convert(reading->timebase, pause->start_ticks) : 0;
    int64_t end_ns = timebase_convert(reading->timebase, pause->end_ticks);
    intervals_add(reading->pauses, start_ns, MAX(end_ns, start_ns + 1));
}

void process_read_pauses(struct process *process, struct intervals *pauses)
{
    struct reading reading = {&process->timebase, pauses, {0}};
    stream_read(&process->stream, KIND_BIT(RECORD_PAUSE), take_pause, &reading);
    if (reading.latest.start_ticks && !reading.latest.end_ticks)
        intervals_add(pauses, timebase_convert(reading.timebase, reading.latest.start_ticks), MAX_TIME_NS + 1);
}
