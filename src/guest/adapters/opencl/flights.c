/* Commands in flight. Only the thread that has claimed a flight touches its event or takes it off its queue's list. */
#include "adapters/opencl/flights.h"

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
struct flight {
    struct flight *older;
    struct flight *newer;
    struct queue *queue;
    cl_event event;
    pitot_span span;
    struct turn *turn;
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

FAST_THREAD_LOCAL unsigned flights_locked_events;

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

static ALWAYS_INLINE void report_end(const struct flight *flight, cl_int status)
{
    if (UNLIKELY(flight->turn))
        turn_end(flight->turn);
    cl_event event = flight->event;
    pitot_device_times times = {0};
    if (status == CL_COMPLETE && !flight->has_false_times &&
        read_time(event, CL_PROFILING_COMMAND_END, &times.end_ns)) {
        read_time(event, CL_PROFILING_COMMAND_QUEUED, &times.queued_ns);
        read_time(event, CL_PROFILING_COMMAND_SUBMIT, &times.submit_ns);
        read_time(event, CL_PROFILING_COMMAND_START, &times.start_ns);
    } else if (status == CL_COMPLETE) {
        status = execution_status(event); /* PoCL calls back with success for a command that had already failed */
    }
    if (UNLIKELY(flight->check))
        check_end(flight->check, status < 0 ? 0 : flight->span);
    (void)pitot_span_end(flight->span, status < 0 ? PITOT_STATE_FAILED : PITOT_STATE_DONE, &times);
    NEXT(clReleaseEvent)(event);
}

/* Needs the lock, which makes a locked instruction needless. */
static void count_unended(int change)
{
    long count = atomic_load_explicit(&unended_count, memory_order_relaxed);
    atomic_store_explicit(&unended_count, count + change, memory_order_release);
}

static void claim(struct flight *flight)
{
    flight->is_claimed = true;
    flight->claimer = pthread_self();
}

/* Ends a claimed flight, and returns the next on its queue. Call it without the lock; it returns with the lock. */
static struct flight *end_and_lock(struct flight *flight, cl_int status)
{
    report_end(flight, status);
    opencl_lock();
    struct flight *newer = flight->newer;
    *(flight->older ? &flight->older->newer : &flight->queue->oldest) = newer;
    *(newer ? &newer->older : &flight->queue->newest) = flight->older;
    flight->has_ended = true;
    count_unended(-1);
    if (flight->was_called_back || !flight->has_callback)
        (void)pitot_pool_free(pool, flight);
    return newer;
}

static void CL_CALLBACK on_complete(cl_event event, cl_int status, void *user)
{
    (void)event;
    struct flight *flight = user;
    opencl_lock();
    flight->was_called_back = true;
    flight->called_back_status = status;
    if (flight->has_ended) {
        (void)pitot_pool_free(pool, flight);
    } else if (!flight->is_claimed) {
        claim(flight);
        opencl_unlock();
        end_and_lock(flight, status);
    }
    opencl_unlock();
}

/* Needs the lock. */
static void link_flight(struct flight *flight)
{
    struct queue *queue = flight->queue;
    flight->serial = ++last_serial;
    flight->older = queue->newest;
    *(queue->newest ? &queue->newest->newer : &queue->oldest) = flight;
    queue->newest = flight;
    count_unended(+1);
    if (!queue->is_watched) {
        queue->is_watched = true;
        queue->next_watched = watched_queues;
        watched_queues = queue;
    }
}

__attribute__((constructor)) static void create_pool(void)
{
    static const pitot_pool_options options = {.size = sizeof options, .object_size = sizeof(struct flight)};
    (void)pitot_pool_create(&options, &pool);
}

void flights_add(struct queue *queue, cl_event event, pitot_span span, struct turn *turn, struct check *check,
                 bool has_false_times)
{
    void *memory;
    if (pitot_pool_allocate(pool, &memory) != PITOT_OK) {
        if (turn)
            turn_end(turn);
        if (check)
            check_end(check, 0);
        NEXT(clReleaseEvent)(event);
        (void)pitot_runtime_warn(opencl_runtime, "no memory to follow a command, so it is shown as unfinished");
        return;
    }
    /* It starts claimed, so a callback that comes before it is listed leaves the end to us. */
    struct flight *flight = memory;
    *flight = (struct flight){.queue = queue,
                              .event = event,
                              .span = span,
                              .turn = turn,
                              .check = check,
                              .has_false_times = has_false_times,
                              .is_claimed = true};
    /* OpenCL 1.0 has no callbacks. Without one, only a wait ends the flight. */
    bool has_callback =
        !queue->locks_events && NEXT(clSetEventCallback)(event, CL_COMPLETE, on_complete, flight) == CL_SUCCESS;

    opencl_lock();
    bool is_over = flight->was_called_back;
    flight->has_callback = has_callback;
    flight->is_claimed = false;
    if (!is_over)
        link_flight(flight);
    opencl_unlock();
    if (is_over) {
        report_end(flight, flight->called_back_status);
        (void)pitot_pool_free(pool, flight);
    }
}

/* Asks the runtime about an unclaimed flight. Needs the lock, and drops it meanwhile. Sets `*next`. */
static bool end_if_over(struct flight *flight, struct flight **next)
{
    claim(flight);
    opencl_unlock();
    cl_int status = execution_status(flight->event);
    if (status > CL_COMPLETE) {
        opencl_lock();
        if (!flight->was_called_back) {
            flight->is_claimed = false;
            *next = flight->newer;
            return false;
        }
        opencl_unlock(); /* the callback came meanwhile, and left the end to us */
        status = flight->called_back_status;
    }
    *next = end_and_lock(flight, status);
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

/* Lets the thread that has claimed a flight get on. Needs the lock, and drops it meanwhile. False if that is futile:
 * the claimer is this thread, in a tool's callback, or has taken too long. */
static bool yield_to_claimer(const struct flight *flight, struct walk *walk)
{
    uint64_t now_ns = clock_ns();
    if (!walk->deadline_ns)
        walk->deadline_ns = now_ns + CLAIM_PATIENCE_NS;
    if (pthread_equal(flight->claimer, pthread_self()) || now_ns > walk->deadline_ns)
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
    struct flight *flight = queue->oldest;
    while (flight && flight->serial <= walk->last_serial && (misses_left > 0 || passes_left > 0)) {
        uint64_t serial = flight->serial;
        if (serial <= done_serial) {
            flight = flight->newer;
            continue;
        }
        if (misses_left <= 0 && !is_awaited(walk, flight->event)) {
            passes_left--;
            flight = flight->newer;
        } else if (!flight->is_claimed) {
            misses_left -= !end_if_over(flight, &flight);
        } else if (yield_to_claimer(flight, walk)) {
            flight = queue->oldest;
            continue;
        } else {
            flight = flight->newer;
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
void flights_settle(cl_uint awaited_count, const cl_event *awaited)
{
    if (!atomic_load_explicit(&unended_count, memory_order_acquire) || UNLIKELY(flights_locked_events))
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

bool flights_hold(cl_event event)
{
    const struct queue *queue = queue_of_event(event);
    opencl_lock();
    const struct flight *flight = queue ? queue->newest : NULL;
    while (flight && flight->event != event)
        flight = flight->older;
    opencl_unlock();
    return flight != NULL;
}
