/* Gives the devices of a process their clocks, which are fitted once. */
#ifndef EVENTS_CLOCK_FITTING_H
#define EVENTS_CLOCK_FITTING_H

#include "events/definitions.h"
#include "tracefile/block_pass.h"

/* From both kinds of command, and the whole stream, so that every output and every window gives the same times. */
void fit_clocks(struct definitions *definitions, struct block_readers *readers);

/* Of a row of commands or of stamps that is done. */
static ALWAYS_INLINE struct command_stamps stamps_at(const struct columns *columns, size_t row,
                                                     struct timebase *timebase, bool wants_queued_by)
{
    const struct word_column *members = columns->members;
    uint64_t start_ticks = word_at(members[MEMBER(span_record, start_ticks)], row);
    uint64_t within_ticks = word_at(members[MEMBER(command_record, queued_within_ticks)], row);
    int64_t launch_ns = timebase_convert(timebase, start_ticks);
    int64_t known_ns = timebase_convert(timebase, word_at(members[MEMBER(span_record, end_ticks)], row));
    return (struct command_stamps){
        .launch_ns = launch_ns,
        .queued_by_ns =
            wants_queued_by && within_ticks ? timebase_convert(timebase, start_ticks + within_ticks) : UNKNOWN,
        .known_ns = MAX(launch_ns, known_ns),
        .device_ns = {word_at(members[MEMBER(command_record, queued_ns)], row),
                      word_at(members[MEMBER(command_record, submit_ns)], row),
                      word_at(members[MEMBER(command_record, start_ns)], row),
                      word_at(members[MEMBER(command_record, end_ns)], row)},
    };
}

#endif
