/* From one stream's host ticks to the trace's timeline. */
#include "events/timebase.h"

#include "base/clock.h"
#include "support/messages.h"

/* A pair is uncertain by some nanoseconds, so close ones would give a poor rate. */
#define MIN_PAIR_DISTANCE_NS NS_PER_SECOND

void timebase_add(struct timebase *timebase, struct clock_record pair)
{
    size_t count = timebase->pairs.count;
    const struct clock_record *pairs = timebase->pairs.items;
    if (count > 0 && (pair.ticks <= pairs[count - 1].ticks || pair.ns <= pairs[count - 1].ns))
        return;
    bool last_is_close = count > 1 && pairs[count - 1].ns - pairs[count - 2].ns < MIN_PAIR_DISTANCE_NS;
    if (last_is_close || (count > 1 && pair.ns - pairs[count - 1].ns < MIN_PAIR_DISTANCE_NS / 100))
        timebase->pairs.count--;
    must(array_push(&timebase->pairs, pair));
}

static void set_anchor(struct timebase *timebase, struct clock_record pair)
{
    timebase->anchor_ticks = pair.ticks;
    timebase->anchor_ns = (double)(int64_t)(pair.ns - timebase->zero_ns);
}

NOINLINE void timebase_select(struct timebase *timebase, uint64_t ticks)
{
    size_t count = timebase->pairs.count;
    const struct clock_record *pairs = timebase->pairs.items;
    if (count < 2) { /* only in a damaged stream */
        set_anchor(timebase, count ? pairs[0] : (struct clock_record){ticks, timebase->zero_ns});
        timebase->ns_per_tick = 1;
        timebase->first_ticks = 0;
        timebase->tick_count = UINT64_MAX;
        timebase->needs_no_clamp = false;
        return;
    }

    size_t low = 0;
    for (size_t high = count - 2; low < high;) {
        size_t middle = (low + high + 1) / 2;
        if (pairs[middle].ticks <= ticks)
            low = middle;
        else
            high = middle - 1;
    }
    const struct clock_record *from = &pairs[low];
    const struct clock_record *to = &pairs[low + 1];
    set_anchor(timebase, *from);
    timebase->ns_per_tick = (double)(to->ns - from->ns) / (double)(to->ticks - from->ticks);
    bool is_between = ticks >= from->ticks && ticks < to->ticks;
    timebase->first_ticks = is_between ? from->ticks : ticks < from->ticks ? 0 : to->ticks;
    timebase->tick_count = (is_between            ? to->ticks
                            : ticks < from->ticks ? from->ticks
                                                  : UINT64_MAX) -
                           timebase->first_ticks;
    timebase->needs_no_clamp = is_between && timebase->tick_count <= INT64_MAX && timebase->anchor_ns >= 0 &&
                               timebase->anchor_ns + (double)(to->ns - from->ns) < (double)MAX_TIME_NS / 2;
}
