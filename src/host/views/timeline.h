/* A trace as tracks, slices, arrows and curves, for the timeline formats to write down. */
#ifndef VIEWS_TIMELINE_H
#define VIEWS_TIMELINE_H

#include "views/notes.h"

enum track_kind {
    TRACK_PROCESS,
    TRACK_THREAD,
    TRACK_LANE,  /* of a queue, or of ranges */
    TRACK_CURVE, /* of bytes */
    TRACK_METRIC,
};

struct track {
    enum track_kind kind;
    uint32_t number; /* from 1, unique in the export */
    uint32_t process_track;
    int32_t pid;
    uint32_t pid_repeats; /* how many earlier processes had this pid, as before an exec */
    int32_t tid;          /* of a thread */
    const char *name;     /* valid only while the track is declared, except in a metric's */
};

enum {
    PID_LIMIT = 1 << 22,
};

struct slice {
    const struct track *track;
    const char *name; /* these two from trace_intern() */
    const char *category;
    int64_t start_ns;
    int64_t end_ns;
    int64_t arrow; /* the id of the call that launches or launched, or UNKNOWN */
    /* Of a command with an arrow. */
    int64_t command_id;
    int32_t launch_tid;
    int64_t launch_ns;
    size_t note_count;
    struct note notes[MAX_NOTES];
};

/* A track is declared before its first use. */
struct timeline_format {
    void (*track)(void *writer, const struct track *track);
    void (*slice)(void *writer, const struct slice *slice);
    void (*level)(void *writer, const struct track *curve, int64_t time_ns, int64_t bytes);
    void (*metric)(void *writer, const struct track *curve, int64_t time_ns, double value);
};

#define MEMORY_CURVE_NAME "device memory"

void timeline_write(struct trace *trace, const struct timeline_format *format, void *writer);

#endif
