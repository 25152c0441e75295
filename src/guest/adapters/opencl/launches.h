/* One enqueue call, from before the runtime sees it until it returns. Arguments may be invalid: the runtime is the one
 * to say so. */
#ifndef ADAPTERS_OPENCL_LAUNCHES_H
#define ADAPTERS_OPENCL_LAUNCHES_H

#include "adapters/opencl/flights.h"

struct launch {
    pitot_span span; /* 0 if the command is not followed */
    struct queue *queue;
    cl_event event;
    cl_event *programs_event; /* where the program wants it too, or NULL */
    struct check *check;
    bool has_false_times;
    /* Of a command that takes its turn. */
    struct counted_device *counted;
    struct turn *turn;
    cl_command_queue queue_handle;
    bool was_blocking;
};

/* Both return where the runtime should put the command's event. */
cl_event *launch_dispatch(struct launch *launch, cl_command_queue queue, const pitot_name *name, cl_uint dimensions,
                          const size_t *grid, const size_t *group, cl_event *event);
cl_event *launch_copy(struct launch *launch, cl_command_queue queue, pitot_direction direction, uint64_t bytes,
                      cl_bool blocking, cl_event *event);

/* As launch_dispatch(). */
cl_event *launch_command_buffer(struct launch *launch, cl_command_queue queue, cl_event *event);

/* For a launch that is `counted`. It changes the call's wait list, and makes a blocking call return at once, to wait in
 * launch_enqueued() instead. `blocking` may be NULL. */
void launch_take_turn(struct launch *launch, cl_uint *wait_count, const cl_event **waits, cl_bool *blocking);

/* For a read or a write of a buffer, while redundant ones are sought. */
void launch_check(struct launch *launch, struct transfer *transfer);

/* Returns the call's status, which changes only if such a wait fails. */
cl_int launch_enqueued(struct launch *launch, cl_int status);

/* NULL if the handle is no kernel. */
const pitot_name *kernel_name(cl_kernel kernel);
void kernel_forget(cl_kernel kernel);
const pitot_name *fixed_name(const char *text);

void command_buffer_add(const void *buffer, cl_command_queue queue);

/* The queue that a command buffer runs on: the first of `queues`, or else the one that it was recorded for. */
cl_command_queue command_buffer_queue(const void *buffer, cl_uint queue_count, const cl_command_queue *queues);

#endif
