/* A union of intervals, in memory. Adding is quick for intervals that come roughly in order. */
#ifndef EVENTS_INTERVALS_H
#define EVENTS_INTERVALS_H

#include <stdint.h>

#include "base/array.h"

struct interval {
    int64_t start;
    int64_t end;
};

/* A zeroed one is empty. Intervals that only touch do not overlap. */
struct intervals {
    ARRAY(struct interval) cells; /* in order, and disjoint */
};

void intervals_add(struct intervals *intervals, int64_t start, int64_t end);
bool intervals_overlap(const struct intervals *intervals, int64_t start, int64_t end);

/* How much of the time from `start` to `end` they cover. */
int64_t intervals_cover(const struct intervals *intervals, int64_t start, int64_t end);

/* Makes one interval of the older half, gaps and all. */
void intervals_join_older_half(struct intervals *intervals);

void intervals_free(struct intervals *intervals);

#endif
