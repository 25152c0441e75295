/* A curve for each metric of each process. */
#include "views/counter_tracks.h"

#include <math.h>

#include "support/messages.h"
#include "views/counters.h"

struct drawing {
    const struct timeline_format *format;
    void *writer;
    const struct track *process_tracks;
    uint32_t last_track;
    struct map tracks;
};

static const struct track *track_for(struct drawing *drawing, const struct measurement *measurement, uint32_t instance)
{
    int64_t process_id = measurement->launch->process->id;
    const uint64_t names[] = {(uint64_t)process_id, name_id(measurement->name), instance};
    uint64_t key = hash_bytes(names, sizeof names);
    struct track *track = map_get(&drawing->tracks, key);
    if (track)
        return track;
    track = NEW(struct track);
    *track = drawing->process_tracks[process_id - 1];
    track->kind = TRACK_METRIC;
    track->process_track = track->number;
    track->number = ++drawing->last_track;
    track->name = measurement->count > 1 ? format_string("%s[%u]", measurement->name, instance)
                                         : format_string("%s", measurement->name);
    must(map_put(&drawing->tracks, key, track));
    drawing->format->track(drawing->writer, track);
    return track;
}

static void draw(const struct measurement *measurement, void *user)
{
    struct drawing *drawing = user;
    const struct counted_launch *launch = measurement->launch;
    if (launch->end_ns == UNKNOWN)
        return;
    for (uint32_t i = 0; i < measurement->count; i++) {
        if (!isfinite(measurement->values[i]))
            continue;
        const struct track *track = track_for(drawing, measurement, i);
        drawing->format->metric(drawing->writer, track, launch->start_ns, measurement->values[i]);
        /* Just before the end, where the next kernel may start. */
        drawing->format->metric(drawing->writer, track, MAX(launch->end_ns - 1, launch->start_ns + 1), 0);
    }
}

static void free_track(void *track)
{
    free((char *)((struct track *)track)->name);
    free(track);
}

void counter_tracks_write(struct trace *trace, const struct timeline_format *format, void *writer,
                          const struct track *process_tracks, uint32_t last_track)
{
    struct drawing drawing = {format, writer, process_tracks, last_track, {0}};
    counters_scan(trace, draw, &drawing);
    map_free(&drawing.tracks, free_track);
}
