/* The time under each name of a range, by one sweep over the begins, ends and launches. */
#include "views/range_times.h"

#include "support/messages.h"
#include "support/sorter.h"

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
        struct group_key *sum;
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
    struct group_key *sum;
    int32_t scope;
    uint32_t open;
    uint32_t timed; /* those of them that will end */
    int64_t since_ns;
    const struct total *launched; /* in its scope */
    struct total seen;            /* what that was when it was last settled */
};

struct range_times {
    struct sorter events;
    int64_t swept_ns;
    ARRAY(uint8_t) scopes; /* a bit for each kind of scope that a name has, by its id */
    bool has_queues;
    struct map holders;
    struct map launched; /* totals, by scope */
    struct arena totals;
    struct total whole;
    struct holder *spare;
    range_time_sink take;
};

struct range_times *range_times_create(range_time_sink take)
{
    struct range_times *times = NEW(struct range_times);
    *times = (struct range_times){SORTER_OF(struct event), .take = take};
    return times;
}

static int64_t pack(enum event_kind kind, int64_t scope)
{
    return (int64_t)kind << KIND_SHIFT | scope;
}

static void add_command(struct range_times *times, const struct batch *batch, size_t row)
{
    int64_t scopes = (batch_queue(batch, row) & SCOPE_MASK) << SCOPE_BITS | (batch_tid(batch, row) & SCOPE_MASK);
    if (!(batch->flags[row] & ROW_HAS_FAILED))
        SORTER_ADD(&times->events, struct event, batch->launch_ns[row], pack(EVENT_LAUNCH, scopes),
                   {.device_ns = batch->duration_ns[row]});
}

static void add_range(struct range_times *times, const struct batch *batch, size_t row, struct group_key *sum)
{
    int64_t end_ns = batch->end_ns[row];
    int64_t queue = batch_queue(batch, row);
    if (end_ns == batch->start_ns[row])
        return;
    int64_t scope = batch_range_form(batch, row) != PITOT_RANGE_CROSS_THREAD ? batch_tid(batch, row) & SCOPE_MASK
                    : queue != UNKNOWN                                       ? QUEUE_SCOPE | (queue & SCOPE_MASK)
                                                                             : WHOLE_PROCESS;
    times->has_queues |= queue != UNKNOWN;
    while (times->scopes.count <= name_id(sum->name))
        must(array_push(&times->scopes, 0));
    times->scopes.items[name_id(sum->name)] |= scope == WHOLE_PROCESS ? HAS_WIDE_SCOPE : HAS_NARROW_SCOPE;
    SORTER_ADD(&times->events, struct event, batch->start_ns[row],
               pack(end_ns == UNKNOWN ? EVENT_BEGIN_ENDLESS : EVENT_BEGIN, scope), {sum});
    if (end_ns != UNKNOWN)
        SORTER_ADD(&times->events, struct event, end_ns, pack(EVENT_END, scope), {sum});
}

static struct total *total_of(struct range_times *times, int32_t scope)
{
    struct total *total = map_get(&times->launched, (uint32_t)scope);
    if (UNLIKELY(!total)) {
        total = must_have(arena_take(&times->totals, sizeof *total));
        must(map_put(&times->launched, (uint32_t)scope, total));
    }
    return total;
}

static uint64_t key_of(const struct group_key *sum, int32_t scope)
{
    return (uintptr_t)sum * UINT64_C(0xBF58476D1CE4E5B9) + (uint32_t)scope;
}

static bool has_both_scopes(const struct range_times *times, const struct group_key *sum)
{
    return times->scopes.items[name_id(sum->name)] == (HAS_NARROW_SCOPE | HAS_WIDE_SCOPE);
}

/* Hands over what has come about since it was last settled. Overlapping cross-thread ranges are separate things, such
 * as requests, so the host time of each counts. */
static void settle(struct range_times *times, struct holder *holder, int64_t now_ns)
{
    struct range_time time = {holder->sum, 0,
                              (int64_t)((holder->launched->device_ns - holder->seen.device_ns) & INT64_MAX),
                              holder->launched->untimed - holder->seen.untimed};
    if (holder->scope != WHOLE_PROCESS) {
        if (holder->timed > 1 &&
            __builtin_mul_overflow(now_ns - holder->since_ns, holder->timed - 1, &time.repeated_ns))
            time.repeated_ns = INT64_MAX;
        if (has_both_scopes(times, holder->sum) && map_get(&times->holders, key_of(holder->sum, WHOLE_PROCESS)))
            time = (struct range_time){time.sum, time.repeated_ns, 0, 0};
    }
    holder->since_ns = now_ns;
    holder->seen = *holder->launched;
    if (time.repeated_ns || time.device_ns || time.untimed)
        times->take(&time);
}

/* Before the cross-thread ranges of a name take its launches over, or give them back. */
static void settle_narrow_scopes(struct range_times *times, const struct holder *crossing, int64_t now_ns)
{
    if (crossing->scope != WHOLE_PROCESS || !has_both_scopes(times, crossing->sum))
        return;
    MAP_EACH (entry, &times->holders) {
        if (((struct holder *)entry->value)->sum == crossing->sum)
            settle(times, entry->value, now_ns);
    }
}

static void take_edge(struct range_times *times, const struct event *event, enum event_kind kind, int32_t scope)
{
    uint64_t key = key_of(event->sum, scope);
    struct holder *holder = map_get(&times->holders, key);
    if (holder) {
        settle(times, holder, event->time_ns);
    } else {
        const struct total *total = scope == WHOLE_PROCESS ? &times->whole : total_of(times, scope);
        holder = times->spare ? times->spare : NEW(struct holder);
        times->spare = NULL;
        *holder = (struct holder){event->sum, scope, 0, 0, event->time_ns, total, *total};
        settle_narrow_scopes(times, holder, event->time_ns);
        must(map_put(&times->holders, key, holder));
    }
    holder->open = kind == EVENT_END ? holder->open - 1 : holder->open + 1;
    holder->timed = kind == EVENT_END ? holder->timed - 1 : holder->timed + (kind == EVENT_BEGIN);
    if (!holder->open) {
        settle_narrow_scopes(times, holder, event->time_ns);
        free(times->spare);
        times->spare = map_remove(&times->holders, key);
    }
}

static void add_launch(struct total *total, const struct event *launch)
{
    total->untimed += launch->device_ns == UNKNOWN;
    total->device_ns += (uint64_t)MAX(launch->device_ns, 0);
}

static void take_launch(struct range_times *times, const struct event *event)
{
    add_launch(&times->whole, event);
    add_launch(total_of(times, event->kind_and_scope & SCOPE_MASK), event);
    if (times->has_queues)
        add_launch(total_of(times, QUEUE_SCOPE | (event->kind_and_scope >> SCOPE_BITS & SCOPE_MASK)), event);
}

static void sweep(struct range_times *times, int64_t until_ns)
{
    if (until_ns <= times->swept_ns)
        return;
    times->swept_ns = until_ns;
    for (const struct event *event = sorter_first(&times->events); event && event->time_ns < until_ns;
         event = sorter_next(&times->events)) {
        enum event_kind kind = (enum event_kind)(event->kind_and_scope >> KIND_SHIFT);
        if (kind == EVENT_LAUNCH)
            take_launch(times, event);
        else
            take_edge(times, event, kind, (int32_t)event->kind_and_scope);
    }
    sorter_forget_read(&times->events);
}

void range_times_add(struct range_times *times, const struct batch *batch, const struct batch_groups *groups,
                     kind_set kinds)
{
    for (size_t row = 0; row < batch->count; row++) {
        if (batch->kind == RECORD_RANGE)
            add_range(times, batch, row, group_of_row(groups, row)->sum);
        else
            add_command(times, batch, row);
    }
    sweep(times, batch_settled_ns(batch, kinds));
}

void range_times_finish(struct range_times *times)
{
    sweep(times, INT64_MAX);
    MAP_EACH (entry, &times->holders)
        settle(times, entry->value, MAX_TIME_NS);
    map_free(&times->holders, free);
    map_free(&times->launched, NULL);
    arena_free(&times->totals);
    free(times->spare);
    sorter_free(&times->events);
    array_free(&times->scopes);
    free(times);
}
