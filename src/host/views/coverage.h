/* The exact union of any number of intervals in any order, in bounded memory. */
#ifndef VIEWS_COVERAGE_H
#define VIEWS_COVERAGE_H

#include "events/intervals.h"
#include "support/sorter.h"

#define COVERAGE SORTER_OF(struct interval)

static inline void coverage_add(struct sorter *coverage, int64_t start, int64_t end)
{
    SORTER_ADD(coverage, struct interval, start, end);
}

static inline int64_t coverage_length(struct sorter *coverage)
{
    int64_t length = 0;
    int64_t until = 0;
    SORTER_EACH (struct interval, interval, coverage) {
        length += MAX(interval->end - MAX(interval->start, until), 0);
        until = MAX(until, interval->end);
    }
    return length;
}

#endif
