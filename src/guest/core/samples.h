/* Samples: the counting of one dispatch, from its begin to its end. */
#ifndef CORE_SAMPLES_H
#define CORE_SAMPLES_H

#include "core/threads.h"

struct sample;

/* Asks the contexts which profiles they want, and arms a sample for them. NULL if none wants any. `listeners` are
 * those that ask for counters. Call both outside the section of the dispatch. */
struct sample *sample_begin(struct thread *thread, const pitot_device *device, pitot_record *dispatch,
                            context_set listeners, const uint64_t *external_ids);

/* Delivers the metrics of a dispatch that is done, and returns the sample to the cache. `thread` is NULL if nothing is
 * to be delivered. */
void sample_end(struct sample *sample, struct thread *thread, pitot_record *dispatch, const uint64_t *external_ids);

/* NULL if it needs no raw counter. */
const pitot_sample *sample_readings(const struct sample *sample);

/* Both need the core lock. */
void samples_before_fork(void);
void samples_after_fork(void);

#endif
