/* Reads a trace as events: spans with their names resolved and their times on one timeline. Memory does not grow with
 * the length of the trace. Events come process by process, each roughly in the order of its end, and what never ended
 * comes last. A number may be UNKNOWN wherever the tables allow NULL. */
#ifndef EVENTS_SCAN_H
#define EVENTS_SCAN_H

#include "events/definitions.h"

struct call {
    const struct process *process;
    const struct operation *operation;
    int64_t id;
    int64_t tid;
    int64_t start_ns;
    int64_t end_ns;
    int64_t result;
    bool has_failed;
    bool has_launched;
    const char *stack;           /* a frame on each line, or NULL */
    const struct record *record; /* for the arguments */
};

struct command {
    const struct process *process;
    const struct device *device;
    enum record_kind kind;
    const char *name;     /* of the kernel, or the direction of a copy; from trace_intern() */
    const char *raw_name; /* of a kernel, as its runtime has it */
    const char *stack;
    bool is_asynchronous;
    bool is_redundant;
    int64_t id;
    int64_t call_id;
    int64_t tid;
    int64_t queue;
    pitot_state state;
    int64_t launch_ns;
    struct command_times times;
    int64_t grid[3];
    int64_t group[3];
    int64_t bytes;
};

struct allocation {
    const struct process *process;
    const char *runtime;
    int64_t id;
    int64_t call_id;
    int64_t tid;
    const char *stack;
    int64_t bytes;
    int64_t start_ns;
    int64_t end_ns;
};

struct range {
    const struct process *process;
    const char *name;
    pitot_range_form form;
    int64_t id;
    int64_t tid;
    int64_t depth;
    int64_t queue; /* whose commands alone are inside it, or UNKNOWN */
    int64_t start_ns;
    int64_t end_ns;
};

/* A part of the counts of a dispatch. */
struct sample {
    const struct command *dispatch;
    uint64_t set;
    uint64_t first;
    uint32_t count;
    const uint64_t *counts;
};

/* Any callback may be NULL, and what has none is not read. An event is valid during its callback, and definitions from
 * the begin of their process to its end. */
struct visitor {
    void (*begin_process)(const struct definitions *definitions, void *user);
    void (*call)(const struct call *call, void *user);
    void (*dispatch)(const struct command *dispatch, void *user);
    void (*sample)(const struct sample *sample, void *user);
    void (*copy)(const struct command *copy, void *user);
    void (*allocation)(const struct allocation *allocation, void *user);
    void (*range)(const struct range *range, void *user); /* after all else of their process */
    void (*end_process)(const struct definitions *definitions, void *user);
    void *user;
    bool wants_threads;
    bool skips_odd_runs; /* those that are not typical */
};

/* `activity` names the work on the progress line. */
void trace_scan(struct trace *trace, const struct visitor *visitor, const char *activity);

/* "done", "failed" or "unfinished". */
const char *state_name(pitot_state state);

/* It never ended, on a device that reports late: so it may well have run. */
static inline bool is_of_unknown_outcome(const struct command *command)
{
    return command->state == PITOT_STATE_OPEN && command->device->report_delay_ms;
}

/* NULL for an unknown outcome. */
static inline const char *command_state_name(const struct command *command)
{
    return is_of_unknown_outcome(command) ? NULL : state_name(command->state);
}

#endif
