/* A trace as tables. Each table's columns stand right above the function that fills them. */
#include "views/tables.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "events/losses.h"
#include "support/messages.h"
#include "support/unicode.h"
#include "support/units.h"
#include "views/counters.h"

struct reading {
    uint32_t wanted;
    row_sink sink;
    void *user;
};

/* clang-format off */
#define KEY(name) {name, COLUMN_KEY}
#define INTEGER(name) {name, COLUMN_INTEGER}
#define TEXT(name) {name, COLUMN_TEXT}
#define AS_TEXT(string) {.text = (string)}

#define GIVE_ROW(reading, table, columns, ...)                                        \
    do {                                                                              \
        const union cell cells[] = {__VA_ARGS__};                                     \
        static_assert(COUNT_OF(cells) == COUNT_OF(columns), "a cell for each column"); \
        static_assert(COUNT_OF(columns) <= MAX_COLUMNS, "a bit for each column");     \
        (reading)->sink(table, cells, (reading)->user);                               \
    } while (0)

static const struct column process_columns[] = {
    KEY("id"), INTEGER("run"), INTEGER("pid"), TEXT("host"), INTEGER("rank"), TEXT("command"),
    INTEGER("exit_code"), INTEGER("signal"), INTEGER("process_id"),
};

static void give_process(const struct reading *reading, const struct process *process)
{
    GIVE_ROW(reading, TABLE_PROCESSES, process_columns,
        {process->id}, {process->run}, {process->pid}, AS_TEXT(process->host), {process->rank},
        AS_TEXT(process->command), {process->exit_code}, {process->signal}, {process->id});
}

static const struct column call_columns[] = {
    KEY("id"), INTEGER("pid"), INTEGER("tid"), TEXT("runtime"), TEXT("name"),
    INTEGER("start_ns"), INTEGER("end_ns"), INTEGER("result"), INTEGER("process_id"),
};

static void give_call(const struct reading *reading, const struct call *call)
{
    GIVE_ROW(reading, TABLE_CALLS, call_columns,
        {call->id}, {call->process->pid}, {call->tid}, AS_TEXT(call->operation->runtime),
        AS_TEXT(call->operation->name),
        {call->start_ns}, {call->end_ns}, {call->result}, {call->process->id});
}

static const struct column argument_columns[] = {
    INTEGER("call_id"), INTEGER("position"), TEXT("name"), TEXT("value"),
};

static void give_argument(const struct reading *reading, int64_t call_id, int64_t position, const char *name,
                          const char *value)
{
    GIVE_ROW(reading, TABLE_CALL_ARGS, argument_columns, {call_id}, {position}, AS_TEXT(name), AS_TEXT(value));
}

#define COMMAND_COLUMNS                                                                                               \
    KEY("id"), INTEGER("call_id"), INTEGER("pid"), TEXT("runtime"), TEXT("device"), INTEGER("queue")
#define COMMAND_CELLS(command)                                                                                        \
    {(command)->id}, {(command)->call_id}, {(command)->process->pid}, AS_TEXT((command)->device->runtime),            \
    AS_TEXT((command)->device->name), {(command)->queue}

#define LIFE_COLUMNS                                                                                                  \
    TEXT("state"), INTEGER("queued_ns"), INTEGER("submit_ns"), INTEGER("start_ns"), INTEGER("end_ns"),                \
    INTEGER("suspect_time")
#define LIFE_CELLS(command)                                                                                           \
    AS_TEXT(command_state_name(command)), {(command)->times.ns[TIME_QUEUED]}, {(command)->times.ns[TIME_SUBMIT]},    \
    {(command)->times.ns[TIME_START]}, {(command)->times.ns[TIME_END]}, {(command)->times.is_suspect}

static const struct column dispatch_columns[] = {
    COMMAND_COLUMNS, TEXT("name"), LIFE_COLUMNS,
    INTEGER("grid_x"), INTEGER("grid_y"), INTEGER("grid_z"), INTEGER("group_x"), INTEGER("group_y"), INTEGER("group_z"),
    INTEGER("process_id"), INTEGER("device_id"), TEXT("raw_name"),
};

static void give_dispatch(const struct command *dispatch, void *user)
{
    const int64_t *grid = dispatch->grid;
    const int64_t *group = dispatch->group;
    GIVE_ROW((const struct reading *)user, TABLE_DISPATCHES, dispatch_columns,
        COMMAND_CELLS(dispatch), AS_TEXT(dispatch->name), LIFE_CELLS(dispatch),
        {grid[0]}, {grid[1]}, {grid[2]}, {group[0]}, {group[1]}, {group[2]},
        {dispatch->process->id}, {dispatch->device->id}, AS_TEXT(dispatch->raw_name));
}

static const struct column copy_columns[] = {
    COMMAND_COLUMNS, TEXT("direction"), INTEGER("bytes"), LIFE_COLUMNS, INTEGER("process_id"), INTEGER("device_id"),
    INTEGER("redundant"),
};

static void give_copy(const struct command *copy, void *user)
{
    GIVE_ROW((const struct reading *)user, TABLE_COPIES, copy_columns,
        COMMAND_CELLS(copy), AS_TEXT(copy->name), {copy->bytes}, LIFE_CELLS(copy), {copy->process->id},
        {copy->device->id}, {copy->is_redundant ? 1 : UNKNOWN});
}

static const struct column allocation_columns[] = {
    KEY("id"), INTEGER("call_id"), INTEGER("pid"), TEXT("runtime"), INTEGER("bytes"),
    INTEGER("start_ns"), INTEGER("end_ns"), INTEGER("process_id"),
};

static void give_allocation(const struct allocation *allocation, void *user)
{
    GIVE_ROW((const struct reading *)user, TABLE_ALLOCATIONS, allocation_columns,
        {allocation->id}, {allocation->call_id}, {allocation->process->pid}, AS_TEXT(allocation->runtime),
        {allocation->bytes}, {allocation->start_ns}, {allocation->end_ns}, {allocation->process->id});
}

static const struct column range_columns[] = {
    KEY("id"), INTEGER("pid"), INTEGER("tid"), TEXT("name"), INTEGER("depth"),
    INTEGER("start_ns"), INTEGER("end_ns"), INTEGER("process_id"),
};

static void give_range(const struct range *range, void *user)
{
    GIVE_ROW((const struct reading *)user, TABLE_RANGES, range_columns,
        {range->id}, {range->process->pid}, {range->tid}, AS_TEXT(range->name), {range->depth},
        {range->start_ns}, {range->end_ns}, {range->process->id});
}

static const struct column counter_columns[] = {
    INTEGER("dispatch_id"), TEXT("name"), INTEGER("instance"), {"value", COLUMN_REAL}, INTEGER("pass"),
};

static void give_counters(const struct measurement *measurement, void *user)
{
    for (uint32_t i = 0; i < measurement->count; i++)
        GIVE_ROW((const struct reading *)user, TABLE_COUNTERS, counter_columns,
            {measurement->launch->id}, AS_TEXT(measurement->name), {i}, {.real = measurement->values[i]},
            {measurement->counter->pass});
}

static const struct column loss_columns[] = {
    INTEGER("pid"), INTEGER("records"), TEXT("reason"), INTEGER("process_id"),
};

static void give_losses(const struct reading *reading, struct trace *trace)
{
    trace_find_damage(trace);
    loss_list losses = trace_list_losses(trace);
    ARRAY_EACH (entry, &losses)
        GIVE_ROW(reading, TABLE_LOSSES, loss_columns,
            {entry->process ? entry->process->pid : UNKNOWN}, {entry->loss.records}, AS_TEXT(entry->loss.reason),
            {entry->process ? entry->process->id : UNKNOWN});
    array_free(&losses);
}

static const struct column stack_columns[] = {
    INTEGER("call_id"), INTEGER("depth"), TEXT("frame"),
};

static void give_stack(const struct reading *reading, const struct call *call)
{
    char *frames = must_have(strdup(call->stack));
    int64_t depth = 0;
    for (char *rest = frames, *frame; (frame = strsep(&rest, "\n")) && *frame; depth++)
        GIVE_ROW(reading, TABLE_STACKS, stack_columns, {call->id}, {depth}, AS_TEXT(frame));
    free(frames);
}
/* clang-format on */

const struct table_description trace_tables[TABLE_COUNT] = {
    [TABLE_PROCESSES] = {"processes", process_columns, COUNT_OF(process_columns)},
    [TABLE_CALLS] = {"calls", call_columns, COUNT_OF(call_columns)},
    [TABLE_CALL_ARGS] = {"call_args", argument_columns, COUNT_OF(argument_columns)},
    [TABLE_DISPATCHES] = {"dispatches", dispatch_columns, COUNT_OF(dispatch_columns)},
    [TABLE_COPIES] = {"copies", copy_columns, COUNT_OF(copy_columns)},
    [TABLE_ALLOCATIONS] = {"allocations", allocation_columns, COUNT_OF(allocation_columns)},
    [TABLE_RANGES] = {"ranges", range_columns, COUNT_OF(range_columns)},
    [TABLE_COUNTERS] = {"counters", counter_columns, COUNT_OF(counter_columns)},
    [TABLE_LOSSES] = {"losses", loss_columns, COUNT_OF(loss_columns)},
    [TABLE_STACKS] = {"stacks", stack_columns, COUNT_OF(stack_columns)},
};

static struct short_text format_word(uint64_t word, pitot_type type)
{
    struct short_text result;
    double real;
    memcpy(&real, &word, sizeof real);
    if (type == PITOT_TYPE_SIGNED)
        snprintf(result.text, sizeof result.text, "%" PRId64, (int64_t)word);
    else if (type == PITOT_TYPE_UNSIGNED)
        snprintf(result.text, sizeof result.text, "%" PRIu64, word);
    else if (type == PITOT_TYPE_DOUBLE)
        result = format_real(real);
    else
        snprintf(result.text, sizeof result.text, "0x%" PRIx64, word);
    return result;
}

/* What a call returned besides its result follows its arguments, under the name "return". */
static void give_arguments(const struct reading *reading, const struct call *call)
{
    const struct operation *operation = call->operation;
    const struct record *record = call->record;
    size_t next_text = 0;
    for (uint32_t i = 0; i < MIN(record->value_count, operation->parameter_count + 1); i++) {
        pitot_parameter parameter =
            i < operation->parameter_count ? operation->parameters[i] : (pitot_parameter){"return", operation->returns};
        if (parameter.type == PITOT_TYPE_STRING) {
            char *text = record->values[i] ? text_made_valid(record_text(record, next_text++)) : NULL;
            give_argument(reading, call->id, i, parameter.name, text);
            free(text);
        } else if (parameter.type != PITOT_TYPE_NONE) {
            give_argument(reading, call->id, i, parameter.name, format_word(record->values[i], parameter.type).text);
        }
    }
}

static void visit_call(const struct call *call, void *user)
{
    const struct reading *reading = user;
    if (reading->wanted & TABLE_BIT(TABLE_CALLS))
        give_call(reading, call);
    if (reading->wanted & TABLE_BIT(TABLE_CALL_ARGS))
        give_arguments(reading, call);
    if ((reading->wanted & TABLE_BIT(TABLE_STACKS)) && call->stack)
        give_stack(reading, call);
}

void tables_read(struct trace *trace, uint32_t wanted, row_sink sink, void *user)
{
    struct reading reading = {wanted, sink, user};
    ARRAY_EACH (process, &trace->processes) {
        if (wanted & TABLE_BIT(TABLE_PROCESSES))
            give_process(&reading, *process);
    }
    if (wanted & TABLE_BIT(TABLE_LOSSES))
        give_losses(&reading, trace);
    struct visitor visitor = {
        .call = wanted & (TABLE_BIT(TABLE_CALLS) | TABLE_BIT(TABLE_CALL_ARGS) | TABLE_BIT(TABLE_STACKS)) ? visit_call
                                                                                                         : NULL,
        .dispatch = wanted & TABLE_BIT(TABLE_DISPATCHES) ? give_dispatch : NULL,
        .copy = wanted & TABLE_BIT(TABLE_COPIES) ? give_copy : NULL,
        .allocation = wanted & TABLE_BIT(TABLE_ALLOCATIONS) ? give_allocation : NULL,
        .range = wanted & TABLE_BIT(TABLE_RANGES) ? give_range : NULL,
        .user = &reading,
    };
    trace_scan(trace, &visitor, "loading");
    if (wanted & TABLE_BIT(TABLE_COUNTERS))
        counters_scan(trace, give_counters, &reading);
}
