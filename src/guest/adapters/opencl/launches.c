/* One enqueue call, and the names of what it launches. */
#include "adapters/opencl/launches.h"

#include <stdlib.h>

#include "base/map.h"

enum {
    DIMENSIONS = 3
};

static struct map kernel_names;          /* by handle; a cache, emptied of a kernel at each release */
static struct map command_buffer_queues; /* by handle; an entry stays until its handle is used again */

static cl_event *choose_event(struct launch *launch, cl_event *event)
{
    launch->programs_event = event;
    return launch->span || launch->counted ? &launch->event : event;
}

static ALWAYS_INLINE void find_queue(struct launch *launch, cl_command_queue queue, pitot_device **device,
                                     uint32_t *number)
{
    *launch = (struct launch){.queue = queue_find(queue, device, number), .queue_handle = queue};
    if (launch->queue && UNLIKELY(pitot_device_is_counted(*device)))
        launch->counted = counted_device_for(*device, queue);
}

static ALWAYS_INLINE void read_shape(uint64_t shape[DIMENSIONS], cl_uint dimensions, const size_t *sizes)
{
    if (!sizes || dimensions < 1 || dimensions > DIMENSIONS) {
        shape[0] = shape[1] = shape[2] = 0;
        return;
    }
    shape[0] = sizes[0];
    shape[1] = dimensions > 1 ? sizes[1] : 1;
    shape[2] = dimensions > 2 ? sizes[2] : 1;
}

cl_event *launch_dispatch(struct launch *launch, cl_command_queue queue, const pitot_name *name, cl_uint dimensions,
                          const size_t *grid, const size_t *group, cl_event *event)
{
    pitot_dispatch_info info;
    info.size = sizeof info;
    info.name = name;
    info.origin = NULL;
    read_shape(info.grid, dimensions, grid);
    read_shape(info.group, dimensions, group);
    find_queue(launch, queue, &info.device, &info.queue);
    if (launch->queue && name)
        (void)pitot_dispatch_begin(&info, &launch->span);
    return choose_event(launch, event);
}

cl_event *launch_command_buffer(struct launch *launch, cl_command_queue queue, cl_event *event)
{
    event = launch_dispatch(launch, queue, fixed_name("(command buffer)"), 0, NULL, NULL, event);
    launch->has_false_times = launch->span && launch->queue->mistimes_buffers;
    if (launch->has_false_times)
        (void)pitot_runtime_warn(opencl_runtime,
                                 "command buffers have no device times: PoCL times only their last step");
    return event;
}

cl_event *launch_copy(struct launch *launch, cl_command_queue queue, pitot_direction direction, uint64_t bytes,
                      cl_bool blocking, cl_event *event)
{
    pitot_copy_info info = {.size = sizeof info, .direction = direction, .bytes = bytes, .is_asynchronous = !blocking};
    find_queue(launch, queue, &info.device, &info.queue);
    if (launch->queue)
        (void)pitot_copy_begin(&info, &launch->span);
    return choose_event(launch, event);
}

void launch_take_turn(struct launch *launch, cl_uint *wait_count, const cl_event **waits, cl_bool *blocking)
{
    struct wait_list list = {*wait_count, *waits};
    launch->turn =
        turn_prepare(launch->counted, launch->queue, launch->queue_handle, pitot_span_sample(launch->span), &list);
    *wait_count = list.count;
    *waits = list.events;
    launch->was_blocking = launch->turn && blocking && *blocking;
    if (launch->was_blocking)
        *blocking = CL_FALSE;
}

/* With a turn, the commands that it adds wait at the same gate, and so are charged to no kernel. Where events
 * are locked, checks and their memory could pile up, since only a wait ends a command. */
void launch_check(struct launch *launch, struct transfer *transfer)
{
    transfer->blocks |= launch->was_blocking;
    launch->check = launch->span && !launch->queue->locks_events ? check_begin(transfer) : NULL;
}

/* A call that blocks only for the program has not done its copy yet. */
static NOINLINE void note_return_in_check(struct launch *launch)
{
    bool has_failed = launch->was_blocking && NEXT(clWaitForEvents)(1, &launch->event) != CL_SUCCESS;
    launch->check = check_on_return(launch->check, has_failed ? 0 : launch->span);
}

static NOINLINE cl_int follow_and_wait(const struct launch *launch)
{
    NEXT(clRetainEvent)(launch->event);
    flights_add(launch->queue, launch->event, launch->span, launch->turn, launch->check, launch->has_false_times);
    cl_int status = NEXT(clWaitForEvents)(1, &launch->event);
    NEXT(clReleaseEvent)(launch->event);
    return status;
}

cl_int launch_enqueued(struct launch *launch, cl_int status)
{
    if (!launch->span && !launch->counted)
        return status;
    bool is_accepted = status == CL_SUCCESS && launch->event;
    if (UNLIKELY(launch->turn))
        turn_enqueued(launch->turn, is_accepted ? launch->event : NULL);
    if (launch->programs_event && launch->event)
        *launch->programs_event = launch->event;
    if (!is_accepted) {
        if (launch->check)
            check_end(launch->check, 0);
        (void)pitot_span_end(launch->span, status == CL_SUCCESS ? PITOT_STATE_DONE : PITOT_STATE_CANCELLED, NULL);
        return status;
    }
    (void)pitot_span_queued(launch->span);
    if (launch->programs_event)
        NEXT(clRetainEvent)(launch->event);
    if (UNLIKELY(launch->check))
        note_return_in_check(launch);
    if (UNLIKELY(launch->was_blocking))
        return follow_and_wait(launch);
    flights_add(launch->queue, launch->event, launch->span, launch->turn, launch->check, launch->has_false_times);
    return status;
}

const pitot_name *fixed_name(const char *text)
{
    const pitot_name *name = NULL;
    (void)pitot_name_intern(text, &name);
    return name;
}

static COLD const pitot_name *ask_kernel_name(cl_kernel kernel)
{
    size_t size = 0;
    if (NEXT(clGetKernelInfo)(kernel, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size) != CL_SUCCESS)
        return NULL;
    char *text = calloc(size + 1, 1);
    const pitot_name *name = NULL;
    if (text && NEXT(clGetKernelInfo)(kernel, CL_KERNEL_FUNCTION_NAME, size, text, NULL) == CL_SUCCESS)
        name = fixed_name(text);
    free(text);
    return name;
}

const pitot_name *kernel_name(cl_kernel kernel)
{
    opencl_lock();
    const pitot_name *name = map_get(&kernel_names, (uintptr_t)kernel);
    opencl_unlock();
    if (LIKELY(name))
        return name;

    name = ask_kernel_name(kernel);
    opencl_lock();
    if (name)
        (void)map_put(&kernel_names, (uintptr_t)kernel, (void *)name);
    opencl_unlock();
    return name;
}

void kernel_forget(cl_kernel kernel)
{
    opencl_lock();
    map_remove(&kernel_names, (uintptr_t)kernel);
    opencl_unlock();
}

void command_buffer_add(const void *buffer, cl_command_queue queue)
{
    opencl_lock();
    (void)map_put(&command_buffer_queues, (uintptr_t)buffer, queue);
    opencl_unlock();
}

cl_command_queue command_buffer_queue(const void *buffer, cl_uint queue_count, const cl_command_queue *queues)
{
    if (queue_count && queues)
        return queues[0];
    opencl_lock();
    cl_command_queue queue = map_get(&command_buffer_queues, (uintptr_t)buffer);
    opencl_unlock();
    return queue;
}
