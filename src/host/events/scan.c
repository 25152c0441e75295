/* Reads a trace as events. */
#include "events/scan.h"

#include "events/kernel_names.h"
#include "support/messages.h"
#include "support/progress.h"

static const char *const direction_names[] = {
    [PITOT_COPY_TO_DEVICE] = "to_device", [PITOT_COPY_TO_HOST] = "to_host", [PITOT_COPY_ON_DEVICE] = "on_device",
    [PITOT_COPY_FILL] = "fill",           [PITOT_COPY_MAP] = "map",         [PITOT_COPY_UNMAP] = "unmap",
};

/* A block spans 100 ms at most, so in a long stream its first commands bound the clock well enough. */
enum {
    LONG_STREAM_COMMANDS = 500000,
    FITTED_PER_BLOCK = 256,
};

struct scan {
    const struct visitor *visitor;
    struct process *process;
    struct definitions definitions;
    struct map open_spans; /* clones by id, until a later record replaces them */
    const char *directions[COUNT_OF(direction_names)];
};

const char *state_name(pitot_state state)
{
    if (state == PITOT_STATE_OPEN)
        return "unfinished";
    return state == PITOT_STATE_DONE ? "done" : "failed";
}

static pitot_state state_of(const struct span_record *span)
{
    uint64_t state = span->status & STATUS_STATE_MASK;
    return state <= PITOT_STATE_CANCELLED ? (pitot_state)state : PITOT_STATE_FAILED;
}

static int64_t time_of(const struct scan *scan, uint64_t ticks)
{
    return timebase_convert(&scan->process->timebase, ticks);
}

static int64_t end_of(const struct scan *scan, const struct span_record *span, int64_t start_ns)
{
    if (state_of(span) == PITOT_STATE_OPEN)
        return UNKNOWN;
    int64_t end_ns = time_of(scan, span->end_ticks);
    return MAX(start_ns, end_ns);
}

/* The records use 0 for what is unknown. */
static int64_t known_size(uint64_t size)
{
    return size && size <= INT64_MAX ? (int64_t)size : UNKNOWN;
}

static int64_t known_id(const struct scan *scan, uint64_t id)
{
    return id ? trace_wide_id(scan->process, id) : UNKNOWN;
}

static struct command_stamps sample_of(const struct scan *scan, const struct command_record *command)
{
    int64_t launch_ns = time_of(scan, command->span.start_ticks);
    uint64_t within_ticks = command->queued_within_ticks;
    return (struct command_stamps){
        .launch_ns = launch_ns,
        .queued_by_ns = within_ticks ? time_of(scan, command->span.start_ticks + within_ticks) : UNKNOWN,
        .known_ns = end_of(scan, &command->span, launch_ns),
        .device_ns = {command->queued_ns, command->submit_ns, command->start_ns, command->end_ns},
    };
}

static void observe_clock(const struct record *record, void *user)
{
    struct scan *scan = user;
    const struct command_record *command = record->fields;
    if (state_of(&command->span) != PITOT_STATE_DONE)
        return;
    struct command_stamps sample = sample_of(scan, command);
    device_clock_add(&definitions_device(&scan->definitions, command->device)->clock, &sample);
}

/* From both kinds of command whichever is wanted, so that every output gives the same times. */
static void fit_clocks(struct scan *scan)
{
    struct stream *stream = &scan->process->stream;
    bool is_long = stream_count_records(stream, COMMAND_KINDS) > LONG_STREAM_COMMANDS;
    stream_sample(stream, COMMAND_KINDS, is_long ? FITTED_PER_BLOCK : UINT32_MAX, observe_clock, scan);
    MAP_EACH (entry, &scan->definitions.devices)
        device_clock_fit(&((struct device *)entry->value)->clock);
    device_clock_fit(&scan->definitions.unknown_device.clock);
}

static void visit_call(const struct scan *scan, const struct record *record)
{
    const struct call_record *fields = record->fields;
    struct call call = {
        .process = scan->process,
        .operation = definitions_operation(&scan->definitions, fields->operation),
        .id = trace_wide_id(scan->process, fields->span.id),
        .tid = (int32_t)fields->span.tid,
        .start_ns = time_of(scan, fields->span.start_ticks),
        .result = UNKNOWN,
        .has_launched = fields->span.status & STATUS_LAUNCHED,
        .stack = definitions_stack(&scan->definitions, fields->stack),
        .record = record,
    };
    call.end_ns = end_of(scan, &fields->span, call.start_ns);
    pitot_result_rule rule = call.operation->result_rule;
    if (call.end_ns != UNKNOWN && rule != PITOT_RESULT_NONE) {
        call.result = (int32_t)fields->result;
        call.has_failed = pitot_result_is_failure(rule, (int32_t)fields->result);
    }
    scan->visitor->call(&call, scan->visitor->user);
}

static void read_command(struct scan *scan, const struct record *record, struct command *command)
{
    const struct command_record *fields = record->fields;
    struct device *device = definitions_device(&scan->definitions, fields->device);
    struct command_stamps sample = sample_of(scan, fields);
    *command = (struct command){
        .process = scan->process,
        .device = device,
        .kind = record->kind,
        .stack = definitions_stack(&scan->definitions, fields->stack),
        .id = trace_wide_id(scan->process, fields->span.id),
        .call_id = known_id(scan, fields->call_id),
        .tid = (int32_t)fields->span.tid,
        .queue = known_id(scan, fields->queue),
        .state = state_of(&fields->span),
        .launch_ns = sample.launch_ns,
        .times.ns = {UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN},
        .grid = {UNKNOWN, UNKNOWN, UNKNOWN},
        .group = {UNKNOWN, UNKNOWN, UNKNOWN},
        .bytes = UNKNOWN,
    };
    if (command->state == PITOT_STATE_DONE)
        command->times = device_clock_convert(&device->clock, &sample);
}

static void read_dispatch(struct scan *scan, const struct record *record, struct command *dispatch)
{
    const struct dispatch_record *fields = record->fields;
    read_command(scan, record, dispatch);
    dispatch->raw_name = definitions_name(&scan->definitions, fields->name);
    dispatch->name = trace_kernel_name(scan->definitions.trace, dispatch->raw_name);
    for (size_t i = 0; i < COUNT_OF(dispatch->grid); i++) {
        dispatch->grid[i] = known_size(fields->grid[i]);
        dispatch->group[i] = known_size(fields->group[i]);
    }
}

static void visit_dispatch(struct scan *scan, const struct record *record)
{
    struct command dispatch;
    read_dispatch(scan, record, &dispatch);
    scan->visitor->dispatch(&dispatch, scan->visitor->user);
}

static void visit_sample(const struct record *record, void *user)
{
    struct scan *scan = user;
    const struct counts_record *fields = record->fields;
    struct command dispatch;
    read_dispatch(scan, record, &dispatch);
    struct sample sample = {&dispatch, fields->set, fields->first, record->value_count, record->values};
    scan->visitor->sample(&sample, scan->visitor->user);
}

static void visit_copy(struct scan *scan, const struct record *record)
{
    const struct copy_record *fields = record->fields;
    struct command copy;
    read_command(scan, record, &copy);
    bool is_known = fields->direction < COUNT_OF(scan->directions);
    copy.name = is_known ? scan->directions[fields->direction] : scan->definitions.unknown;
    copy.bytes = known_size(fields->bytes);
    copy.is_asynchronous = fields->is_asynchronous;
    copy.is_redundant = fields->is_redundant;
    scan->visitor->copy(&copy, scan->visitor->user);
}

static void visit_allocation(const struct scan *scan, const struct record *record)
{
    const struct allocation_record *fields = record->fields;
    struct allocation allocation = {
        .process = scan->process,
        .runtime = definitions_name(&scan->definitions, fields->runtime),
        .id = trace_wide_id(scan->process, fields->span.id),
        .call_id = known_id(scan, fields->call_id),
        .tid = (int32_t)fields->span.tid,
        .stack = definitions_stack(&scan->definitions, fields->stack),
        .bytes = known_size(fields->bytes),
        .start_ns = time_of(scan, fields->span.start_ticks),
    };
    allocation.end_ns = end_of(scan, &fields->span, allocation.start_ns);
    scan->visitor->allocation(&allocation, scan->visitor->user);
}

static void visit_range(const struct scan *scan, const struct record *record)
{
    const struct range_record *fields = record->fields;
    struct range range = {
        .process = scan->process,
        .name = definitions_name(&scan->definitions, fields->name),
        .form = fields->form <= PITOT_RANGE_MARK ? (pitot_range_form)fields->form : PITOT_RANGE_CROSS_THREAD,
        .id = trace_wide_id(scan->process, fields->span.id),
        .tid = (int32_t)fields->span.tid,
        .depth = (uint32_t)fields->depth,
        .queue = known_id(scan, record->value_count ? record->values[0] : 0),
        .start_ns = time_of(scan, fields->span.start_ticks),
    };
    range.end_ns = end_of(scan, &fields->span, range.start_ns);
    scan->visitor->range(&range, scan->visitor->user);
}

static void visit(struct scan *scan, const struct record *record)
{
    if (record->kind == RECORD_CALL)
        visit_call(scan, record);
    else if (record->kind == RECORD_DISPATCH)
        visit_dispatch(scan, record);
    else if (record->kind == RECORD_COPY)
        visit_copy(scan, record);
    else if (record->kind == RECORD_ALLOCATION)
        visit_allocation(scan, record);
    else
        visit_range(scan, record);
}

__attribute__((flatten)) static void take_span(const struct record *record, void *user)
{
    struct scan *scan = user;
    const struct span_record *span = record->fields;
    pitot_state state = state_of(span);
    if (UNLIKELY(state == PITOT_STATE_OPEN || (span->status & STATUS_REPLACES)))
        free(map_remove(&scan->open_spans, span->id));
    if (UNLIKELY(state == PITOT_STATE_OPEN))
        must(map_put(&scan->open_spans, span->id, must_have(record_clone(record))));
    else if (state != PITOT_STATE_CANCELLED)
        visit(scan, record);
}

static int compare_starts(const void *left_item, const void *right_item)
{
    const struct span_record *left = (*(struct record *const *)left_item)->fields;
    const struct span_record *right = (*(struct record *const *)right_item)->fields;
    return left->start_ticks != right->start_ticks ? COMPARE(left->start_ticks, right->start_ticks)
                                                   : COMPARE(left->id, right->id);
}

static void visit_open_spans(struct scan *scan)
{
    ARRAY(struct record *) records = {0};
    MAP_EACH (entry, &scan->open_spans)
        must(array_push(&records, entry->value));
    array_sort(&records, compare_starts);
    ARRAY_EACH (record, &records)
        visit(scan, *record);
    array_free(&records);
    map_free(&scan->open_spans, free);
}

static void scan_process(struct scan *scan, struct trace *trace, uint32_t kinds)
{
    const struct visitor *visitor = scan->visitor;
    definitions_load(&scan->definitions, trace, scan->process, visitor->wants_threads);
    if ((kinds & COMMAND_KINDS) || visitor->sample)
        fit_clocks(scan);
    if (visitor->begin_process)
        visitor->begin_process(&scan->definitions, visitor->user);
    stream_read(&scan->process->stream, kinds & ~KIND_BIT(RECORD_RANGE), take_span, scan);
    visit_open_spans(scan);
    stream_read(&scan->process->stream, kinds & KIND_BIT(RECORD_RANGE), take_span, scan);
    visit_open_spans(scan);
    if (visitor->sample)
        stream_read(&scan->process->stream, KIND_BIT(RECORD_COUNTS), visit_sample, scan);
    if (visitor->end_process)
        visitor->end_process(&scan->definitions, visitor->user);
    definitions_free(&scan->definitions);
}

void trace_scan(struct trace *trace, const struct visitor *visitor, const char *activity)
{
    uint32_t kinds = (visitor->call ? KIND_BIT(RECORD_CALL) : 0) | (visitor->dispatch ? KIND_BIT(RECORD_DISPATCH) : 0) |
                     (visitor->copy ? KIND_BIT(RECORD_COPY) : 0) |
                     (visitor->allocation ? KIND_BIT(RECORD_ALLOCATION) : 0) |
                     (visitor->range ? KIND_BIT(RECORD_RANGE) : 0);
    struct scan scan = {.visitor = visitor};
    for (size_t i = 0; i < COUNT_OF(direction_names); i++)
        scan.directions[i] = trace_intern(trace, direction_names[i]);

    uint64_t total = 0;
    ARRAY_EACH (process, &trace->processes) {
        total += stream_count_records(&(*process)->stream, kinds | (visitor->sample ? KIND_BIT(RECORD_COUNTS) : 0));
        total += stream_count_records(&(*process)->stream, kinds & COMMAND_KINDS ? COMMAND_KINDS : 0);
    }
    progress_begin(activity, total);
    ARRAY_EACH (process, &trace->processes) {
        scan.process = *process;
        if (!scan.process->is_left_out && (!visitor->skips_odd_runs || trace->runs.items[scan.process->run].is_typical))
            scan_process(&scan, trace, kinds);
    }
    progress_end();
}
