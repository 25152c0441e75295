/* The program's questions about events. */
#include "adapters/opencl/events.h"

cl_int event_get_info(__typeof__(clGetEventInfo) *next, cl_event event, cl_event_info name, size_t value_size,
                      void *value, size_t *size_ret)
{
    cl_int status = next(event, name, value_size, value, size_ret);
    if (status != CL_SUCCESS || !value)
        return status;
    if (name == CL_EVENT_COMMAND_EXECUTION_STATUS && *(cl_int *)value <= CL_COMPLETE)
        completion_race_settle(1, &event);
    if (name == CL_EVENT_REFERENCE_COUNT && *(cl_uint *)value > 1 && completion_race_holds(event))
        --*(cl_uint *)value;
    return status;
}

cl_int event_get_profiling_info(__typeof__(clGetEventProfilingInfo) *next, cl_event event, cl_profiling_info name,
                                size_t value_size, void *value, size_t *size_ret)
{
    if (queue_hides_profiling_of(event))
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    cl_int status = next(event, name, value_size, value, size_ret);
    if (status == CL_SUCCESS)
        completion_race_settle(1, &event);
    return status;
}
