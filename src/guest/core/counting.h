/* The counting of one dispatch, from its begin to its end. */
#ifndef CORE_COUNTING_H
#define CORE_COUNTING_H

#include "core/threads.h"

struct counting;

/* Asks the contexts which profiles they want, and arms the counters for them. NULL if none wants any. `listeners` are
 * those that ask for counters. Call both outside the section of the dispatch. */
struct counting *counting_begin(struct thread *thread, const pitot_device *device, pitot_record *dispatch,
                                context_set listeners, const uint64_t *external_ids);

/* Delivers the metrics of a dispatch that is done, and returns the counting to the cache. `thread` is NULL if nothing
 * is to be delivered. */
void counting_end(struct counting *counting, struct thread *thread, pitot_record *dispatch,
                  const uint64_t *external_ids);

/* NULL if it needs no raw counter. */
const pitot_sample *counting_readings(const struct counting *counting);

/* Both need the core lock. */
void counting_before_fork(void);
void counting_after_fork(void);

#endif
