/* The spans of a process that never ended: those whose open record no later one replaces. */
#ifndef EVENTS_UNFINISHED_H
#define EVENTS_UNFINISHED_H

#include "events/trace.h"

typedef ARRAY(struct record *) record_list;

/* Oldest first. Every block of these kinds must have its index. */
record_list find_unfinished(struct process *process, kind_set kinds, struct block_reader *reader);

void record_list_free(record_list *records);

#endif
