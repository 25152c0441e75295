/* Finds the threads on which a CPU device runs its kernels. */
#include "adapters/opencl/workers.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/lock.h"
#include "base/map.h"

#define PATIENCE_NS (2 * NS_PER_SECOND)

/* Never freed: a native kernel may come after we have given up. */
struct meeting {
    struct meeting *earlier;
    pid_t host;
    cl_uint expected;
    _Atomic cl_uint places_taken;
    _Atomic cl_uint arrived;
    atomic_bool is_on_host;
    atomic_bool is_over;
    pid_t threads[];
};

static _Atomic(struct meeting *) meetings; /* so that a leak checker finds them */
static struct map complete_meetings;       /* by root device; guarded by the adapter's lock */

static void CL_CALLBACK attend(void *argument)
{
    struct meeting *meeting = *(struct meeting **)argument;
    if (gettid() == meeting->host)
        meeting->is_on_host = true;
    if (meeting->is_on_host || meeting->is_over)
        return;
    meeting->threads[meeting->places_taken++] = gettid();
    meeting->arrived++;
    for (unsigned round = 0; !meeting->is_over;)
        back_off(&round);
}

static cl_device_id root_of(cl_device_id device)
{
    cl_device_id parent = NULL;
    while (NEXT(clGetDeviceInfo)(device, CL_DEVICE_PARENT_DEVICE, sizeof(cl_device_id), &parent, NULL) == CL_SUCCESS &&
           parent)
        device = parent;
    return device;
}

static bool invite(struct meeting *meeting, cl_context context, cl_device_id device, cl_command_queue *queue)
{
    *queue = NEXT(clCreateCommandQueue)(context, device, 0, NULL);
    return *queue &&
           NEXT(clEnqueueNativeKernel)(*queue, attend, &meeting, sizeof(struct meeting *), 0, NULL, NULL, 0, NULL,
                                       NULL) == CL_SUCCESS &&
           NEXT(clFlush)(*queue) == CL_SUCCESS;
}

static bool hold(struct meeting *meeting, cl_device_id device)
{
    cl_context context = NEXT(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue *queues = calloc(meeting->expected, sizeof(cl_command_queue));
    bool is_invited = context && queues;
    for (cl_uint i = 0; i < meeting->expected && is_invited; i++)
        is_invited = invite(meeting, context, device, &queues[i]);
    uint64_t deadline_ns = clock_ns() + PATIENCE_NS;
    unsigned round = 0;
    while (is_invited && !meeting->is_on_host && meeting->arrived < meeting->expected && clock_ns() < deadline_ns)
        back_off(&round);
    bool has_all = meeting->arrived == meeting->expected;
    meeting->is_over = true;

    for (cl_uint i = 0; queues && i < meeting->expected && queues[i]; i++) {
        if (has_all)
            NEXT(clFinish)(queues[i]);
        NEXT(clReleaseCommandQueue)(queues[i]);
    }
    free(queues);
    if (context)
        NEXT(clReleaseContext)(context);
    return has_all;
}

/* Returns NULL, or why there is none. */
static const char *call_meeting(cl_device_id root, const struct meeting **complete)
{
    cl_uint units = 0;
    cl_device_exec_capabilities capabilities = 0;
    NEXT(clGetDeviceInfo)(root, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL);
    NEXT(clGetDeviceInfo)(root, CL_DEVICE_EXECUTION_CAPABILITIES, sizeof capabilities, &capabilities, NULL);
    if (!units || !(capabilities & CL_EXEC_NATIVE_KERNEL))
        return "the device runs no native kernels, by which its threads are found; use another, such as PoCL's";
    struct meeting *meeting = calloc(1, sizeof *meeting + units * sizeof(pid_t));
    if (!meeting)
        return "there was no memory to find the device's threads";
    meeting->host = gettid();
    meeting->expected = units;
    meeting->earlier = atomic_exchange(&meetings, meeting);

    if (hold(meeting, root)) {
        *complete = meeting;
        return NULL;
    }
    return meeting->is_on_host ? "the device runs kernels on the program's own threads; use a threaded one, as with "
                                 "POCL_DEVICES=pthread"
                               : "the device's threads did not all answer; start counting while it is idle";
}

const char *workers_find(cl_device_id device, struct workers *workers)
{
    cl_device_id root = root_of(device);
    opencl_lock();
    const struct meeting *meeting = map_get(&complete_meetings, (uintptr_t)root);
    opencl_unlock();
    const char *obstacle = meeting ? NULL : call_meeting(root, &meeting);
    if (obstacle)
        return obstacle;
    opencl_lock();
    (void)map_put(&complete_meetings, (uintptr_t)root, (void *)meeting);
    opencl_unlock();
    *workers = (struct workers){meeting->threads, meeting->expected};
    return NULL;
}
