/* The program's questions about events: answered as if Pitot were not there, and a chance to see commands end. */
#ifndef ADAPTERS_OPENCL_EVENTS_H
#define ADAPTERS_OPENCL_EVENTS_H

#include "adapters/opencl/completion_race.h"

cl_int event_get_info(__typeof__(clGetEventInfo) *next, cl_event event, cl_event_info name, size_t value_size,
                      void *value, size_t *size_ret);
cl_int event_get_profiling_info(__typeof__(clGetEventProfilingInfo) *next, cl_event event, cl_profiling_info name,
                                size_t value_size, void *value, size_t *size_ret);

#endif
