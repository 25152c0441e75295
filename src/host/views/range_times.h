/* The time under each name of a range in one process, with nothing counted twice: a range inside one of its own name
 * adds no host time, and a command adds its device time once however many such ranges were open at its launch. */
#ifndef VIEWS_RANGE_TIMES_H
#define VIEWS_RANGE_TIMES_H

#include "events/scan.h"
#include "support/sorter.h"

/* A part of the result for a name. The parts add up. */
struct range_time {
    const char *name;
    int64_t repeated_ns; /* by how much the sum of the durations is too high */
    int64_t device_ns;   /* launched meanwhile by their thread, on their queue, or anywhere for cross-thread ones */
    uint64_t untimed;    /* commands launched likewise that ran, or may have, with no duration */
};

struct range_times {
    struct sorter events;
    ARRAY(uint8_t) scopes; /* a bit for each kind of scope that a name has, by its id */
    bool has_queues;
};

struct range_times range_times_begin(void);

void range_times_add_command(struct range_times *times, const struct command *command);
void range_times_add_range(struct range_times *times, const struct range *range);

/* Gives the results, and leaves it empty. */
void range_times_finish(struct range_times *times, void (*take)(const struct range_time *time, void *user), void *user);

#endif
