/* Fits a device's clock to the timeline, from nothing but its commands.
 *
 * A command is stamped no earlier than its call began, is queued before that call returns, and ends before the host
 * hears of it. Each command so bounds the offset between the clocks from both sides, and the fit is the straight line
 * that keeps farthest from all bounds. Where no one line fits (the drift changed, the clock wrapped) there are several.
 * A command is converted along one line only. */
#ifndef EVENTS_DEVICE_CLOCK_H
#define EVENTS_DEVICE_CLOCK_H

#include "base/map.h"
#include "events/line_bounds.h"
#include "events/timebase.h"

enum {
    TIME_QUEUED,
    TIME_SUBMIT,
    TIME_START,
    TIME_END,
    TIME_COUNT
};

struct command_stamps {
    int64_t launch_ns;              /* these three on the timeline */
    int64_t queued_by_ns;           /* or UNKNOWN */
    int64_t known_ns;               /* when the host heard of the end */
    uint64_t device_ns[TIME_COUNT]; /* 0 is unknown */
};

struct command_times {
    int64_t ns[TIME_COUNT]; /* or UNKNOWN */
    bool is_suspect;        /* some are missing, out of order or impossible; those given are forced into the possible */
    bool has_duration;      /* start and end can be trusted */
    int64_t error_ns;       /* of a command that the fit did not see, for device_clock_note_error(); else 0 */
};

struct epoch;

/* The line of the commands in one period of host time whose offsets are alike. */
struct fitted_epoch {
    uint64_t key;
    struct line line;
    struct line usual_line; /* of the most populous epoch of its period */
    bool is_level;
    uint64_t offset_ns; /* if it is, from the device's clock to the timeline */
};

/* A zeroed one is ready for stamps. */
struct device_clock {
    bool has_reference;
    uint64_t reference_device_ns;
    int64_t reference_ns;
    struct map epochs; /* until the fit */
    struct epoch *latest;
    ARRAY(struct fitted_epoch) fitted; /* by key */
    _Atomic int64_t error_ns; /* how far a converted time may be off, at the worst; UNKNOWN with no usable stamps */
};

/* First add the stamps of all commands or of enough, then fit, then convert. */
void device_clock_add(struct device_clock *clock, const struct command_stamps *stamps);
void device_clock_fit(struct device_clock *clock);

/* Safe from any thread, and independent of what else is converted. */
struct command_times device_clock_convert(const struct device_clock *clock, const struct command_stamps *stamps);

/* The same, for the nearly all commands that are in order and within their bounds; false for the others. It does not
 * read `queued_by_ns`. `hint` is the caller's, and 0 at first. */
bool device_clock_convert_plain(const struct device_clock *clock, const struct command_stamps *stamps, size_t *hint,
                                struct command_times *times);

/* Safe from any thread. */
void device_clock_note_error(struct device_clock *clock, int64_t error_ns);

/* How much later than the host heard of it a command of this length may seem to end. */
int64_t device_clock_overrun_ns(int64_t length_ns);

void device_clock_free(struct device_clock *clock);

#endif
