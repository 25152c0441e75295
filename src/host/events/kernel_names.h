/* The names under which kernels are shown: demangled, and as short as still tells them apart within their trace. */
#ifndef EVENTS_KERNEL_NAMES_H
#define EVENTS_KERNEL_NAMES_H

#include "events/trace.h"

/* Both names are from trace_intern(). The first mangled one makes it read the names of the whole trace. */
const char *trace_kernel_name(struct trace *trace, const char *raw_name);

/* Makes a name as long in both traces as either needs it, so that their kernels can be matched. Call it first. */
void traces_agree_on_kernel_names(struct trace *one, struct trace *other);

#endif
