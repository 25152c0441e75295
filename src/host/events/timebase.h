/* From one stream's host ticks to the trace's timeline, along the clock pairs that the recorder took. */
#ifndef EVENTS_TIMEBASE_H
#define EVENTS_TIMEBASE_H

#include "base/array.h"
#include "base/compiler.h"
#include "model/records.h"

/* A time or number that is not known. Outputs show it as NULL. */
#define UNKNOWN INT64_MIN

/* Every time lies from 0 to this, whatever a damaged trace says, so that sums and differences cannot overflow. */
#define MAX_TIME_NS (INT64_C(1) << 60)

struct timebase {
    ARRAY(struct clock_record) pairs;
    uint64_t zero_ns; /* the pairs' time at which the timeline begins */

    /* The stretch between two pairs that was used last. */
    uint64_t first_ticks;
    uint64_t tick_count;
    uint64_t anchor_ticks;
    double anchor_ns; /* on the timeline */
    double ns_per_tick;
    bool needs_no_clamp;
};

/* Pairs come in order. The zero is set before the first conversion. */
void timebase_add(struct timebase *timebase, struct clock_record pair);
void timebase_select(struct timebase *timebase, uint64_t ticks);

static inline int64_t clamp_time(double ns)
{
    return (int64_t)MIN(MAX(ns + 0.5, 0.0), (double)MAX_TIME_NS);
}

static inline int64_t timebase_convert(struct timebase *timebase, uint64_t ticks)
{
    if (UNLIKELY(ticks - timebase->first_ticks >= timebase->tick_count))
        timebase_select(timebase, ticks);
    double since_anchor_ns = (double)(int64_t)(ticks - timebase->anchor_ticks) * timebase->ns_per_tick;
    double ns = timebase->anchor_ns + since_anchor_ns;
    return LIKELY(timebase->needs_no_clamp) ? (int64_t)(ns + 0.5)
                                            : clamp_time(ns); /* NOLINT(bugprone-incorrect-roundings) */
}

#endif
