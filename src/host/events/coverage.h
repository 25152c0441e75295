/* The exact union of any number of intervals in any order, in bounded memory. */
#ifndef EVENTS_COVERAGE_H
#define EVENTS_COVERAGE_H

#include "events/intervals.h"
#include "support/sorter.h"

struct coverage {
    struct sorter intervals;
    int64_t until;
};

#define COVERAGE ((struct coverage){.intervals = SORTER_OF(struct interval)})

static inline void coverage_add(struct coverage *coverage, int64_t start, int64_t end)
{
    SORTER_ADD(&coverage->intervals, struct interval, start, end);
}

/* Gives the next pieces of the union, in order and disjoint: those of the intervals that start before `settled`. None
 * that is added later may. With INT64_MAX it gives all, and needs no freeing. */
static ALWAYS_INLINE void coverage_take(struct coverage *coverage, int64_t settled,
                                        void (*take)(int64_t start, int64_t end, void *user), void *user)
{
    const struct interval *next = sorter_first(&coverage->intervals);
    for (; next && next->start < settled; next = sorter_next(&coverage->intervals)) {
        if (next->end > MAX(next->start, coverage->until))
            take(MAX(next->start, coverage->until), next->end, user);
        coverage->until = MAX(coverage->until, next->end);
    }
    if (settled == INT64_MAX)
        sorter_free(&coverage->intervals);
    else
        sorter_forget_read(&coverage->intervals);
}

#endif
