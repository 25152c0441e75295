/* Decides which command may run, where commands must run one at a time. It is a state machine that knows no OpenCL, and
 * takes no lock: each function is an event, and returns the actions that the caller must carry out.
 *
 *     state           event                                              next state
 *     (new)           added, with a start signal                         BLOCKED
 *     (new)           added without one, so nothing can hold it back     ADMITTED
 *     BLOCKED         ready                                              READY
 *     BLOCKED         tick, behind a stuck callback                      RELEASED_EARLY
 *     READY           it is the oldest that is ready, and none runs      ADMITTED
 *     READY           tick, behind a stuck callback                      ADMITTED
 *     RELEASED_EARLY  ready                                              RUNNING
 *     RELEASED_EARLY  ended                                              BLOCKED
 *     ADMITTED        running                                            RUNNING
 *     ADMITTED        tick, overdue, and its start will be seen          PASSED_OVER
 *     ADMITTED        tick, overdue, and it may be running unseen        RUNAWAY
 *     RUNNING         tick, overdue                                      RUNAWAY
 *     PASSED_OVER     running                                            RUNAWAY
 *     any             ended, and released by all who held it             (gone)
 *
 * A command is overdue if it has kept another lane waiting too long, as one that polls for that lane's results would. A
 * runtime may have one thread for all callbacks, so behind a stuck one no command is seen to end, and all must go.
 * Whatever may have overlapped has its counts spoiled. */
#ifndef ADAPTERS_OPENCL_SERIAL_ORDER_H
#define ADAPTERS_OPENCL_SERIAL_ORDER_H

#include <stdbool.h>
#include <stdint.h>

#include "base/clock.h"

#define SERIAL_PATIENCE_NS (5 * NS_PER_SECOND)

enum serial_state {
    SERIAL_BLOCKED,        /* it may still need help from the program, so admitting it could stop all others */
    SERIAL_READY,          /* it waits for its start signal, and for nothing that only the program can give */
    SERIAL_RELEASED_EARLY, /* it got its signal before it was ready, and may run unseen */
    SERIAL_ADMITTED,       /* the others wait for it, as they do in the next state */
    SERIAL_RUNNING,
    SERIAL_PASSED_OVER, /* no longer waited for, and known not to run yet */
    SERIAL_RUNAWAY,     /* no longer waited for, and perhaps running */
    SERIAL_STATE_COUNT
};

enum serial_counting {
    COUNTING_OFF, /* no counts are wanted, or the command has ended */
    COUNTING_WANTED,
    COUNTING_STARTED,
    COUNTING_SPOILED,
};

/* Commands that never overlap anyway, as those of a queue that is in order. A zeroed one is ready. */
struct serial_lane {
    unsigned overdue_count;
};

struct serial_device {
    bool is_prompt; /* it reports on a counted thread that a kernel starts, which is after it has been compiled */
};

/* Fill in the first five, and leave the rest zero. */
struct serial_command {
    struct serial_device *device;
    struct serial_lane *lane;      /* or NULL */
    const void *handle;            /* for serial_hold(); NULL once it has ended */
    void *start_signal;            /* what it waits for; NULL once that has been given out */
    enum serial_counting counting; /* off or wanted */

    enum serial_state state;
    unsigned holders;
    uintptr_t number; /* from 1, for events that may come after it is gone */
    uint64_t admitted_ns;
    struct serial_command *next;
};

/* Set the clock, and leave the rest zero. */
struct serial_order {
    uint64_t (*read_clock)(void);
    struct serial_command *oldest;
    struct serial_command *newest;
    uintptr_t last_number;
    unsigned in_state[SERIAL_STATE_COUNT];
    unsigned callback_count; /* of the program's that are running */
    uint64_t progress_ns;    /* when that was last 0, or the oldest command changed */
    bool is_behind_callback;
    bool is_ticking;
    bool has_competed;
};

/* To be done in this order; the first two before any other event. */
struct serial_actions {
    struct serial_command *stop_counting;
    struct serial_command *start_counting; /* or start over */
    void *signal_admitted;
    void *signal_ended; /* of a command that failed while it waited */
    struct serial_command *free;
    bool start_ticking;
    bool tell_of_serializing;
    bool tell_of_spoiled_counts;
};

enum serial_next_tick {
    TICK_NEVER, /* until an event asks for ticks again */
    TICK_LATER,
    TICK_AT_ONCE,
};

struct serial_actions serial_on_added(struct serial_order *order, struct serial_command *command);
struct serial_actions serial_on_ready(struct serial_order *order, struct serial_command *command);
struct serial_actions serial_on_running(struct serial_order *order, struct serial_command *command,
                                        bool is_on_counted_thread);
struct serial_actions serial_on_ended(struct serial_order *order, struct serial_command *command);
struct serial_actions serial_on_released(struct serial_order *order, struct serial_command *command);
struct serial_actions serial_on_callback_entered(struct serial_order *order);
void serial_on_callback_left(struct serial_order *order);
struct serial_actions serial_on_tick(struct serial_order *order, enum serial_next_tick *next);

/* Keeps the command with this handle, and its place, beyond its end: until it is released. NULL if there is none. */
struct serial_command *serial_hold(struct serial_order *order, const void *handle);

/* NULL if it is gone. */
struct serial_command *serial_find(const struct serial_order *order, uintptr_t number);

/* Whether any command is not known to be ready, so that a new one may depend on the program through it. */
static inline bool serial_has_unready(const struct serial_order *order)
{
    return order->in_state[SERIAL_BLOCKED] || order->in_state[SERIAL_RELEASED_EARLY];
}

#endif
