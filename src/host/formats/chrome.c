/* A timeline in Chrome's JSON format. It has only threads, so a queue's lane poses as one. */
#include "formats/timelines.h"

#include "support/json.h"

enum {
    FIRST_LANE_TID = 1 << 30, /* above any real one */
};

/* The format knows a process by its pid alone, so one that is used again is moved above every real one. */
static int64_t pid_of(const struct track *track)
{
    return track->pid + (int64_t)track->pid_repeats * PID_LIMIT;
}

static int64_t tid_of(const struct track *track)
{
    return track->kind == TRACK_LANE ? (int64_t)FIRST_LANE_TID + track->number : track->tid;
}

static void open_event(struct json *json, const char *phase, const char *name, int64_t pid, int64_t tid)
{
    json_open(json, NULL, '{');
    json_text(json, "ph", phase);
    json_text(json, "name", name);
    json_integer(json, "pid", pid);
    json_integer(json, "tid", tid);
}

static void write_track(void *writer, const struct track *track)
{
    struct json *json = writer;
    if (track->kind == TRACK_CURVE || track->kind == TRACK_METRIC)
        return;
    open_event(json, "M", track->kind == TRACK_PROCESS ? "process_name" : "thread_name", pid_of(track), tid_of(track));
    json_open(json, "args", '{');
    json_text(json, "name", track->name);
    json_close(json, '}');
    json_close(json, '}');
}

/* Each end of an arrow binds to the slice that encloses it. */
static void write_arrow_end(struct json *json, const char *phase, const struct slice *slice, int64_t tid,
                            int64_t time_ns)
{
    open_event(json, phase, "launch", pid_of(slice->track), tid);
    json_text(json, "cat", "launch");
    json_integer(json, "id", slice->command_id);
    json_thousandths(json, "ts", (uint64_t)time_ns);
    json_text(json, "bp", "e");
    json_close(json, '}');
}

static void write_slice(void *writer, const struct slice *slice)
{
    struct json *json = writer;
    bool has_arrow = slice->command_id != UNKNOWN && slice->arrow != UNKNOWN;
    if (has_arrow)
        write_arrow_end(json, "s", slice, slice->launch_tid, slice->launch_ns + 1);

    open_event(json, "X", slice->name, pid_of(slice->track), tid_of(slice->track));
    json_text(json, "cat", slice->category);
    json_thousandths(json, "ts", (uint64_t)slice->start_ns);
    json_thousandths(json, "dur", (uint64_t)(slice->end_ns - slice->start_ns));
    json_open(json, "args", '{');
    for (const struct note *note = slice->notes; note < slice->notes + slice->note_count; note++) {
        if (note->text)
            json_text(json, note->key, note->text);
        else
            json_integer(json, note->key, note->number);
    }
    json_close(json, '}');
    json_close(json, '}');

    if (has_arrow)
        write_arrow_end(json, "f", slice, tid_of(slice->track), slice->start_ns);
}

static void write_level(void *writer, const struct track *curve, int64_t time_ns, int64_t bytes)
{
    struct json *json = writer;
    open_event(json, "C", MEMORY_CURVE_NAME, pid_of(curve), 0);
    json_thousandths(json, "ts", (uint64_t)time_ns);
    json_open(json, "args", '{');
    json_integer(json, "bytes", bytes);
    json_close(json, '}');
    json_close(json, '}');
}

static void write_metric(void *writer, const struct track *curve, int64_t time_ns, double value)
{
    struct json *json = writer;
    open_event(json, "C", curve->name, pid_of(curve), 0);
    json_thousandths(json, "ts", (uint64_t)time_ns);
    json_open(json, "args", '{');
    json_real(json, "value", value);
    json_close(json, '}');
    json_close(json, '}');
}

void export_chrome(struct trace *trace, FILE *file)
{
    static const struct timeline_format format = {write_track, write_slice, write_level, write_metric};
    struct json json = {.file = file, .line_depth = 2};
    json_open(&json, NULL, '{');
    json_text(&json, "displayTimeUnit", "ns");
    json_open(&json, "traceEvents", '[');
    timeline_write(trace, &format, &json);
    json_close(&json, ']');
    json_close(&json, '}');
}
