/* Telling apart jobs whose launcher gives them no name of their own, with no word between the ranks.
 *
 * Jobs that look alike follow each other in a directory as rounds. The name of each stream says which round, host and
 * launching process it is from. A rank joins the latest round, unless that shows that it is another job's. */
#ifndef RECORDER_ROUNDS_H
#define RECORDER_ROUNDS_H

#include "tracefile/directory.h"
#include "transport/job.h"

/* All but the round. */
struct stream_owner owner_in_job(const struct job_place *place);

uint32_t choose_round(const struct stream_owner *own, const struct trace_listing *listing);

#endif
