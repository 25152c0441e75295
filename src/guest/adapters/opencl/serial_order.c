/* Decides which command may run, where commands must run one at a time. */
#include "adapters/opencl/serial_order.h"

#include <stddef.h>

static void enter(struct serial_order *order, struct serial_command *command, enum serial_state state)
{
    order->in_state[command->state]--;
    order->in_state[state]++;
    command->state = state;
}

static bool is_awaited(const struct serial_command *command)
{
    return command->state == SERIAL_ADMITTED || command->state == SERIAL_RUNNING;
}

static bool is_overdue(const struct serial_command *command)
{
    return command->state == SERIAL_PASSED_OVER || command->state == SERIAL_RUNAWAY;
}

static bool has_awaited(const struct serial_order *order)
{
    return order->in_state[SERIAL_ADMITTED] || order->in_state[SERIAL_RUNNING];
}

static bool may_be_admitted(const struct serial_command *command)
{
    return command->state == SERIAL_READY && !(command->lane && command->lane->overdue_count);
}

static bool share_lane(const struct serial_command *left, const struct serial_command *right)
{
    return left->lane && left->lane == right->lane;
}

static void note_progress(struct serial_order *order)
{
    if (order->callback_count)
        order->progress_ns = order->read_clock();
}

/* Whether the caller must start the ticks. */
static bool claim_ticks(struct serial_order *order)
{
    bool was_ticking = order->is_ticking;
    order->is_ticking = true;
    return !was_ticking;
}

static void *take_signal(struct serial_command *command)
{
    void *signal = command->start_signal;
    command->start_signal = NULL;
    return signal;
}

static void spoil(struct serial_command *command)
{
    if (command->counting != COUNTING_OFF)
        command->counting = COUNTING_SPOILED;
}

static void spoil_admitted(struct serial_order *order)
{
    for (struct serial_command *command = order->oldest; command; command = command->next) {
        if (is_awaited(command) || is_overdue(command))
            spoil(command);
    }
}

static void admit(struct serial_order *order, struct serial_command *command, struct serial_actions *actions)
{
    bool overlaps = has_awaited(order) || order->in_state[SERIAL_RUNAWAY];
    enter(order, command, command->state == SERIAL_RELEASED_EARLY ? SERIAL_RUNNING : SERIAL_ADMITTED);
    command->admitted_ns = order->read_clock();
    if (overlaps)
        spoil_admitted(order);
    if (command->counting == COUNTING_WANTED && !command->device->is_prompt) {
        command->counting = COUNTING_STARTED;
        actions->start_counting = command;
    }
    actions->signal_admitted = take_signal(command);
}

static void admit_next(struct serial_order *order, struct serial_actions *actions)
{
    struct serial_command *command = has_awaited(order) ? NULL : order->oldest;
    while (command && !may_be_admitted(command))
        command = command->next;
    if (command)
        admit(order, command, actions);
}

struct serial_actions serial_on_added(struct serial_order *order, struct serial_command *command)
{
    /* It is admitted ahead of its lane, whose older commands must be able to pass it over, or all would wait for good.
     */
    if (!command->start_signal)
        command->lane = NULL;
    bool competes = order->newest && !share_lane(order->newest, command);
    struct serial_actions actions = {
        .tell_of_serializing = competes && !order->has_competed,
        .start_ticking = (competes || order->callback_count) && claim_ticks(order),
    };
    order->has_competed |= competes;
    if (!order->oldest)
        note_progress(order);
    *(order->newest ? &order->newest->next : &order->oldest) = command;
    order->newest = command;
    command->number = ++order->last_number;
    command->holders = 1;
    command->state = SERIAL_BLOCKED;
    order->in_state[SERIAL_BLOCKED]++;
    if (!command->start_signal)
        admit(order, command, &actions);
    return actions;
}

struct serial_actions serial_on_ready(struct serial_order *order, struct serial_command *command)
{
    struct serial_actions actions = {0};
    if (command->state == SERIAL_BLOCKED)
        enter(order, command, SERIAL_READY);
    else if (command->state == SERIAL_RELEASED_EARLY)
        admit(order, command, &actions);
    admit_next(order, &actions);
    return actions;
}

/* Counting starts over here if it can, so that a first launch is not charged with its compilation. */
struct serial_actions serial_on_running(struct serial_order *order, struct serial_command *command,
                                        bool is_on_counted_thread)
{
    if (command->state == SERIAL_PASSED_OVER) {
        enter(order, command, SERIAL_RUNAWAY);
        spoil_admitted(order);
    }
    if (command->state == SERIAL_ADMITTED)
        enter(order, command, SERIAL_RUNNING);
    bool is_countable = command->counting == COUNTING_WANTED || command->counting == COUNTING_STARTED;
    if (!is_countable || !(is_awaited(command) || is_overdue(command)) ||
        !(command->device->is_prompt || is_on_counted_thread))
        return (struct serial_actions){0};
    command->device->is_prompt = true;
    command->counting = COUNTING_STARTED;
    return (struct serial_actions){.start_counting = command};
}

static void unlist(struct serial_order *order, const struct serial_command *command)
{
    struct serial_command *before = NULL;
    struct serial_command **link = &order->oldest;
    for (; *link && *link != command; link = &before->next)
        before = *link;
    if (!*link) /* the child of a fork has started with a new order */
        return;
    if (!before)
        note_progress(order);
    *link = command->next;
    order->newest = command->next ? order->newest : before;
    order->in_state[command->state]--;
    if (is_overdue(command) && command->lane)
        command->lane->overdue_count--;
}

static void release(struct serial_order *order, struct serial_command *command, struct serial_actions *actions)
{
    if (--command->holders == 0) {
        unlist(order, command);
        actions->free = command;
    }
    admit_next(order, actions);
}

struct serial_actions serial_on_ended(struct serial_order *order, struct serial_command *command)
{
    if (command->state == SERIAL_RELEASED_EARLY) {
        spoil_admitted(order);
        enter(order, command, SERIAL_BLOCKED);
    }
    struct serial_actions actions = {
        .stop_counting = command->counting == COUNTING_STARTED ? command : NULL,
        .tell_of_spoiled_counts = command->counting == COUNTING_SPOILED,
        .signal_ended = take_signal(command),
    };
    command->counting = COUNTING_OFF;
    command->handle = NULL;
    release(order, command, &actions);
    return actions;
}

struct serial_actions serial_on_released(struct serial_order *order, struct serial_command *command)
{
    struct serial_actions actions = {0};
    release(order, command, &actions);
    return actions;
}

struct serial_actions serial_on_callback_entered(struct serial_order *order)
{
    if (order->callback_count++ == 0)
        note_progress(order);
    return (struct serial_actions){.start_ticking = order->oldest && claim_ticks(order)};
}

void serial_on_callback_left(struct serial_order *order)
{
    if (--order->callback_count == 0)
        order->is_behind_callback = false;
}

/* False if no command waits for its signal. */
static bool signal_oldest(struct serial_order *order, struct serial_actions *actions)
{
    struct serial_command *command = order->oldest;
    while (command && !command->start_signal)
        command = command->next;
    if (!command)
        return false;
    if (command->state == SERIAL_READY) {
        admit(order, command, actions);
        return true;
    }
    enter(order, command, SERIAL_RELEASED_EARLY);
    spoil(command);
    spoil_admitted(order);
    actions->signal_admitted = take_signal(command);
    return true;
}

static void pass_over_if_overdue(struct serial_order *order, uint64_t now_ns)
{
    struct serial_command *awaited = order->oldest;
    while (awaited && !is_awaited(awaited))
        awaited = awaited->next;
    if (!awaited || now_ns - awaited->admitted_ns <= SERIAL_PATIENCE_NS)
        return;
    const struct serial_command *waiter = order->oldest;
    while (waiter && (!may_be_admitted(waiter) || share_lane(waiter, awaited)))
        waiter = waiter->next;
    if (!waiter)
        return;
    /* Only of a command that is counted are we told that it runs. */
    bool start_will_be_seen = awaited->state == SERIAL_ADMITTED && awaited->device->is_prompt &&
                              awaited->counting != COUNTING_OFF && awaited->counting != COUNTING_STARTED;
    enter(order, awaited, start_will_be_seen ? SERIAL_PASSED_OVER : SERIAL_RUNAWAY);
    if (awaited->lane)
        awaited->lane->overdue_count++;
}

struct serial_actions serial_on_tick(struct serial_order *order, enum serial_next_tick *next)
{
    struct serial_actions actions = {0};
    uint64_t now_ns = order->read_clock();
    order->is_behind_callback |=
        order->oldest && order->callback_count && now_ns - order->progress_ns > SERIAL_PATIENCE_NS;
    if (order->is_behind_callback && signal_oldest(order, &actions)) {
        *next = TICK_AT_ONCE;
        return actions;
    }
    order->is_ticking = order->oldest != NULL;
    *next = order->is_ticking ? TICK_LATER : TICK_NEVER;
    pass_over_if_overdue(order, now_ns);
    admit_next(order, &actions);
    return actions;
}

struct serial_command *serial_hold(struct serial_order *order, const void *handle)
{
    struct serial_command *command = order->newest && order->newest->handle == handle ? order->newest : order->oldest;
    while (command && command->handle != handle)
        command = command->next;
    if (command)
        command->holders++;
    return command;
}

struct serial_command *serial_find(const struct serial_order *order, uintptr_t number)
{
    struct serial_command *command = order->oldest;
    while (command && command->number < number)
        command = command->next;
    return command && command->number == number ? command : NULL;
}
