/* Commands in flight. Each ends in its event's callback, or sooner if the program learns that it is over: a runtime
 * may run callbacks long after a wait has returned, and by then the program may be dead. */
#ifndef ADAPTERS_OPENCL_FLIGHTS_H
#define ADAPTERS_OPENCL_FLIGHTS_H

#include "adapters/opencl/redundancy.h"
#include "adapters/opencl/turns.h"

/* Takes over the span, the turn and the check if there are any, and one reference to the event. */
void flights_add(struct queue *queue, cl_event event, pitot_span span, struct turn *turn, struct check *check,
                 bool has_false_times);

/* How many events the driver has locked for callbacks on this thread. With any, flights_settle() does nothing. */
extern FAST_THREAD_LOCAL unsigned flights_locked_events;

/* Ends every flight whose command is over. Call it after a wait, with the events waited for if there are any. */
void flights_settle(cl_uint awaited_count, const cl_event *awaited);

/* Whether a flight holds a reference to the event. */
bool flights_hold(cl_event event);

#endif
