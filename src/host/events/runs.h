/* The runs of a trace, and which processes are the same in each. */
#ifndef EVENTS_RUNS_H
#define EVENTS_RUNS_H

#include "events/trace.h"

/* Lists the launches that have no stream of their own, puts the processes in order, and fills in the runs. */
void trace_arrange_runs(struct trace *trace);

#endif
