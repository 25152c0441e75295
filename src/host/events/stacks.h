/* The call stacks of one stream, as texts with a frame on each line. */
#ifndef EVENTS_STACKS_H
#define EVENTS_STACKS_H

#include "events/trace.h"

/* Adds them to `stacks`, by id. Their texts are from trace_intern(). A frame that the stream lacks is "(unknown)". */
void stacks_load(struct map *stacks, struct trace *trace, struct process *process);

#endif
