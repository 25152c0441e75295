/* Gives each span a lane on which it overlaps no other, since no viewer can draw that on one track. */
#ifndef VIEWS_LANES_H
#define VIEWS_LANES_H

#include "events/intervals.h"

struct upper_lane {
    int64_t free_from_ns;
    size_t index;
};

/* A zeroed one is empty. */
struct lanes {
    ARRAY(struct intervals) lower;  /* these know their gaps, so spans may come in any order */
    ARRAY(struct upper_lane) upper; /* a heap, with the one that is free soonest first */
};

/* The index of its lane, which is at most the number of lanes so far. */
size_t lanes_place(struct lanes *lanes, int64_t start_ns, int64_t end_ns);
void lanes_free(struct lanes *lanes);

typedef ARRAY(int64_t) open_ends;

/* The same for spans that may lie inside each other. They come by their starts, and the longer first. */
typedef ARRAY(open_ends) nesting_lanes;

size_t nesting_lanes_place(nesting_lanes *lanes, int64_t start_ns, int64_t end_ns);
void nesting_lanes_free(nesting_lanes *lanes);

#endif
