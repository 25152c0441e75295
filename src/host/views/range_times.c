/* The time under each name of a range, by one sweep over the begins, ends and launches. */
#include "views/range_times.h"

#include "support/messages.h"

/* A scope says whose launches are inside a range: it is a tid, a queue with its flag, or everything. */
enum {
    SCOPE_BITS = 30,
    SCOPE_MASK = (1 << SCOPE_BITS) - 1,
    QUEUE_SCOPE = 1 << SCOPE_BITS,
    WHOLE_PROCESS = INT32_MAX,
    KIND_SHIFT = 2 * SCOPE_BITS,
};

enum {
    HAS_NARROW_SCOPE = 1,
    HAS_WIDE_SCOPE = 2,
};

/* In their order within one nanosecond. */
enum event_kind {
    EVENT_END,
    EVENT_BEGIN,
    EVENT_BEGIN_ENDLESS,
    EVENT_LAUNCH,
};

struct event {
    int64_t time_ns;
    int64_t kind_and_scope; /* a launch has both its queue and its thread */
    union {
        const char *name;
        int64_t device_ns; /* or UNKNOWN */
    };
};

/* What has been launched so far. The time may wrap. */
struct total {
    uint64_t device_ns;
    uint64_t untimed;
};

/* The ranges of one name that are open in one scope. */
struct holder {
    const char *name;
    int32_t scope;
    uint32_t open;
    uint32_t timed; /* those of them that will end */
    int64_t since_ns;
    const struct total *launched; /* in its scope */
    struct total seen;            /* what that was when it was last settled */
};

struct sweep {
    const struct range_times *times;
    struct map holders;
    struct map launched; /* totals, by scope */
    struct arena totals;
    struct total whole;
    struct holder *spare;
    void (*take)(const struct range_time *time, void *user);
    void *user;
};

struct range_times range_times_begin(void)
{
    return (struct range_times){.events = SORTER_OF(struct event)};
}

static int64_t pack(enum event_kind kind, int64_t scope)
{
    return (int64_t)kind << KIND_SHIFT | scope;
}

void range_times_add_command(struct range_times *times, const struct command *command)
{
    const int64_t *ns = command->times.ns;
    if (command->state == PITOT_STATE_FAILED)
        return;
    SORTER_ADD(&times->events, struct event, command->launch_ns,
               pack(EVENT_LAUNCH, (command->queue & SCOPE_MASK) << SCOPE_BITS | (command->tid & SCOPE_MASK)),
               {.device_ns = command->times.has_duration ? ns[TIME_END] - ns[TIME_START] : UNKNOWN});
}

void range_times_add_range(struct range_times *times, const struct range *range)
{
    if (range->end_ns == range->start_ns)
        return;
    int64_t scope = range->form != PITOT_RANGE_CROSS_THREAD ? range->tid & SCOPE_MASK
                    : range->queue != UNKNOWN               ? QUEUE_SCOPE | (range->queue & SCOPE_MASK)
                                                            : WHOLE_PROCESS;
    times->has_queues |= range->queue != UNKNOWN;
    while (times->scopes.count <= name_id(range->name))
        must(array_push(&times->scopes, 0));
    times->scopes.items[name_id(range->name)] |= scope == WHOLE_PROCESS ? HAS_WIDE_SCOPE : HAS_NARROW_SCOPE;
    SORTER_ADD(&times->events, struct event, range->start_ns,
               pack(range->end_ns == UNKNOWN ? EVENT_BEGIN_ENDLESS : EVENT_BEGIN, scope), {range->name});
    if (range->end_ns != UNKNOWN)
        SORTER_ADD(&times->events, struct event, range->end_ns, pack(EVENT_END, scope), {range->name});
}

static struct total *total_of(struct sweep *sweep, int32_t scope)
{
    struct total *total = map_get(&sweep->launched, (uint32_t)scope);
    if (UNLIKELY(!total)) {
        total = must_have(arena_take(&sweep->totals, sizeof *total));
        must(map_put(&sweep->launched, (uint32_t)scope, total));
    }
    return total;
}

static uint64_t key_of(const char *name, int32_t scope)
{
    return (uint64_t)name_id(name) << 32 | (uint32_t)scope;
}

static bool has_both_scopes(const struct sweep *sweep, const char *name)
{
    return sweep->times->scopes.items[name_id(name)] == (HAS_NARROW_SCOPE | HAS_WIDE_SCOPE);
}

/* Hands over what has come about since it was last settled. Overlapping cross-thread ranges are separate things, such
 * as requests, so the host time of each counts. */
static void settle(struct sweep *sweep, struct holder *holder, int64_t now_ns)
{
    struct range_time time = {holder->name, 0,
                              (int64_t)((holder->launched->device_ns - holder->seen.device_ns) & INT64_MAX),
                              holder->launched->untimed - holder->seen.untimed};
    if (holder->scope != WHOLE_PROCESS) {
        if (holder->timed > 1 &&
            __builtin_mul_overflow(now_ns - holder->since_ns, holder->timed - 1, &time.repeated_ns))
            time.repeated_ns = INT64_MAX;
        if (has_both_scopes(sweep, holder->name) && map_get(&sweep->holders, key_of(holder->name, WHOLE_PROCESS)))
            time = (struct range_time){time.name, time.repeated_ns, 0, 0};
    }
    holder->since_ns = now_ns;
    holder->seen = *holder->launched;
    if (time.repeated_ns || time.device_ns || time.untimed)
        sweep->take(&time, sweep->user);
}

/* Before the cross-thread ranges of a name take its launches over, or give them back. */
static void settle_narrow_scopes(struct sweep *sweep, const struct holder *crossing, int64_t now_ns)
{
    if (crossing->scope != WHOLE_PROCESS || !has_both_scopes(sweep, crossing->name))
        return;
    MAP_EACH (entry, &sweep->holders) {
        if (((struct holder *)entry->value)->name == crossing->name)
            settle(sweep, entry->value, now_ns);
    }
}

static void take_edge(struct sweep *sweep, const struct event *event, enum event_kind kind, int32_t scope)
{
    uint64_t key = key_of(event->name, scope);
    struct holder *holder = map_get(&sweep->holders, key);
    if (holder) {
        settle(sweep, holder, event->time_ns);
    } else {
        const struct total *total = scope == WHOLE_PROCESS ? &sweep->whole : total_of(sweep, scope);
        holder = sweep->spare ? sweep->spare : NEW(struct holder);
        sweep->spare = NULL;
        *holder = (struct holder){event->name, scope, 0, 0, event->time_ns, total, *total};
        settle_narrow_scopes(sweep, holder, event->time_ns);
        must(map_put(&sweep->holders, key, holder));
    }
    holder->open = kind == EVENT_END ? holder->open - 1 : holder->open + 1;
    holder->timed = kind == EVENT_END ? holder->timed - 1 : holder->timed + (kind == EVENT_BEGIN);
    if (!holder->open) {
        settle_narrow_scopes(sweep, holder, event->time_ns);
        free(sweep->spare);
        sweep->spare = map_remove(&sweep->holders, key);
    }
}

static void add_launch(struct total *total, const struct event *launch)
{
    total->untimed += launch->device_ns == UNKNOWN;
    total->device_ns += (uint64_t)MAX(launch->device_ns, 0);
}

static void take_launch(struct sweep *sweep, const struct event *event)
{
    add_launch(&sweep->whole, event);
    add_launch(total_of(sweep, event->kind_and_scope & SCOPE_MASK), event);
    if (sweep->times->has_queues)
        add_launch(total_of(sweep, QUEUE_SCOPE | (event->kind_and_scope >> SCOPE_BITS & SCOPE_MASK)), event);
}

void range_times_finish(struct range_times *times, void (*take)(const struct range_time *time, void *user), void *user)
{
    struct sweep sweep = {.times = times, .take = take, .user = user};
    SORTER_EACH (struct event, event, &times->events) {
        enum event_kind kind = (enum event_kind)(event->kind_and_scope >> KIND_SHIFT);
        if (kind == EVENT_LAUNCH)
            take_launch(&sweep, event);
        else
            take_edge(&sweep, event, kind, (int32_t)event->kind_and_scope);
    }
    MAP_EACH (entry, &sweep.holders)
        settle(&sweep, entry->value, MAX_TIME_NS);
    map_free(&sweep.holders, free);
    map_free(&sweep.launched, NULL);
    arena_free(&sweep.totals);
    free(sweep.spare);
    sorter_free(&times->events);
    array_free(&times->scopes);
    times->has_queues = false;
}
