/* A union of intervals in bounded memory, for intervals that come roughly in order.
 *
 * When it is full, old neighbours are folded into cells that know only how much of them is covered. The total stays
 * exact unless a later interval ends inside such a cell, and then it is off by less than that cell. */
#ifndef ANALYSIS_INTERVALS_H
#define ANALYSIS_INTERVALS_H

#include <stdint.h>

#include "base/array.h"

enum {
    MAX_INTERVAL_CELLS = 1 << 16
};

struct interval_cell {
    int64_t start;
    int64_t end;
    int64_t covered;
};

/* A zeroed one is empty. Intervals that only touch do not overlap. */
struct intervals {
    ARRAY(struct interval_cell) cells; /* in order, and disjoint */
};

void intervals_add(struct intervals *intervals, int64_t start, int64_t end);

/* The whole of a folded cell counts as taken. */
bool intervals_overlap(const struct intervals *intervals, int64_t start, int64_t end);

int64_t intervals_covered(const struct intervals *intervals);
void intervals_free(struct intervals *intervals);

#endif
