/* One enqueue call, from before the runtime sees it until it returns. Arguments may be invalid: the runtime is the one
 * to say so. */
#ifndef ADAPTERS_OPENCL_ENQUEUE_CALLS_H
#define ADAPTERS_OPENCL_ENQUEUE_CALLS_H

#include "adapters/opencl/completion_race.h"

struct enqueue_call {
    pitot_span span; /* 0 if the command is not followed */
    struct queue *queue;
    cl_event event;
    cl_event *programs_event; /* where the program wants it too, or NULL */
    struct check *check;
    bool has_false_times;
    /* Of a command that must run alone. */
    struct counted_device *counted;
    struct serialized_command *serialized;
    cl_command_queue queue_handle;
    bool was_blocking;
};

/* Both return where the runtime should put the command's event. */
cl_event *enqueue_dispatch(struct enqueue_call *enqueue, cl_command_queue queue, const pitot_name *name,
                           cl_uint dimensions, const size_t *grid, const size_t *group, cl_event *event);
cl_event *enqueue_copy(struct enqueue_call *enqueue, cl_command_queue queue, pitot_direction direction, uint64_t bytes,
                       cl_bool blocking, cl_event *event);

/* As enqueue_dispatch(). */
cl_event *enqueue_command_buffer(struct enqueue_call *enqueue, cl_command_queue queue, cl_event *event);

/* For a launch that is `counted`. It changes the call's wait list, and makes a blocking call return at once, to wait in
 * enqueue_returned() instead. `blocking` may be NULL. */
void enqueue_serialize(struct enqueue_call *enqueue, cl_uint *wait_count, const cl_event **waits, cl_bool *blocking);

/* For a read or a write of a buffer, while redundant ones are sought. */
void enqueue_check(struct enqueue_call *enqueue, struct transfer *transfer);

/* Returns the call's status, which changes only if such a wait fails. */
cl_int enqueue_returned(struct enqueue_call *enqueue, cl_int status);

/* NULL if the handle is no kernel. */
const pitot_name *kernel_name(cl_kernel kernel);
void kernel_forget(cl_kernel kernel);
const pitot_name *fixed_name(const char *text);

void command_buffer_add(const void *buffer, cl_command_queue queue);

/* The queue that a command buffer runs on: the first of `queues`, or else the one that it was recorded for. */
cl_command_queue command_buffer_queue(const void *buffer, cl_uint queue_count, const cl_command_queue *queues);

#endif
