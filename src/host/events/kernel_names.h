/* The names under which kernels are shown: demangled, and as short as still tells them apart within their trace. */
#ifndef EVENTS_KERNEL_NAMES_H
#define EVENTS_KERNEL_NAMES_H

#include "events/trace.h"

/* Reads the names of the whole trace, unless that has been done. */
void trace_name_kernels(struct trace *trace);

/* Both names are from trace_intern(). A mangled one needs the function above first. */
static inline const char *trace_kernel_name(const struct trace *trace, const char *raw_name)
{
    const char *name = map_get(&trace->kernel_names, name_id(raw_name));
    return name ? name : raw_name;
}

/* Makes a name as long in both traces as either needs it, so that their kernels can be matched. Call it first. */
void traces_agree_on_kernel_names(struct trace *one, struct trace *other);

#endif
