/* One reading of a trace. */
#include "findings/survey.h"

#include "events/pauses.h"
#include "findings/churn.h"
#include "findings/gaps.h"
#include "support/messages.h"
#include "views/histogram.h"

struct rank_work {
    int64_t kernel_ns;
    struct example example; /* its longest kernel */
    int64_t longest_ns;
};

struct survey {
    struct trace *trace;
    struct tallies *all;
    struct sharing sharing;
    struct map ranks;
    bool misses_rank_work; /* some rank's kernels were not all timed */

    /* Of the process being read. */
    struct tallies own;
    struct gaps *gaps;
    struct churn churn;
    struct rank_work *rank; /* NULL outside a job */
    struct map built;       /* by the hash of what was built */
    struct map stuck;       /* by device: the tally of its oldest unfinished command */
};

static void begin_process(const struct definitions *definitions, void *user)
{
    struct survey *survey = user;
    int64_t rank = definitions->process->rank;
    survey->gaps = gaps_create(definitions->process, &survey->sharing);
    survey->rank = map_get(&survey->ranks, (uint64_t)rank);
    if (!survey->rank && rank != UNKNOWN)
        must(map_put(&survey->ranks, (uint64_t)rank, survey->rank = NEW(struct rank_work)));
}

static bool has_all_ends(const struct process *process)
{
    return !process->losses.count && !process->stream.damaged_parts;
}

/* What has no end is no fault of the program's where the ends were lost. Nor is it where the recording stopped first
 * or goes on, unless it has been pending for long. */
static bool is_left_unfinished(const struct example *example)
{
    const struct process *process = example->process;
    bool was_followed = process->ending != ENDING_STILL_RUNNING && process->has_ending;
    return has_all_ends(process) && (was_followed || process->end_ns - example->time_ns >= HANG_NS);
}

/* They come oldest first, and were pending together. */
static void add_unfinished(struct tally *tally, const struct example *example)
{
    tally_add(tally, tally->count ? 0 : MAX(example->process->end_ns - example->time_ns, 0), 0, example);
}

/* All that a device left unfinished goes under the oldest, since the rest may only be waiting for that. The base counts
 * those of other names. */
static void note_stuck(struct survey *survey, const struct command *command, const struct example *example)
{
    struct tally *tally = map_get(&survey->stuck, (uint64_t)command->device->id);
    if (!tally) {
        tally = tally_for(&survey->own, (struct tally_key){RULE_UNFINISHED_WORK, command->device->runtime,
                                                           command->name, command->stack, .detail = command->kind});
        must(map_put(&survey->stuck, (uint64_t)command->device->id, tally));
    }
    add_unfinished(tally, example);
    tally->base += command->name != tally->key.subject;
}

static struct tally *tally_of_call(struct survey *survey, enum rule rule, const struct call *call, int64_t detail)
{
    const struct operation *operation = call->operation;
    return tally_for(&survey->own,
                     (struct tally_key){rule, operation->runtime, operation->name, call->stack, detail, call->tid});
}

static void note_build(struct survey *survey, const struct call *call, const struct example *example)
{
    const struct record *record = call->record;
    uint32_t index = call->operation->parameter_count;
    uint64_t content =
        call->operation->returns == PITOT_TYPE_FLAGS && record->value_count > index ? record->values[index] : 0;
    if (content && map_get(&survey->built, content))
        tally_add(tally_of_call(survey, RULE_REPEATED_BUILD, call, 0), call->end_ns - call->start_ns, 0, example);
    must(map_put(&survey->built, content, survey));
}

static void take_call(const struct call *call, void *user)
{
    struct survey *survey = user;
    const struct operation *operation = call->operation;
    struct example example = {call->process, call->tid, call->start_ns, .stack = call->stack};
    if (UNLIKELY(call->end_ns == UNKNOWN)) {
        if (is_left_unfinished(&example))
            add_unfinished(tally_of_call(survey, RULE_UNFINISHED_WORK, call, RECORD_CALL), &example);
        return;
    }
    gaps_add_call(survey->gaps, call);
    if (UNLIKELY(call->has_failed) && operation->role != PITOT_ROLE_PROBE)
        tally_add(tally_of_call(survey, RULE_FAILED_CALL, call, call->result), call->end_ns - call->start_ns, 0,
                  &example);
    else if (operation->role == PITOT_ROLE_BUILD)
        note_build(survey, call, &example);
    else if (operation->role == PITOT_ROLE_MEMORY)
        churn_add_call(&survey->churn, call);
}

static void take_command(const struct command *command, void *user)
{
    struct survey *survey = user;
    struct example example = {command->process, command->tid, command->launch_ns, command->stack,
                              .kernel = command->kind == RECORD_DISPATCH ? command->name : NULL};
    if (UNLIKELY(command->state == PITOT_STATE_OPEN) && !is_of_unknown_outcome(command) && is_left_unfinished(&example))
        note_stuck(survey, command, &example);
    int64_t duration_ns = command->times.has_duration ? command->times.ns[TIME_END] - command->times.ns[TIME_START] : 0;
    if (UNLIKELY(command->is_redundant))
        tally_add(
            tally_for(&survey->own, (struct tally_key){RULE_REDUNDANT_COPY, command->device->runtime, command->name,
                                                       command->stack, .lane = command->device->id}),
            duration_ns, command->bytes, &example);
    gaps_add_command(survey->gaps, command);
    struct rank_work *rank = survey->rank;
    if (!rank || command->kind != RECORD_DISPATCH)
        return;
    survey->misses_rank_work |= !command->times.has_duration;
    rank->kernel_ns = add_saturating(rank->kernel_ns, duration_ns);
    if (duration_ns > rank->longest_ns) {
        rank->longest_ns = duration_ns;
        rank->example = example;
    }
}

static void take_allocation(const struct allocation *allocation, void *user)
{
    struct survey *survey = user;
    const struct process *process = allocation->process;
    struct tally_key leak = {RULE_LEAK, allocation->runtime, allocation->runtime, .stack = allocation->stack};
    if (allocation->end_ns != UNKNOWN)
        churn_add_allocation(&survey->churn, allocation);
    else if (process->ending == ENDING_EXIT && has_all_ends(process))
        tally_add(tally_for(&survey->own, leak), 0, allocation->bytes,
                  &(struct example){process, allocation->tid, allocation->start_ns, .stack = allocation->stack});
}

static void end_process(const struct definitions *definitions, void *user)
{
    struct survey *survey = user;
    const struct process *process = definitions->process;
    survey->misses_rank_work |= survey->rank && (!has_all_ends(process) || process->stop_ns != UNKNOWN);
    gaps_finish(survey->gaps, &survey->own);
    churn_finish(&survey->churn, process, &survey->own);
    tallies_merge(survey->all, &survey->own);
    map_free(&survey->built, NULL);
    map_free(&survey->stuck, NULL);
}

/* The base is the mean, and the detail the busiest rank. */
static void compare_ranks(struct survey *survey)
{
    const struct map_entry *busiest = NULL;
    double sum_ns = 0;
    MAP_EACH (entry, &survey->ranks) {
        int64_t kernel_ns = ((const struct rank_work *)entry->value)->kernel_ns;
        sum_ns += (double)kernel_ns;
        busiest = !busiest || kernel_ns > ((const struct rank_work *)busiest->value)->kernel_ns ? entry : busiest;
    }
    if (!busiest || sum_ns == 0 || survey->misses_rank_work)
        return;
    const struct rank_work *work = busiest->value;
    const char *subject = trace_intern(survey->trace, "rank");
    struct tally *tally = tally_for(
        survey->all, (struct tally_key){RULE_RANK_IMBALANCE, subject, subject, .detail = (int64_t)busiest->key});
    tally->base = clamp_time(sum_ns / (double)survey->ranks.count);
    tally_add(tally, work->kernel_ns - tally->base, 0, &work->example);
    tally->count = (int64_t)survey->ranks.count;
}

void survey_trace(struct trace *trace, struct tallies *tallies)
{
    struct survey survey = {.trace = trace, .all = tallies, .churn = churn_begin()};
    struct visitor visitor = {
        .begin_process = begin_process,
        .call = take_call,
        .dispatch = take_command,
        .copy = take_command,
        .allocation = take_allocation,
        .end_process = end_process,
        .user = &survey,
        .skips_odd_runs = true,
    };
    sharing_build(&survey.sharing, trace);
    trace_scan(trace, &visitor, "analysing");
    compare_ranks(&survey);
    tallies_settle(tallies);
    churn_choose(tallies);
    sharing_free(&survey.sharing);
    map_free(&survey.ranks, free);
}
