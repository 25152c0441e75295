/* Commands of CPU devices that take turns. */
#include "adapters/opencl/serializer.h"

#include <string.h>
#include <unistd.h>

#include <pitot/memory.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/lock.h"
#include "base/own_threads.h"

#define PATIENCE_NS (5 * NS_PER_SECOND)
#define WATCH_INTERVAL_NS (NS_PER_SECOND / 4)

struct serialized_command {
    struct serialized_command *next;
    uintptr_t serial; /* what a callback knows it by, since one may come after it has been freed */
    struct counted_device *device;
    struct queue *lane; /* its queue if that is in order, and else NULL. Turns of one lane never overlap anyway */
    cl_event event;
    unsigned holders;
    const pitot_sample *sample;
    cl_command_queue queue;
    cl_event gate;  /* NULL once it is open */
    cl_event scout; /* an empty kernel with the same dependencies, or NULL */
    bool holds_order;
    bool is_ready;
    bool is_open;
    bool is_let_go;  /* its gate was opened before it was ready, so it may run unseen */
    bool is_stuck;   /* open, but no longer waited for */
    bool is_runaway; /* stuck, and perhaps running */
    bool has_overlapped;
    bool has_started;
    uint64_t opened_ns;
    struct meter_reading start;
};

/* Held from before an enqueue until its turn is listed, so that turns are in the order of their queue. A callback of
 * the runtime may want it, so the wait for it is bounded. Taken before the other lock. */
static pthread_mutex_t order = PTHREAD_MUTEX_INITIALIZER;
static ARRAY(cl_event) longer_list; /* guarded by `order` */

static struct {
    struct lock lock; /* guards this and every listed turn. Never held across a call into the runtime or a tool */
    struct serialized_command *oldest;
    struct serialized_command *newest;
    uintptr_t last_serial;
    unsigned open_count; /* of those that are not stuck */
    unsigned runaway_count;
    unsigned unready_count;
    unsigned callback_count; /* of the program's that are running */
    uint64_t progress_ns;    /* when that was last 0, or the oldest turn changed */
    bool is_behind_callback;
    bool has_watchdog;
    bool has_competed;
    bool is_in_child; /* which has none of the threads that are counted */
} turns;

static _Atomic long unset_user_events;
static pitot_pool *pool;

static void after_fork_in_child(void)
{
    turns = (__typeof__(turns)){.is_in_child = true};
}

__attribute__((constructor)) static void initialize(void)
{
    static const pitot_pool_options options = {.size = sizeof options,
                                               .object_size = sizeof(struct serialized_command)};
    (void)pitot_pool_create(&options, &pool);
    pthread_atfork(NULL, NULL, after_fork_in_child);
}

void serializer_note_user_events(int change)
{
    unset_user_events += change;
}

bool serializer_has_begun(void)
{
    lock_take(&turns.lock);
    bool have_begun = turns.last_serial != 0;
    lock_drop(&turns.lock);
    return have_begun;
}

/* Needs the lock. */
static void note_progress(void)
{
    if (turns.callback_count)
        turns.progress_ns = clock_ns();
}

static void open_gate(cl_event gate)
{
    if (gate) {
        NEXT(clSetUserEventStatus)(gate, CL_COMPLETE);
        NEXT(clReleaseEvent)(gate);
    }
}

/* Needs the lock. */
static void spoil_open_turns(void)
{
    for (struct serialized_command *turn = turns.oldest; turn; turn = turn->next)
        turn->has_overlapped |= turn->is_open;
}

/* Needs the lock. */
static void mark_open(struct serialized_command *turn)
{
    turn->is_open = true;
    turn->opened_ns = clock_ns();
    if (turns.open_count++ || turns.runaway_count)
        spoil_open_turns();
    turn->has_started = turn->sample && !turn->has_overlapped && !turn->device->is_prompt;
    if (turn->has_started)
        meter_start(&turn->device->meter, turn->sample, &turn->start);
}

static bool may_open(const struct serialized_command *turn)
{
    return turn->is_ready && !turn->is_open && !(turn->lane && turn->lane->is_stuck);
}

/* Needs the lock, and drops it. */
static void advance_and_unlock(void)
{
    struct serialized_command *turn = turns.open_count ? NULL : turns.oldest;
    while (turn && !may_open(turn))
        turn = turn->next;
    cl_event gate = turn ? turn->gate : NULL;
    if (turn) {
        mark_open(turn);
        turn->gate = NULL;
    }
    lock_drop(&turns.lock);
    open_gate(gate);
}

static bool share_lane(const struct serialized_command *left, const struct serialized_command *right)
{
    return left->lane && left->lane == right->lane;
}

/* Needs the lock. */
static void pass_over_stuck_turn(void)
{
    struct serialized_command *holder = turns.oldest;
    while (holder && (!holder->is_open || holder->is_stuck))
        holder = holder->next;
    const struct serialized_command *waiter =
        holder && clock_ns() - holder->opened_ns > PATIENCE_NS ? turns.oldest : NULL;
    while (waiter && (!may_open(waiter) || share_lane(waiter, holder)))
        waiter = waiter->next;
    if (!waiter)
        return;
    holder->is_stuck = true;
    holder->is_runaway = !holder->sample || !holder->device->is_prompt || holder->has_started;
    if (holder->lane)
        holder->lane->is_stuck = true;
    turns.open_count--;
    turns.runaway_count += holder->is_runaway;
}

/* A runtime may have one thread for all callbacks, so while one of the program's waits, no turn is seen to end. Needs
 * the lock, and drops it meanwhile. */
static void open_all_behind_stuck_callback(void)
{
    turns.is_behind_callback |= turns.oldest && turns.callback_count && clock_ns() - turns.progress_ns > PATIENCE_NS;
    for (struct serialized_command *turn = turns.oldest; turn && turns.is_behind_callback;) {
        if (turn->is_open || !turn->gate) {
            turn = turn->next;
            continue;
        }
        cl_event gate = turn->gate;
        turn->is_let_go = turn->has_overlapped = !turn->is_ready;
        if (turn->is_ready)
            mark_open(turn);
        else
            spoil_open_turns();
        turn->gate = NULL;
        lock_drop(&turns.lock);
        open_gate(gate);
        lock_take(&turns.lock);
        turn = turns.oldest;
    }
}

static void *watch(void *unused)
{
    for (bool is_needed = true; is_needed;) {
        clock_sleep_ns(WATCH_INTERVAL_NS);
        lock_take(&turns.lock);
        open_all_behind_stuck_callback();
        is_needed = turns.has_watchdog = turns.oldest != NULL;
        pass_over_stuck_turn();
        advance_and_unlock();
    }
    return unused;
}

/* Needs the lock. */
static struct serialized_command *find_turn(const void *serial)
{
    struct serialized_command *turn = turns.oldest;
    while (turn && turn->serial < (uintptr_t)serial)
        turn = turn->next;
    return turn && turn->serial == (uintptr_t)serial ? turn : NULL;
}

static void make_ready(const void *serial)
{
    lock_take(&turns.lock);
    struct serialized_command *turn = find_turn(serial);
    if (turn && !turn->is_ready) {
        turn->is_ready = true;
        turns.unready_count--;
        if (turn->is_let_go && turn->event)
            mark_open(turn);
    }
    advance_and_unlock();
}

/* PoCL goes on using a failed event after its callbacks, and calls them with success. So a failed scout is kept for
 * good. */
static void CL_CALLBACK on_scout_end(cl_event scout, cl_int status, void *serial)
{
    NEXT(clGetEventInfo)(scout, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    if (status == CL_COMPLETE)
        NEXT(clReleaseEvent)(scout);
    make_ready(serial);
}

static bool is_worker(const struct meter *meter)
{
    pid_t self = gettid();
    for (size_t i = 0; i < meter->thread_count; i++) {
        if (meter->threads[i] == self)
            return true;
    }
    return false;
}

/* Counting starts over here if it can, so that a first launch is not charged with its compilation. */
static void CL_CALLBACK on_running(cl_event event, cl_int status, void *serial)
{
    (void)event;
    (void)status;
    lock_take(&turns.lock);
    struct serialized_command *turn = find_turn(serial);
    if (turn && turn->is_stuck && !turn->is_runaway) {
        turn->is_runaway = true;
        turns.runaway_count++;
        spoil_open_turns();
    }
    if (turn && turn->sample && turn->is_open && !turn->has_overlapped &&
        (turn->device->is_prompt || is_worker(&turn->device->meter))) {
        turn->device->is_prompt = turn->has_started = true;
        meter_start(&turn->device->meter, turn->sample, &turn->start);
    }
    lock_drop(&turns.lock);
}

static bool take_order(void)
{
    struct timespec deadline;
    if (pthread_mutex_trylock(&order) == 0)
        return true;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec++;
    return pthread_mutex_timedlock(&order, &deadline) == 0;
}

static void CL_CALLBACK do_nothing(void *unused)
{
    (void)unused;
}

/* Not a marker, which PoCL makes wait for all that came before it, also in a queue that is out of order. */
static void enqueue_scout(struct serialized_command *turn, struct wait_list waits)
{
    if (NEXT(clEnqueueNativeKernel)(turn->queue, do_nothing, NULL, 0, 0, NULL, NULL, waits.count, waits.events,
                                    &turn->scout) != CL_SUCCESS)
        turn->scout = NULL;
}

/* Needs `order`. */
static void add_gate(struct serialized_command *turn, struct wait_list *waits)
{
    cl_context context = NULL;
    NEXT(clGetCommandQueueInfo)(turn->queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    if (array_reserve(&longer_list, (size_t)waits->count + 1))
        turn->gate = NEXT(clCreateUserEvent)(context, NULL);
    if (!turn->gate)
        return;
    lock_take(&turns.lock);
    bool may_be_blocked = unset_user_events > 0 || turns.unready_count > 0;
    lock_drop(&turns.lock);
    if (may_be_blocked)
        enqueue_scout(turn, *waits);
    if (waits->count)
        memcpy(longer_list.items, waits->events, waits->count * sizeof(cl_event));
    longer_list.items[waits->count] = turn->gate;
    *waits = (struct wait_list){waits->count + 1, longer_list.items};
}

struct serialized_command *serializer_prepare(struct counted_device *device, struct queue *queue,
                                              cl_command_queue handle, const pitot_sample *sample,
                                              struct wait_list *waits)
{
    void *memory;
    if (turns.is_in_child || !waits->count != !waits->events || pitot_pool_allocate(pool, &memory) != PITOT_OK)
        return NULL;
    struct serialized_command *turn = memory;
    opencl_lock();
    struct queue *lane = queue->is_out_of_order ? NULL : queue;
    opencl_unlock();
    *turn = (struct serialized_command){
        .device = device, .lane = lane, .holders = 1, .sample = sample, .queue = handle, .holds_order = take_order()};
    if (turn->holds_order)
        add_gate(turn, waits);
    return turn;
}

/* Needs the lock. Whether the caller must start it, once it has dropped the lock. */
static bool claim_watchdog(void)
{
    bool is_missing = !turns.has_watchdog;
    turns.has_watchdog = true;
    return is_missing;
}

static void start_watchdog(void)
{
    pthread_t watchdog;
    if (own_thread_start(&watchdog, watch, NULL) == 0)
        pthread_detach(watchdog);
}

/* Lists the turn, not yet ready. Returns whether it is the first to compete with another lane. */
static bool list_turn(struct serialized_command *turn)
{
    lock_take(&turns.lock);
    bool competes = turns.newest && !share_lane(turns.newest, turn);
    bool is_first_to_compete = competes && !turns.has_competed;
    bool needs_watchdog = (competes || turns.callback_count) && claim_watchdog();
    turns.has_competed |= competes;
    turn->serial = ++turns.last_serial;
    if (!turns.oldest)
        note_progress();
    *(turns.newest ? &turns.newest->next : &turns.oldest) = turn;
    turns.newest = turn;
    turns.unready_count++;
    if (!turn->gate)
        mark_open(turn);
    lock_drop(&turns.lock);
    if (needs_watchdog)
        start_watchdog();
    return is_first_to_compete;
}

void serializer_enqueued(struct serialized_command *turn, cl_event event)
{
    cl_event scout = turn->scout;
    turn->event = event;
    bool needs_notice = event && list_turn(turn);
    if (turn->holds_order)
        pthread_mutex_unlock(&order);
    if (event) {
        void *serial = (void *)turn->serial;
        if (turn->sample)
            NEXT(clSetEventCallback)(event, CL_RUNNING, on_running, serial);
        NEXT(clFlush)(turn->queue); /* others will wait for it */
        if (!scout || NEXT(clSetEventCallback)(scout, CL_COMPLETE, on_scout_end, serial) != CL_SUCCESS)
            make_ready(serial);
    } else {
        open_gate(turn->gate);
        if (scout && NEXT(clSetEventCallback)(scout, CL_COMPLETE, on_scout_end, NULL) != CL_SUCCESS)
            NEXT(clReleaseEvent)(scout);
        (void)pitot_pool_free(pool, turn);
    }
    if (needs_notice)
        (void)pitot_runtime_warn(opencl_runtime,
                                 "commands that could have overlapped were run one at a time, so that each "
                                 "kernel's counts are its own; record without counters to see them overlap");
}

/* Needs the lock. */
static void unlist(const struct serialized_command *turn)
{
    struct serialized_command *before = NULL;
    struct serialized_command **link = &turns.oldest;
    for (; *link && *link != turn; link = &before->next)
        before = *link;
    if (!*link) /* in the child of a fork */
        return;
    if (!before)
        note_progress();
    *link = turn->next;
    turns.newest = turn->next ? turns.newest : before;
    turns.open_count -= turn->is_open && !turn->is_stuck;
    turns.runaway_count -= turn->is_runaway;
    turns.unready_count -= !turn->is_ready;
    if (turn->is_stuck && turn->lane)
        turn->lane->is_stuck = false;
}

/* Needs the lock, and drops it. */
static void release_and_unlock(struct serialized_command *turn)
{
    bool is_last = --turn->holders == 0;
    if (is_last)
        unlist(turn);
    advance_and_unlock();
    if (is_last)
        (void)pitot_pool_free(pool, turn);
}

struct serialized_command *serializer_hold(cl_event event)
{
    lock_take(&turns.lock);
    struct serialized_command *turn = turns.newest && turns.newest->event == event ? turns.newest : turns.oldest;
    while (turn && turn->event != event)
        turn = turn->next;
    if (turn)
        turn->holders++;
    lock_drop(&turns.lock);
    return turn;
}

void serializer_release(struct serialized_command *turn)
{
    lock_take(&turns.lock);
    release_and_unlock(turn);
}

struct serialized_command *serializer_enter_callback(struct serialized_command *held)
{
    lock_take(&turns.lock);
    if (turns.callback_count++ == 0)
        note_progress();
    bool needs_watchdog = turns.oldest && claim_watchdog();
    bool is_counted = held && is_worker(&held->device->meter);
    lock_drop(&turns.lock);
    if (needs_watchdog)
        start_watchdog();
    if (held && !is_counted)
        serializer_release(held);
    return is_counted ? held : NULL;
}

void serializer_leave_callback(struct serialized_command *held)
{
    lock_take(&turns.lock);
    if (--turns.callback_count == 0)
        turns.is_behind_callback = false;
    lock_drop(&turns.lock);
    if (held)
        serializer_release(held);
}

void serializer_end(struct serialized_command *turn)
{
    lock_take(&turns.lock);
    if (turn->is_let_go && !turn->is_open)
        spoil_open_turns();
    const char *complaint = NULL;
    if (turn->sample && turn->has_overlapped)
        complaint = "some kernels have unknown counts: a command or a callback kept others waiting for 5 s, so they "
                    "were let overlap; to count them, put such commands into one queue, and wait in no callback";
    else if (turn->has_started)
        complaint = meter_stop(&turn->device->meter, turn->sample, &turn->start);
    cl_event gate = turn->gate; /* still shut if what it waited for has failed */
    turn->gate = turn->event = NULL;
    turn->sample = NULL;
    release_and_unlock(turn);
    open_gate(gate);
    if (complaint)
        (void)pitot_runtime_warn(opencl_runtime, complaint);
}
