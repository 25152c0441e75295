/* The ranks of a parallel job: their hosts on one timeline, and the gaps among them. */
#ifndef EVENTS_RANKS_H
#define EVENTS_RANKS_H

#include "events/trace.h"

/* Sets each stream's zero. Streams of one host share a clock, and hosts are aligned by their wall clocks. */
void trace_align_hosts(struct trace *trace);

/* Warns of ranks that are missing, that ended badly, or that are of another job. */
void trace_check_ranks(struct trace *trace);

/* Leaves out the processes of all but these ranks, given as "0,2-5". Says why if it fails. */
bool trace_select_ranks(struct trace *trace, const char *list);

#endif
