/* Narrows a trace to a window, and says in words what that is. */
#ifndef EVENTS_WINDOW_CHOICE_H
#define EVENTS_WINDOW_CHOICE_H

#include "events/trace.h"

/* Once, before anything is read. Says why if it fails. */
bool trace_choose_window(struct trace *trace, struct window window);

/* From the window's first moment in any process to its last. */
struct interval window_extent(const struct trace *trace);

/* A sentence for free(), or NULL for the whole trace. */
char *describe_window(const struct trace *trace);

#endif
