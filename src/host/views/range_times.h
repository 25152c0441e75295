/* The time under each name of a range in one process, with nothing counted twice: a range inside one of its own name
 * adds no host time, and a command adds its device time once however many such ranges were open at its launch. */
#ifndef VIEWS_RANGE_TIMES_H
#define VIEWS_RANGE_TIMES_H

#include "views/batch_groups.h"

/* A part of the result for a name. The parts add up. */
struct range_time {
    struct group_key *sum; /* as the consumer noted it for the ranges */
    int64_t repeated_ns;   /* by how much the sum of the durations is too high */
    int64_t device_ns;     /* launched meanwhile by their thread, on their queue, or anywhere for cross-thread ones */
    uint64_t untimed;      /* commands launched likewise that ran, or may have, with no duration */
};

typedef void (*range_time_sink)(const struct range_time *time);

struct range_times *range_times_create(range_time_sink take);

/* Of ranges, or of commands. `kinds` are all that it is given. Results may come at any time from then on. */
void range_times_add(struct range_times *times, const struct batch *batch, const struct batch_groups *groups,
                     kind_set kinds);

/* Gives the last results, and frees it. */
void range_times_finish(struct range_times *times);

#endif
