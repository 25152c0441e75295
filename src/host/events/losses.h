/* What a trace lacks: the records that were counted as lost, and what is cut, damaged or missing. */
#ifndef EVENTS_LOSSES_H
#define EVENTS_LOSSES_H

#include "events/trace.h"

struct listed_loss {
    const struct process *process; /* NULL for one that has no stream, or none that can be read */
    struct loss loss;              /* its count may be UNKNOWN */
};

typedef ARRAY(struct listed_loss) loss_list;

/* Warns of the gaps in the numbers of the streams, and counts them as unreadable. */
void trace_find_missing_streams(struct trace *trace);

/* Reads every block, since damage is found only by reading. */
void trace_find_damage(struct trace *trace);

/* With the damage that has been found so far. The list needs array_free(). */
loss_list trace_list_losses(const struct trace *trace);

/* Whether no stream is cut, damaged or missing. Call it last too. */
bool trace_is_readable(const struct trace *trace);

#endif
