/* Reads the samples of a trace, and hands each launch's to the evaluator. */
#include "views/counters.h"

#include <math.h>
#include <string.h>

#include "support/messages.h"
#include "views/pass_join.h"

/* For the dispatches that have no sample. No set has such an id. */
#define FACTS_ONLY_SET (UINT64_C(1) << 63)

/* A sample while its parts come in. */
struct gathering {
    uint32_t count;
    double values[];
};

struct reading {
    struct counter_sets sets;
    struct evaluator *evaluator;
    struct pass_join *join; /* NULL with one pass */
    struct map gatherings;  /* by dispatch */
};

static struct counted_launch launch_of(const struct command *dispatch)
{
    const struct command_times *times = &dispatch->times;
    return (struct counted_launch){
        dispatch->process,
        dispatch->device->runtime,
        dispatch->name,
        dispatch->id,
        times->has_duration ? times->ns[TIME_START] : UNKNOWN,
        times->has_duration ? times->ns[TIME_END] : UNKNOWN,
    };
}

static void put_facts(double *values, const struct command *dispatch)
{
    uint64_t grid[3];
    uint64_t group[3];
    for (size_t i = 0; i < COUNT_OF(grid); i++) {
        grid[i] = dispatch->grid[i] == UNKNOWN ? 0 : (uint64_t)dispatch->grid[i];
        group[i] = dispatch->group[i] == UNKNOWN ? 0 : (uint64_t)dispatch->group[i];
    }
    struct counted_launch launch = launch_of(dispatch);
    standard_values(values, launch.end_ns == UNKNOWN ? NAN : (double)(launch.end_ns - launch.start_ns), grid, group);
}

static void begin_process(const struct definitions *definitions, void *user)
{
    counter_sets_load(&((struct reading *)user)->sets, definitions);
}

static void take_dispatch(const struct command *dispatch, void *user)
{
    struct reading *reading = user;
    struct counted_launch launch = launch_of(dispatch);
    if (reading->join)
        pass_join_add_launch(reading->join, &launch, dispatch);
    if (dispatch->state != PITOT_STATE_DONE || dispatch->process->pass)
        return;
    double facts[FACT_COUNT];
    put_facts(facts, dispatch);
    uint64_t id = FACTS_ONLY_SET | (uint64_t)dispatch->device->id;
    struct pass_counts sample = {counter_sets_get(&reading->sets, dispatch->process, id, dispatch->device), facts};
    evaluator_run_on_facts(reading->evaluator, &launch, &sample);
}

/* The threads' clocks are read in the runtime's callbacks, so they take in some of its own work around the kernel. The
 * kernel itself cannot have had more than its duration on each core, nor more cores than it has groups. */
static void bound_cpu_time(const struct counter_set *set, double *values)
{
    double most = values[FACT_DURATION_NS] * fmin(set->compute_units, values[FACT_WORK_GROUPS]);
    if (set->cpu_time_place && most > 0 && values[set->cpu_time_place] > most)
        values[set->cpu_time_place] = most;
}

static void take_sample(const struct sample *part, void *user)
{
    struct reading *reading = user;
    const struct command *dispatch = part->dispatch;
    const struct counter_set *set = counter_sets_get(&reading->sets, dispatch->process, part->set, dispatch->device);
    uint64_t key = hash_bytes((const uint64_t[]){(uint64_t)dispatch->id, part->set}, 2 * sizeof(uint64_t));
    struct gathering *gathering = map_remove(&reading->gatherings, key);
    if (!gathering) {
        gathering = must_have(malloc(sizeof *gathering + set->blank.count * sizeof(double)));
        gathering->count = 0;
        put_facts(memcpy(gathering->values, set->blank.items, set->blank.count * sizeof(double)), dispatch);
    }
    for (uint64_t i = 0; i < part->count && part->first < set->count_total && part->first + i < set->count_total; i++)
        gathering->values[FACT_COUNT + part->first + i] =
            part->counts[i] == PITOT_COUNT_UNKNOWN ? NAN : (double)part->counts[i];
    gathering->count += part->count;
    if (gathering->count < set->count_total) {
        must(map_put(&reading->gatherings, key, gathering));
        return;
    }
    bound_cpu_time(set, gathering->values);
    struct counted_launch launch = launch_of(dispatch);
    struct pass_counts sample = {set, gathering->values};
    if (reading->join)
        pass_join_add_counts(reading->join, dispatch->id, &sample);
    else
        evaluator_run(reading->evaluator, &launch, &sample, 1);
    free(gathering);
}

static void end_process(const struct definitions *definitions, void *user)
{
    (void)definitions;
    map_free(&((struct reading *)user)->gatherings, free); /* their other parts were lost, and counted as that */
}

bool trace_has_counters(const struct trace *trace)
{
    bool has_samples = false;
    ARRAY_EACH (process, &trace->processes)
        has_samples |= stream_count_records(&(*process)->stream, KIND_BIT(RECORD_COUNTS)) > 0;
    return has_samples || trace->added_metrics;
}

void counters_scan(struct trace *trace, measurement_sink sink, void *user)
{
    if (!trace_has_counters(trace))
        return;
    bool has_passes = false;
    ARRAY_EACH (process, &trace->processes)
        has_passes |= (*process)->pass > 0;
    struct reading reading = {.evaluator = evaluator_create(trace, sink, user)};
    reading.join = has_passes ? pass_join_create() : NULL;
    struct visitor visitor = {
        .begin_process = begin_process,
        .dispatch = has_passes || trace->added_metrics ? take_dispatch : NULL,
        .sample = take_sample,
        .end_process = end_process,
        .user = &reading,
    };
    trace_scan(trace, &visitor, "computing metrics");
    if (reading.join)
        pass_join_finish(reading.join, trace, reading.evaluator);
    evaluator_finish(reading.evaluator);
    counter_sets_free(&reading.sets);
}
