/* The program's callbacks. They are relayed, since one may be a way to wait, and one that waits may hold up Pitot's. */
#ifndef ADAPTERS_OPENCL_CALLBACKS_H
#define ADAPTERS_OPENCL_CALLBACKS_H

#include "adapters/opencl/completion_race.h"

typedef void(CL_CALLBACK *event_callback)(cl_event event, cl_int status, void *user);
typedef void(CL_CALLBACK *memory_callback)(cl_mem memory, void *user);
typedef void(CL_CALLBACK *context_callback)(cl_context context, void *user);

cl_int event_set_callback(__typeof__(clSetEventCallback) *next, cl_event event, cl_int trigger, event_callback callback,
                          void *user);
cl_int memory_set_destructor(__typeof__(clSetMemObjectDestructorCallback) *next, cl_mem memory,
                             memory_callback callback, void *user);
cl_int context_set_destructor(__typeof__(clSetContextDestructorCallback) *next, cl_context context,
                              context_callback callback, void *user);

#endif
