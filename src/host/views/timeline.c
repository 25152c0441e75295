/* A trace as tracks, slices, arrows and curves. */
#include "views/timeline.h"

#include <inttypes.h>
#include <string.h>

#include "support/messages.h"
#include "support/units.h"
#include "views/counter_tracks.h"
#include "views/lanes.h"
#include "views/memory_curve.h"

enum {
    SHAPE_BYTES = 3 * sizeof "9223372036854775807 x "
};

typedef ARRAY(struct track) track_list;

/* Of a queue, or of the cross-thread ranges. */
struct queue_tracks {
    struct lanes lanes;
    track_list tracks;
    struct track untimed; /* for commands with no device times; declared once its number is set */
};

/* A thread's ranges nest, but those of different NVTX domains need not. */
struct thread_ranges {
    nesting_lanes lanes;
    track_list tracks;
};

struct held_range {
    int64_t start_ns;
    int64_t negated_end_ns;
    const char *name;
    int64_t id;
    int32_t tid;
    bool crosses_threads;
    bool is_unfinished;
};

/* The latest is kept, since launches repeat. */
struct shape_text {
    int64_t shape[3];
    char text[SHAPE_BYTES];
};

struct timeline {
    struct shape_text grid;
    struct shape_text group;
    struct time_window window;
    const struct timeline_format *format;
    void *writer;
    uint32_t track_count;
    struct map pid_uses;           /* counts, as pointers */
    ARRAY(struct track) processes; /* by id less 1, with gaps for those that are left out */
    const char *call_category;
    const char *kernel_category;
    const char *transfer_category;
    const char *range_category;

    /* Of the process being read. */
    const struct definitions *definitions;
    struct track process;
    struct map threads;
    struct map queues;
    struct sorter ranges;
    struct map range_tracks; /* by tid */
    struct queue_tracks *cross_thread;
    struct memory_curve curve;
};

/* Takes over the name. */
static void declare(struct timeline *timeline, struct track *track, enum track_kind kind, int64_t tid, char *name)
{
    int64_t pid = timeline->definitions->process->pid;
    *track = (struct track){
        .kind = kind,
        .number = ++timeline->track_count,
        .process_track = timeline->process.number,
        .pid = pid == UNKNOWN ? 0 : (int32_t)pid,
        .pid_repeats = (uint32_t)(uintptr_t)map_get(&timeline->pid_uses, (uint64_t)pid) - 1,
        .tid = (int32_t)tid,
        .name = name,
    };
    timeline->format->track(timeline->writer, track);
    track->name = NULL;
    free(name);
}

static void begin_process(const struct definitions *definitions, void *user)
{
    struct timeline *timeline = user;
    const char *command = definitions->process->command;
    uint64_t pid = (uint64_t)definitions->process->pid;
    must(map_put(&timeline->pid_uses, pid, (void *)((uintptr_t)map_get(&timeline->pid_uses, pid) + 1)));
    timeline->definitions = definitions;
    timeline->cross_thread = NEW(struct queue_tracks);
    const struct process *process = definitions->process;
    command = command ? command : "(unknown)";
    declare(timeline, &timeline->process, TRACK_PROCESS, 0,
            process->rank == UNKNOWN ? format_string("%s", command)
                                     : format_string("rank %d: %s", (int)process->rank, command));
    must(array_reserve(&timeline->processes, (size_t)process->id));
    timeline->processes.items[process->id - 1] = timeline->process;
}

static const struct track *thread_track(struct timeline *timeline, int64_t tid)
{
    struct track *track = map_get(&timeline->threads, (uint64_t)tid);
    if (!track) {
        const char *name = map_get(&timeline->definitions->threads, (uint64_t)tid);
        track = NEW(struct track);
        must(map_put(&timeline->threads, (uint64_t)tid, track));
        declare(timeline, track, TRACK_THREAD, tid, format_string("%s", name ? name : "thread"));
    }
    return track;
}

static void add_note(struct slice *slice, const char *key, const char *text, int64_t number)
{
    if (text || number != UNKNOWN)
        slice->notes[slice->note_count++] = (struct note){key, text, number};
}

static void write_call(const struct call *call, void *user)
{
    struct timeline *timeline = user;
    struct slice slice;
    slice.start_ns = call->start_ns;
    slice.end_ns = lasts_until(call->process, call->start_ns, call->end_ns);
    if (!window_overlaps(timeline->window, slice.start_ns, slice.end_ns))
        return;
    slice.track = thread_track(timeline, call->tid);
    slice.name = call->operation->name;
    slice.category = timeline->call_category;
    slice.arrow = call->has_launched ? call->id : UNKNOWN;
    slice.command_id = UNKNOWN;
    slice.note_count = 0;
    add_note(&slice, "id", NULL, call->id);
    add_note(&slice, "result", NULL, call->result ? call->result : UNKNOWN);
    add_note(&slice, "state", call->end_ns == UNKNOWN ? state_name(PITOT_STATE_OPEN) : NULL, UNKNOWN);
    timeline->format->slice(timeline->writer, &slice);
}

/* The lanes of a command's queue, or with no command those of the cross-thread ranges. */
static void declare_lane(struct timeline *timeline, struct track *track, const struct command *command,
                         const char *suffix)
{
    uint32_t number = !command || command->queue == UNKNOWN ? 0 : (uint32_t)command->queue;
    const char *name = map_get(&timeline->definitions->queues, number);
    declare(timeline, track, TRACK_LANE, 0,
            !command ? format_string("cross-thread ranges%s", suffix)
            : name   ? format_string("%s queue %u (%s)%s", command->device->name, number, name, suffix)
                     : format_string("%s queue %u%s", command->device->name, number, suffix));
}

static struct short_text lane_suffix(size_t index)
{
    struct short_text suffix = {""};
    if (index)
        snprintf(suffix.text, sizeof suffix.text, ", lane %zu", index + 1);
    return suffix;
}

static const struct track *free_lane(struct timeline *timeline, struct queue_tracks *queue,
                                     const struct command *command, const struct slice *slice)
{
    size_t index = lanes_place(&queue->lanes, slice->start_ns, slice->end_ns);
    if (index == queue->tracks.count) {
        must(array_push(&queue->tracks, (struct track){0}));
        declare_lane(timeline, &queue->tracks.items[index], command, lane_suffix(index).text);
    }
    return &queue->tracks.items[index];
}

static const struct track *command_track(struct timeline *timeline, const struct command *command,
                                         const struct slice *slice)
{
    struct queue_tracks *queue = map_get(&timeline->queues, (uint64_t)command->queue);
    if (!queue) {
        queue = NEW(struct queue_tracks);
        must(map_put(&timeline->queues, (uint64_t)command->queue, queue));
    }
    if (command->times.has_duration)
        return free_lane(timeline, queue, command, slice);
    if (!queue->untimed.number)
        declare_lane(timeline, &queue->untimed, command, ", unfinished or untimed");
    return &queue->untimed;
}

/* NULL if it is unknown. */
static const char *format_shape(struct shape_text *latest, const int64_t shape[3])
{
    if (shape[0] == UNKNOWN)
        return NULL;
    if (memcmp(latest->shape, shape, sizeof latest->shape) == 0)
        return latest->text;
    memcpy(latest->shape, shape, sizeof latest->shape);
    char *end = latest->text;
    for (size_t i = 0; i < 3 && shape[i] != UNKNOWN; i++)
        end += sprintf(end, "%s%" PRId64, i ? " x " : "", shape[i]);
    return latest->text;
}

/* A command with no device times is a mark at its launch. Either way it begins after its call, as an arrow needs. */
static void write_command(const struct command *command, void *user)
{
    struct timeline *timeline = user;
    const struct command_times *times = &command->times;
    struct slice slice = {
        .name = command->name,
        .category = command->kind == RECORD_DISPATCH ? timeline->kernel_category : timeline->transfer_category,
        .start_ns = MAX(command->launch_ns + 1, times->has_duration ? times->ns[TIME_START] : 0),
        .arrow = command->call_id,
        .command_id = command->id,
        .launch_tid = (int32_t)command->tid,
        .launch_ns = command->launch_ns,
    };
    if (command->state == PITOT_STATE_OPEN && timeline->window.from_ns <= command->process->end_ns)
        slice.start_ns = MAX(slice.start_ns, timeline->window.from_ns); /* it was still in flight then */
    slice.end_ns = MAX(slice.start_ns, times->has_duration ? times->ns[TIME_END] : 0);
    if (!window_overlaps(timeline->window, slice.start_ns, slice.end_ns))
        return;
    if (command->launch_ns < timeline->window.from_ns) /* its call may not be there */
        slice.arrow = UNKNOWN;
    slice.track = command_track(timeline, command, &slice);

    add_note(&slice, "id", NULL, command->id);
    add_note(&slice, "grid", format_shape(&timeline->grid, command->grid), UNKNOWN);
    add_note(&slice, "group", format_shape(&timeline->group, command->group), UNKNOWN);
    add_note(&slice, "bytes", NULL, command->bytes);
    add_note(&slice, "state",
             command->state == PITOT_STATE_DONE ? NULL
             : is_of_unknown_outcome(command)   ? "unknown"
                                                : state_name(command->state),
             UNKNOWN);
    add_note(&slice, "suspect_time", NULL, times->is_suspect ? 1 : UNKNOWN);
    timeline->format->slice(timeline->writer, &slice);
}

/* Not on the thread's own track: a range that begins in a callback need not nest with the calls. */
static const struct track *range_track(struct timeline *timeline, int32_t tid, const struct slice *slice)
{
    struct thread_ranges *thread = map_get(&timeline->range_tracks, (uint32_t)tid);
    if (!thread) {
        thread = NEW(struct thread_ranges);
        must(map_put(&timeline->range_tracks, (uint32_t)tid, thread));
    }
    size_t index = nesting_lanes_place(&thread->lanes, slice->start_ns, slice->end_ns);
    if (index == thread->tracks.count) {
        const char *name = map_get(&timeline->definitions->threads, (uint64_t)tid);
        must(array_push(&thread->tracks, (struct track){0}));
        declare(timeline, &thread->tracks.items[index], TRACK_LANE, 0,
                format_string("ranges of thread %d (%s)%s", tid, name ? name : "unnamed", lane_suffix(index).text));
    }
    return &thread->tracks.items[index];
}

static void hold_range(const struct range *range, void *user)
{
    struct timeline *timeline = user;
    int64_t end_ns = lasts_until(range->process, range->start_ns, range->end_ns);
    if (window_overlaps(timeline->window, range->start_ns, end_ns))
        SORTER_ADD(&timeline->ranges, struct held_range, range->start_ns, -end_ns, range->name, range->id,
                   (int32_t)range->tid, range->form == PITOT_RANGE_CROSS_THREAD, range->end_ns == UNKNOWN);
}

static void write_range(struct timeline *timeline, const struct held_range *range)
{
    struct slice slice = {
        .name = range->name,
        .category = timeline->range_category,
        .start_ns = range->start_ns,
        .end_ns = -range->negated_end_ns,
        .arrow = UNKNOWN,
        .command_id = UNKNOWN,
    };
    slice.track = range->crosses_threads ? free_lane(timeline, timeline->cross_thread, NULL, &slice)
                                         : range_track(timeline, range->tid, &slice);
    add_note(&slice, "id", NULL, range->id);
    add_note(&slice, "state", range->is_unfinished ? state_name(PITOT_STATE_OPEN) : NULL, UNKNOWN);
    timeline->format->slice(timeline->writer, &slice);
}

static void note_allocation(const struct allocation *allocation, void *user)
{
    memory_curve_add(&((struct timeline *)user)->curve, allocation);
}

/* The last step before the window is moved to its start, so the curve begins at the right level. */
static void write_curve(struct timeline *timeline)
{
    const struct time_window *window = &timeline->window;
    struct track track = {0};
    for (const struct curve_step *next = memory_curve_first(&timeline->curve);
         next && next->time_ns <= window->to_ns;) {
        struct curve_step step = *next;
        next = memory_curve_next(&timeline->curve);
        if (next && next->time_ns <= window->from_ns)
            continue;
        if (!track.number)
            declare(timeline, &track, TRACK_CURVE, 0, format_string(MEMORY_CURVE_NAME));
        timeline->format->level(timeline->writer, &track, MAX(step.time_ns, window->from_ns), step.bytes);
    }
}

static void free_queue(void *item)
{
    struct queue_tracks *queue = item;
    lanes_free(&queue->lanes);
    array_free(&queue->tracks);
    free(queue);
}

static void free_thread_ranges(void *item)
{
    struct thread_ranges *thread = item;
    nesting_lanes_free(&thread->lanes);
    array_free(&thread->tracks);
    free(thread);
}

static void end_process(const struct definitions *definitions, void *user)
{
    (void)definitions;
    struct timeline *timeline = user;
    SORTER_EACH (struct held_range, range, &timeline->ranges)
        write_range(timeline, range);
    sorter_free(&timeline->ranges);
    write_curve(timeline);
    memory_curve_free(&timeline->curve);
    map_free(&timeline->threads, free);
    map_free(&timeline->queues, free_queue);
    map_free(&timeline->range_tracks, free_thread_ranges);
    free_queue(timeline->cross_thread);
}

void timeline_write(struct trace *trace, struct time_window window, const struct timeline_format *format, void *writer)
{
    struct timeline timeline = {
        .window = window,
        .format = format,
        .writer = writer,
        .ranges = SORTER_OF(struct held_range),
        .curve = MEMORY_CURVE,
        .call_category = trace_intern(trace, "call"),
        .kernel_category = trace_intern(trace, "kernel"),
        .transfer_category = trace_intern(trace, "transfer"),
        .range_category = trace_intern(trace, "range"),
    };
    struct visitor visitor = {
        .begin_process = begin_process,
        .call = write_call,
        .dispatch = write_command,
        .copy = write_command,
        .allocation = note_allocation,
        .range = hold_range,
        .end_process = end_process,
        .user = &timeline,
        .wants_threads = true,
    };
    trace_scan(trace, &visitor, "exporting");
    counter_tracks_write(trace, window, format, writer, timeline.processes.items, timeline.track_count);
    array_free(&timeline.processes);
    map_free(&timeline.pid_uses, NULL);
}
