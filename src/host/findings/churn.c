/* Allocations that are made and released round after round. A round ends when one is made after one like it was
 * released. Those that are held throughout belong to no round. */
#include "findings/churn.h"

#include "support/messages.h"
#include "views/histogram.h"

enum {
    MIN_ROUNDS = 5,
    MAX_SERIES = 1 << 16, /* beyond these, further sizes and stacks count only among all of their runtime */
};

/* In their order within one nanosecond. */
enum event_kind {
    EVENT_CALL,
    EVENT_MADE,
    EVENT_RELEASED,
};

struct event {
    int64_t time_ns;
    int64_t kind;
    int64_t other_ns; /* the end of a call, or the start of an allocation */
    int64_t id;
    int64_t bytes;
    int64_t tid;
    const char *runtime;
    const char *stack;
};

struct amount {
    int64_t count;
    int64_t bytes;
    int64_t cost_ns;
};

/* Allocations that are alike. */
struct series {
    struct tally_key key;
    struct example example;
    int64_t rounds;
    int64_t round_start_ns;
    int64_t largest_round;
    struct amount churned;
    struct amount released; /* since the latest was made */
    struct amount latest;   /* those of them that were made in this round */
};

struct sweep {
    const struct process *process;
    struct map series;
    struct map making_costs; /* of the live ones, by id */
    int64_t call_end_ns;     /* of the latest call */
    int64_t unclaimed_ns;
};

struct churn churn_begin(void)
{
    return (struct churn){SORTER_OF(struct event)};
}

void churn_add_call(struct churn *churn, const struct batch *calls, size_t row)
{
    SORTER_ADD(&churn->events, struct event, calls->start_ns[row], EVENT_CALL, .other_ns = calls->end_ns[row]);
}

void churn_add_allocation(struct churn *churn, const struct batch *allocations, size_t row)
{
    int64_t start_ns = allocations->start_ns[row];
    for (enum event_kind kind = EVENT_MADE; kind <= EVENT_RELEASED; kind++)
        SORTER_ADD(&churn->events, struct event, kind == EVENT_MADE ? start_ns : allocations->end_ns[row], kind,
                   start_ns, batch_id(allocations, row), batch_bytes(allocations, row), batch_tid(allocations, row),
                   batch_runtime(allocations, row), batch_stack(allocations, row));
}

static void add_amount(struct amount *sum, struct amount part)
{
    *sum = (struct amount){sum->count + part.count, add_saturating(sum->bytes, part.bytes),
                           add_saturating(sum->cost_ns, part.cost_ns)};
}

/* NULL if there is no room for it. */
static struct series *series_of(struct sweep *sweep, const struct event *event, const char *stack, int64_t size)
{
    const uint64_t words[] = {name_id(event->runtime), stack ? name_id(stack) : 0, (uint64_t)size};
    uint64_t key = hash_bytes(words, sizeof words);
    struct series *series = map_get(&sweep->series, key);
    if (series || (sweep->series.count >= MAX_SERIES && (stack || size != UNKNOWN)))
        return series;
    series = NEW(struct series);
    series->key = (struct tally_key){RULE_ALLOCATION_CHURN, event->runtime, event->runtime, stack, .detail = size};
    must(map_put(&sweep->series, key, series));
    return series;
}

static void take_edge(const struct sweep *sweep, struct series *series, const struct event *event, int64_t cost_ns)
{
    if (event->kind == EVENT_RELEASED) {
        struct amount one = {1, event->bytes == UNKNOWN ? 0 : event->bytes, cost_ns};
        add_amount(&series->released, one);
        if (event->other_ns >= series->round_start_ns)
            add_amount(&series->latest, one);
    } else if (series->released.count) {
        add_amount(&series->churned, series->released);
        series->largest_round = MAX(series->largest_round, series->released.count);
        series->released = series->latest = (struct amount){0};
        series->round_start_ns = event->time_ns;
        if (++series->rounds < MIN_ROUNDS) /* the first rounds may be those of the set-up */
            series->example = (struct example){sweep->process, event->tid, event->time_ns, .stack = event->stack};
    }
}

static void take_event(struct sweep *sweep, const struct event *event)
{
    if (event->kind == EVENT_CALL) {
        sweep->call_end_ns = event->other_ns;
        sweep->unclaimed_ns = event->other_ns - event->time_ns;
        return;
    }
    int64_t cost_ns = event->time_ns <= sweep->call_end_ns ? sweep->unclaimed_ns : 0;
    sweep->unclaimed_ns = 0;
    if (event->kind == EVENT_RELEASED)
        cost_ns += (int64_t)(uintptr_t)map_remove(&sweep->making_costs, (uint64_t)event->id);
    else if (cost_ns)
        must(map_put(&sweep->making_costs, (uint64_t)event->id, (void *)(uintptr_t)cost_ns));

    struct series *all = series_of(sweep, event, event->stack, UNKNOWN);
    take_edge(sweep, all ? all : series_of(sweep, event, NULL, UNKNOWN), event, cost_ns);
    struct series *alike = event->bytes == UNKNOWN ? NULL : series_of(sweep, event, event->stack, event->bytes);
    if (alike)
        take_edge(sweep, alike, event, cost_ns);
}

/* A last round that is larger than all before it is no round, but what the program went on to keep. The base, which
 * decides, leaves out all but one of the largest round: that may be the release of what was held for long. */
static void tally_series(struct series *series, struct tallies *tallies)
{
    if (series->rounds + 1 < MIN_ROUNDS)
        return;
    struct tally *tally = tally_for(tallies, series->key);
    tally->base += series->churned.count - series->largest_round + 1;
    if (series->latest.count <= series->largest_round)
        add_amount(&series->churned, series->latest);
    tally_add(tally, series->churned.cost_ns, series->churned.bytes, &series->example);
    tally->count += series->churned.count - 1;
    tally->overlap.last_ns = MAX(tally->overlap.last_ns, series->round_start_ns);
}

void churn_finish(struct churn *churn, const struct process *process, struct tallies *tallies)
{
    struct sweep sweep = {.process = process};
    SORTER_EACH (struct event, event, &churn->events)
        take_event(&sweep, event);
    MAP_EACH (entry, &sweep.series)
        tally_series(entry->value, tallies);
    map_free(&sweep.series, free);
    map_free(&sweep.making_costs, NULL);
    sorter_free(&churn->events);
}

/* All sizes together weigh as much as a size with three quarters of their cases, which then wins. */
static int64_t weight_of(const struct tally *tally)
{
    return tally->key.detail == UNKNOWN ? 3 * tally->count - 1 : 4 * tally->count;
}

void churn_choose(struct tallies *tallies)
{
    struct map chosen = {0};
    ARRAY_EACH (item, &tallies->all) {
        struct tally *tally = *item;
        if (tally->key.rule != RULE_ALLOCATION_CHURN || !tally->count)
            continue;
        struct tally *rival = map_get(&chosen, name_id(tally->key.runtime));
        bool wins = !rival || weight_of(tally) > weight_of(rival);
        if (wins)
            must(map_put(&chosen, name_id(tally->key.runtime), tally));
        if (rival)
            (wins ? rival : tally)->count = 0;
    }
    map_free(&chosen, NULL);
}
