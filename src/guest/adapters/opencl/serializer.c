/* Tells serial_order.c what OpenCL's commands do, and carries out what it asks for. */
#include "adapters/opencl/serializer.h"

#include <string.h>
#include <unistd.h>

#include <pitot/memory.h>

#include "base/array.h"
#include "base/lock.h"
#include "base/own_threads.h"

#define TICK_INTERVAL_NS (NS_PER_SECOND / 4)

struct serialized_command {
    struct serial_command serial; /* first, so that each leads to the other */
    struct counted_device *device;
    const pitot_sample *request;
    cl_command_queue queue;
    cl_event readiness_kernel; /* or NULL */
    bool holds_enqueue_lock;
    struct meter_reading start;
};

/* Held from before an enqueue until its command is in the order, which so follows that of each queue. A callback of the
 * runtime may want it, so the wait for it is bounded. Taken before the other lock. */
static pthread_mutex_t enqueue_lock = PTHREAD_MUTEX_INITIALIZER;
static ARRAY(cl_event) longer_list; /* guarded by `enqueue_lock` */

static struct lock lock; /* guards the order and the meters. Never held across a call into the runtime or a tool */
static struct serial_order order = {.read_clock = clock_ns};

static bool is_in_child; /* which has none of the threads that are counted */
static _Atomic long unset_user_events;
static pitot_pool *pool;

static void after_fork_in_child(void)
{
    lock = (struct lock){0};
    order = (struct serial_order){.read_clock = clock_ns};
    is_in_child = true;
}

__attribute__((constructor)) static void initialize(void)
{
    static const pitot_pool_options options = {.size = sizeof options,
                                               .object_size = sizeof(struct serialized_command)};
    (void)pitot_pool_create(&options, &pool);
    pthread_atfork(NULL, NULL, after_fork_in_child);
}

static struct serialized_command *whole(struct serial_command *serial)
{
    return (struct serialized_command *)serial;
}

static void set_start_event(cl_event event)
{
    if (event) {
        NEXT(clSetUserEventStatus)(event, CL_COMPLETE);
        NEXT(clReleaseEvent)(event);
    }
}

static void *tick(void *unused);

static void start_ticking(void)
{
    pthread_t thread;
    if (own_thread_start(&thread, tick, NULL) == 0)
        pthread_detach(thread);
}

/* Does the actions that need the lock, and drops it. Returns NULL, or why counts stay unknown. */
static const char *count_and_unlock(const struct serial_actions *actions)
{
    struct serialized_command *stopping = whole(actions->stop_counting);
    struct serialized_command *starting = whole(actions->start_counting);
    const char *complaint = stopping ? meter_stop(&stopping->device->meter, stopping->request, &stopping->start) : NULL;
    if (starting)
        meter_start(&starting->device->meter, starting->request, &starting->start);
    lock_drop(&lock);
    return complaint;
}

/* The other actions. Hold neither lock. */
static void finish_actions(const struct serial_actions *actions, const char *complaint)
{
    set_start_event(actions->signal_admitted);
    set_start_event(actions->signal_ended);
    if (actions->free)
        (void)pitot_pool_free(pool, actions->free);
    if (actions->start_ticking)
        start_ticking();
    if (actions->tell_of_serializing)
        (void)pitot_runtime_warn(opencl_runtime,
                                 "commands that could have overlapped were run one at a time, so that each "
                                 "kernel's counts are its own; record without counters to see them overlap");
    if (actions->tell_of_spoiled_counts)
        complaint = "some kernels have unknown counts: a command or a callback kept others waiting for 5 s, so they "
                    "were let overlap; to count them, put such commands into one queue, and wait in no callback";
    if (complaint)
        (void)pitot_runtime_warn(opencl_runtime, complaint);
}

static void act_and_unlock(struct serial_actions actions)
{
    finish_actions(&actions, count_and_unlock(&actions));
}

static void *tick(void *unused)
{
    for (enum serial_next_tick next = TICK_LATER; next != TICK_NEVER;) {
        if (next == TICK_LATER)
            clock_sleep_ns(TICK_INTERVAL_NS);
        lock_take(&lock);
        act_and_unlock(serial_on_tick(&order, &next));
    }
    return unused;
}

static void note_ready(const void *number)
{
    lock_take(&lock);
    struct serial_command *command = serial_find(&order, (uintptr_t)number);
    act_and_unlock(command ? serial_on_ready(&order, command) : (struct serial_actions){0});
}

/* PoCL goes on using a failed event after its callbacks, and calls them with success. So a failed one is kept for
 * good. */
static void CL_CALLBACK on_readiness_kernel_end(cl_event kernel, cl_int status, void *number)
{
    NEXT(clGetEventInfo)(kernel, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    if (status == CL_COMPLETE)
        NEXT(clReleaseEvent)(kernel);
    note_ready(number);
}

static bool is_on_thread_of(const struct meter *meter)
{
    pid_t self = gettid();
    for (size_t i = 0; i < meter->thread_count; i++) {
        if (meter->threads[i] == self)
            return true;
    }
    return false;
}

static void CL_CALLBACK on_running(cl_event event, cl_int status, void *number)
{
    (void)event;
    (void)status;
    lock_take(&lock);
    struct serial_command *command = serial_find(&order, (uintptr_t)number);
    if (!command) {
        lock_drop(&lock);
        return;
    }
    bool is_on_counted_thread = command->device->is_prompt || is_on_thread_of(&whole(command)->device->meter);
    act_and_unlock(serial_on_running(&order, command, is_on_counted_thread));
}

static bool take_enqueue_lock(void)
{
    struct timespec deadline;
    if (pthread_mutex_trylock(&enqueue_lock) == 0)
        return true;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec++;
    return pthread_mutex_timedlock(&enqueue_lock, &deadline) == 0;
}

static void CL_CALLBACK do_nothing(void *unused)
{
    (void)unused;
}

/* Not a marker, which PoCL makes wait for all that came before it, also in a queue that is out of order. */
static void enqueue_readiness_kernel(struct serialized_command *command, struct wait_list waits)
{
    if (NEXT(clEnqueueNativeKernel)(command->queue, do_nothing, NULL, 0, 0, NULL, NULL, waits.count, waits.events,
                                    &command->readiness_kernel) != CL_SUCCESS)
        command->readiness_kernel = NULL;
}

/* Needs `enqueue_lock`. */
static void add_start_event(struct serialized_command *command, struct wait_list *waits)
{
    cl_context context = NULL;
    NEXT(clGetCommandQueueInfo)(command->queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    if (array_reserve(&longer_list, (size_t)waits->count + 1))
        command->serial.start_signal = NEXT(clCreateUserEvent)(context, NULL);
    if (!command->serial.start_signal)
        return;
    lock_take(&lock);
    bool may_be_blocked = unset_user_events > 0 || serial_has_unready(&order);
    lock_drop(&lock);
    if (may_be_blocked)
        enqueue_readiness_kernel(command, *waits);
    if (waits->count)
        memcpy(longer_list.items, waits->events, waits->count * sizeof(cl_event));
    longer_list.items[waits->count] = command->serial.start_signal;
    *waits = (struct wait_list){waits->count + 1, longer_list.items};
}

struct serialized_command *serializer_prepare(struct counted_device *device, struct queue *queue,
                                              cl_command_queue handle, const pitot_sample *request,
                                              struct wait_list *waits)
{
    void *memory;
    if (is_in_child || !waits->count != !waits->events || pitot_pool_allocate(pool, &memory) != PITOT_OK)
        return NULL;
    struct serialized_command *command = memory;
    opencl_lock();
    struct serial_lane *lane = queue->is_out_of_order ? NULL : &queue->lane;
    opencl_unlock();
    command->serial =
        (struct serial_command){&device->serial, lane, .counting = request ? COUNTING_WANTED : COUNTING_OFF};
    command->device = device;
    command->request = request;
    command->queue = handle;
    command->readiness_kernel = NULL;
    command->holds_enqueue_lock = take_enqueue_lock();
    if (command->holds_enqueue_lock)
        add_start_event(command, waits);
    return command;
}

static void drop_refused(struct serialized_command *command)
{
    cl_event kernel = command->readiness_kernel;
    if (command->holds_enqueue_lock)
        pthread_mutex_unlock(&enqueue_lock);
    set_start_event(command->serial.start_signal);
    if (kernel && NEXT(clSetEventCallback)(kernel, CL_COMPLETE, on_readiness_kernel_end, NULL) != CL_SUCCESS)
        NEXT(clReleaseEvent)(kernel);
    (void)pitot_pool_free(pool, command);
}

void serializer_enqueued(struct serialized_command *command, cl_event event)
{
    if (!event) {
        drop_refused(command);
        return;
    }
    command->serial.handle = event;
    lock_take(&lock);
    struct serial_actions actions = serial_on_added(&order, &command->serial);
    const char *complaint = count_and_unlock(&actions);
    if (command->holds_enqueue_lock)
        pthread_mutex_unlock(&enqueue_lock);
    /* Ticks come first, since the calls below may run a callback that waits. */
    if (actions.start_ticking)
        start_ticking();
    actions.start_ticking = false;

    void *number = (void *)command->serial.number;
    cl_event kernel = command->readiness_kernel;
    if (command->request)
        NEXT(clSetEventCallback)(event, CL_RUNNING, on_running, number);
    NEXT(clFlush)(command->queue); /* others will wait for it */
    if (!kernel || NEXT(clSetEventCallback)(kernel, CL_COMPLETE, on_readiness_kernel_end, number) != CL_SUCCESS)
        note_ready(number);
    finish_actions(&actions, complaint);
}

void serializer_end(struct serialized_command *command)
{
    lock_take(&lock);
    act_and_unlock(serial_on_ended(&order, &command->serial));
}

struct serialized_command *serializer_hold(cl_event event)
{
    lock_take(&lock);
    struct serial_command *command = serial_hold(&order, event);
    lock_drop(&lock);
    return whole(command);
}

void serializer_release(struct serialized_command *command)
{
    lock_take(&lock);
    act_and_unlock(serial_on_released(&order, &command->serial));
}

struct serialized_command *serializer_enter_callback(struct serialized_command *held)
{
    lock_take(&lock);
    bool is_counted = held && is_on_thread_of(&held->device->meter);
    act_and_unlock(serial_on_callback_entered(&order));
    if (held && !is_counted)
        serializer_release(held);
    return is_counted ? held : NULL;
}

void serializer_leave_callback(struct serialized_command *held)
{
    lock_take(&lock);
    serial_on_callback_left(&order);
    lock_drop(&lock);
    if (held)
        serializer_release(held);
}

bool serializer_has_begun(void)
{
    lock_take(&lock);
    bool has_begun = order.last_number != 0;
    lock_drop(&lock);
    return has_begun;
}

void serializer_note_user_events(int change)
{
    unset_user_events += change;
}
