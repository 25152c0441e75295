/* The race between a callback and a wait to end a command. Only the thread that has claimed a command touches its event
 * or takes it off its queue's list. */
#include "adapters/opencl/completion_race.h"

#include <pthread.h>
#include <stdatomic.h>

#include <pitot/memory.h>

#include "base/clock.h"
#include "base/lock.h"

/* A wait must stay cheap however much is queued. What these bounds pass over still ends in its callback. */
enum {
    IN_ORDER_MISSES = 2, /* not 1: two threads may list their commands in the other order than they enqueued them */
    OUT_OF_ORDER_MISSES = 64,
    MAX_PASSED_OVER = 4096,
};
#define CLAIM_PATIENCE_NS NS_PER_SECOND

/* Guarded by the adapter's lock. Freed once it has ended and its callback has come. */
struct pending_command {
    struct pending_command *older;
    struct pending_command *newer;
    struct queue *queue;
    cl_event event;
    pitot_span span;
    struct serialized_command *serialized;
    struct check *check;
    uint64_t serial;
    pthread_t claimer;
    bool is_claimed;
    bool has_ended;
    bool has_callback;
    bool has_false_times;
    bool was_called_back;
    cl_int called_back_status;
};

struct walk {
    cl_uint awaited_count;
    const cl_event *awaited;
    uint64_t last_serial; /* what was launched after the wait is not its concern */
    uint64_t deadline_ns;
    unsigned rounds_waited;
};

static pitot_pool *pool;
static struct queue *watched_queues;
static uint64_t last_serial;
static _Atomic long unended_count;

FAST_THREAD_LOCAL unsigned completion_race_locked_events;

static cl_int execution_status(cl_event event)
{
    cl_int status = CL_QUEUED;
    NEXT(clGetEventInfo)(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    return status;
}

static bool read_time(cl_event event, cl_profiling_info name, uint64_t *ns)
{
    return NEXT(clGetEventProfilingInfo)(event, name, sizeof *ns, ns, NULL) == CL_SUCCESS;
}

static ALWAYS_INLINE void report_end(const struct pending_command *command, cl_int status)
{
    if (UNLIKELY(command->serialized))
        serializer_end(command->serialized);
    cl_event event = command->event;
    pitot_device_times times = {0};
    if (status == CL_COMPLETE && !command->has_false_times &&
        read_time(event, CL_PROFILING_COMMAND_END, &times.end_ns)) {
        read_time(event, CL_PROFILING_COMMAND_QUEUED, &times.queued_ns);
        read_time(event, CL_PROFILING_COMMAND_SUBMIT, &times.submit_ns);
        read_time(event, CL_PROFILING_COMMAND_START, &times.start_ns);
    } else if (status == CL_COMPLETE) {
        status = execution_status(event); /* PoCL calls back with success for a command that had already failed */
    }
    if (UNLIKELY(command->check))
        check_end(command->check, status < 0 ? 0 : command->span);
    (void)pitot_span_end(command->span, status < 0 ? PITOT_STATE_FAILED : PITOT_STATE_DONE, &times);
    NEXT(clReleaseEvent)(event);
}

/* Needs the lock, which makes a locked instruction needless. */
static void count_unended(int change)
{
    long count = atomic_load_explicit(&unended_count, memory_order_relaxed);
    atomic_store_explicit(&unended_count, count + change, memory_order_release);
}

static void claim(struct pending_command *command)
{
    command->is_claimed = true;
    command->claimer = pthread_self();
}

/* Ends a claimed command, and returns the next on its queue. Call it without the lock; it returns with the lock. */
static struct pending_command *end_and_lock(struct pending_command *command, cl_int status)
{
    report_end(command, status);
    opencl_lock();
    struct pending_command *newer = command->newer;
    *(command->older ? &command->older->newer : &command->queue->oldest) = newer;
    *(newer ? &newer->older : &command->queue->newest) = command->older;
    command->has_ended = true;
    count_unended(-1);
    if (command->was_called_back || !command->has_callback)
        (void)pitot_pool_free(pool, command);
    return newer;
}

static void CL_CALLBACK on_complete(cl_event event, cl_int status, void *user)
{
    (void)event;
    struct pending_command *command = user;
    opencl_lock();
    command->was_called_back = true;
    command->called_back_status = status;
    if (command->has_ended) {
        (void)pitot_pool_free(pool, command);
    } else if (!command->is_claimed) {
        claim(command);
        opencl_unlock();
        end_and_lock(command, status);
    }
    opencl_unlock();
}

/* Needs the lock. */
static void link_command(struct pending_command *command)
{
    struct queue *queue = command->queue;
    command->serial = ++last_serial;
    command->older = queue->newest;
    *(queue->newest ? &queue->newest->newer : &queue->oldest) = command;
    queue->newest = command;
    count_unended(+1);
    if (!queue->is_watched) {
        queue->is_watched = true;
        queue->next_watched = watched_queues;
        watched_queues = queue;
    }
}

__attribute__((constructor)) static void create_pool(void)
{
    static const pitot_pool_options options = {.size = sizeof options, .object_size = sizeof(struct pending_command)};
    (void)pitot_pool_create(&options, &pool);
}

void completion_race_add(struct queue *queue, cl_event event, pitot_span span, struct serialized_command *serialized,
                         struct check *check, bool has_false_times)
{
    void *memory;
    if (pitot_pool_allocate(pool, &memory) != PITOT_OK) {
        if (serialized)
            serializer_end(serialized);
        if (check)
            check_end(check, 0);
        NEXT(clReleaseEvent)(event);
        (void)pitot_runtime_warn(opencl_runtime, "no memory to follow a command, so it is shown as unfinished");
        return;
    }
    /* It starts claimed, so a callback that comes before it is listed leaves the end to us. */
    struct pending_command *command = memory;
    *command = (struct pending_command){.queue = queue,
                                        .event = event,
                                        .span = span,
                                        .serialized = serialized,
                                        .check = check,
                                        .has_false_times = has_false_times,
                                        .is_claimed = true};
    /* OpenCL 1.0 has no callbacks. Without one, only a wait ends the command. */
    bool has_callback =
        !queue->locks_events && NEXT(clSetEventCallback)(event, CL_COMPLETE, on_complete, command) == CL_SUCCESS;

    opencl_lock();
    bool is_over = command->was_called_back;
    command->has_callback = has_callback;
    command->is_claimed = false;
    if (!is_over)
        link_command(command);
    opencl_unlock();
    if (is_over) {
        report_end(command, command->called_back_status);
        (void)pitot_pool_free(pool, command);
    }
}

/* Asks the runtime about an unclaimed command. Needs the lock, and drops it meanwhile. Sets `*next`. */
static bool end_if_over(struct pending_command *command, struct pending_command **next)
{
    claim(command);
    opencl_unlock();
    cl_int status = execution_status(command->event);
    if (status > CL_COMPLETE) {
        opencl_lock();
        if (!command->was_called_back) {
            command->is_claimed = false;
            *next = command->newer;
            return false;
        }
        opencl_unlock(); /* the callback came meanwhile, and left the end to us */
        status = command->called_back_status;
    }
    *next = end_and_lock(command, status);
    return true;
}

static bool is_awaited(const struct walk *walk, cl_event event)
{
    for (cl_uint i = 0; walk->awaited && i < walk->awaited_count; i++) {
        if (walk->awaited[i] == event)
            return true;
    }
    return false;
}

/* Lets the thread that has claimed a command get on. Needs the lock, and drops it meanwhile. False if that is futile:
 * the claimer is this thread, in a tool's callback, or has taken too long. */
static bool yield_to_claimer(const struct pending_command *command, struct walk *walk)
{
    uint64_t now_ns = clock_ns();
    if (!walk->deadline_ns)
        walk->deadline_ns = now_ns + CLAIM_PATIENCE_NS;
    if (pthread_equal(command->claimer, pthread_self()) || now_ns > walk->deadline_ns)
        return false;
    opencl_unlock();
    back_off(&walk->rounds_waited);
    opencl_lock();
    return true;
}

/* Needs the lock. */
static void settle_queue(struct queue *queue, struct walk *walk)
{
    int misses_left = queue->is_out_of_order ? OUT_OF_ORDER_MISSES : IN_ORDER_MISSES;
    int passes_left = queue->is_out_of_order && walk->awaited_count ? MAX_PASSED_OVER : 0;
    uint64_t done_serial = 0; /* after a wait the walk starts over, and must not spend its bounds twice */
    struct pending_command *command = queue->oldest;
    while (command && command->serial <= walk->last_serial && (misses_left > 0 || passes_left > 0)) {
        uint64_t serial = command->serial;
        if (serial <= done_serial) {
            command = command->newer;
            continue;
        }
        if (misses_left <= 0 && !is_awaited(walk, command->event)) {
            passes_left--;
            command = command->newer;
        } else if (!command->is_claimed) {
            misses_left -= !end_if_over(command, &command);
        } else if (yield_to_claimer(command, walk)) {
            command = queue->oldest;
            continue;
        } else {
            command = command->newer;
        }
        done_serial = serial;
    }
}

/* Needs the lock. */
static void unwatch_idle_queues(void)
{
    for (struct queue **link = &watched_queues; *link;) {
        struct queue *queue = *link;
        queue->is_watched = queue->oldest || queue->walkers;
        if (queue->is_watched)
            link = &queue->next_watched;
        else
            *link = queue->next_watched;
    }
}

/* Every queue, since what was waited for may have depended on any of them. */
void completion_race_settle(cl_uint awaited_count, const cl_event *awaited)
{
    if (!atomic_load_explicit(&unended_count, memory_order_acquire) || UNLIKELY(completion_race_locked_events))
        return;
    opencl_lock();
    struct walk walk = {awaited_count, awaited, last_serial, 0, 0};
    for (struct queue *queue = watched_queues; queue; queue = queue->next_watched) {
        queue->walkers++;
        settle_queue(queue, &walk);
        queue->walkers--;
    }
    unwatch_idle_queues();
    opencl_unlock();
}

bool completion_race_holds(cl_event event)
{
    const struct queue *queue = queue_of_event(event);
    opencl_lock();
    const struct pending_command *command = queue ? queue->newest : NULL;
    while (command && command->event != event)
        command = command->older;
    opencl_unlock();
    return command != NULL;
}
