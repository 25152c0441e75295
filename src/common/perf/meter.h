/* Reads the host's counters, summed over some threads of this process. One thread at a time may use a meter, and the
 * child of a fork may not. */
#ifndef PERF_METER_H
#define PERF_METER_H

#include "perf/events.h"

/* The hardware events of one thread, which are read together. */
struct event_group {
    int files[HOST_COUNTER_COUNT]; /* the leader first */
    uint64_t ids[HOST_COUNTER_COUNT];
    uint32_t count;
};

/* Set the first three, and leave the rest zero. Events are opened when they are first wanted, and stay open. */
struct meter {
    const pid_t *threads;
    size_t thread_count;
    bool counts_kernel;
    const struct perf_event_mmap_page **software[HOST_FIRST_HARDWARE]; /* by thread; NULL until it is wanted */
    struct event_group *groups;                                        /* by thread; NULL while closed */
    uint32_t grouped;                                                  /* the HOST_BITs of those */
};

struct meter_reading {
    uint32_t known; /* HOST_BITs */
    uint64_t counts[HOST_COUNTER_COUNT];
    uint64_t missed_ns; /* for which the hardware's counters were lent to someone else */
};

/* `request` has its counters numbered as enum host_counter is. */
void meter_start(struct meter *meter, const pitot_sample *request, struct meter_reading *start);

/* Fills in the counts since `start`. Returns NULL, or why some stay unknown. */
const char *meter_stop(struct meter *meter, const pitot_sample *request, const struct meter_reading *start);

#endif
