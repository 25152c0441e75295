/* Fits a device's clock to the timeline. A point's x is device time and its y the offset between the clocks, both
 * counted from the first sample. */
#include "analysis/device_clock.h"

#include <math.h>

#include "analysis/corridor.h"
#include "support/messages.h"

#define MAX_DRIFT 1e-3
#define RESOLUTION_NS 250e3 /* at 100 ppm, the bounds that this passes over are tighter by 25 ns at most */
#define COARSE_CLOCK_NS 2e3 /* a device's stamps may be rounded by this much */
#define SLACK_NS 100e3      /* a command that overruns its bounds by more is impossible */

enum {
    /* Samples are sorted into epochs by host time (4 s) and by offset (1 ms), so a jump or a stray never shares one
     * with good samples. Epochs that one line fits are then joined. */
    PERIOD_SHIFT = 32,
    OFFSET_SHIFT = 20,
    MAX_EPOCHS = 1 << 16, /* beyond these, a sample is fitted by its own bounds alone */
    OPEN_GROUPS = 4,
};

struct epoch {
    uint64_t key;
    uint64_t sample_count;
    struct corridor corridor;
    struct epoch *leader; /* of the group that it joined, or itself */
    struct line line;
};

/* The time from one device stamp to another, across a wrap of 64 bits. */
static double device_span(uint64_t from, uint64_t to)
{
    return (double)(int64_t)(to - from);
}

static bool fits_window(const struct clock_sample *sample, uint64_t from, uint64_t to)
{
    double window = (double)(sample->known_ns - sample->launch_ns);
    double span = device_span(from, to);
    return from && to && span >= 0 && span <= window * (1 + MAX_DRIFT) + SLACK_NS;
}

static bool has_duration(const struct clock_sample *sample)
{
    return fits_window(sample, sample->device_ns[TIME_START], sample->device_ns[TIME_END]);
}

static bool has_queued(const struct clock_sample *sample)
{
    const uint64_t *times = sample->device_ns;
    return fits_window(sample, times[TIME_QUEUED], times[TIME_END]) &&
           device_span(times[TIME_QUEUED], times[TIME_START]) >= 0;
}

static struct point point_at(const struct device_clock *clock, uint64_t device_ns, int64_t host_ns)
{
    double x = device_span(clock->reference_device_ns, device_ns);
    return (struct point){x, (double)(host_ns - clock->reference_ns) - x};
}

static void add_bounds(const struct device_clock *clock, struct corridor *corridor, const struct clock_sample *sample)
{
    const uint64_t *times = sample->device_ns;
    bool uses_queued = has_queued(sample);
    corridor_add_floor(corridor, point_at(clock, times[uses_queued ? TIME_QUEUED : TIME_START], sample->launch_ns),
                       RESOLUTION_NS);
    if (uses_queued && sample->queued_by_ns != UNKNOWN)
        corridor_add_ceiling(corridor, point_at(clock, times[TIME_QUEUED], sample->queued_by_ns), RESOLUTION_NS);
    corridor_add_ceiling(corridor, point_at(clock, times[TIME_END], sample->known_ns), RESOLUTION_NS);
}

static uint64_t epoch_key(const struct device_clock *clock, const struct clock_sample *sample)
{
    uint64_t offset = has_queued(sample) ? (uint64_t)sample->launch_ns - sample->device_ns[TIME_QUEUED]
                                         : (uint64_t)sample->known_ns - sample->device_ns[TIME_END];
    offset -= (uint64_t)clock->reference_ns - clock->reference_device_ns;
    uint32_t offset_class = (uint32_t)((offset + (1U << (OFFSET_SHIFT - 1))) >> OFFSET_SHIFT);
    return (uint64_t)sample->launch_ns >> PERIOD_SHIFT << 32 | offset_class;
}

static struct epoch *find_epoch(struct device_clock *clock, uint64_t key)
{
    struct epoch *epoch = clock->latest && clock->latest->key == key ? clock->latest : map_get(&clock->epochs, key);
    if (epoch)
        clock->latest = epoch;
    return epoch;
}

void device_clock_add(struct device_clock *clock, const struct clock_sample *sample)
{
    if (!has_duration(sample))
        return;
    if (!clock->has_reference) {
        clock->has_reference = true;
        clock->reference_device_ns = sample->device_ns[has_queued(sample) ? TIME_QUEUED : TIME_END];
        clock->reference_ns = has_queued(sample) ? sample->launch_ns : sample->known_ns;
    }
    uint64_t key = epoch_key(clock, sample);
    struct epoch *epoch = find_epoch(clock, key);
    if (!epoch && clock->epochs.count < MAX_EPOCHS) {
        epoch = NEW(struct epoch);
        epoch->key = key;
        must(map_put(&clock->epochs, key, epoch));
    }
    if (epoch) {
        epoch->sample_count++;
        add_bounds(clock, &epoch->corridor, sample);
    }
}

/* By period, and within one the most populous first, so that it is the one to carry a line on. */
static int compare_epochs(const void *left_item, const void *right_item)
{
    const struct epoch *left = *(struct epoch *const *)left_item;
    const struct epoch *right = *(struct epoch *const *)right_item;
    if (left->key >> 32 != right->key >> 32 || left->sample_count == right->sample_count)
        return COMPARE(left->key, right->key);
    return COMPARE(right->sample_count, left->sample_count);
}

static bool try_to_join(struct epoch *leader, struct epoch *epoch)
{
    struct corridor joined = {0};
    corridor_merge(&joined, &leader->corridor);
    corridor_merge(&joined, &epoch->corridor);
    struct line line = corridor_fit(&joined, MAX_DRIFT);
    if (line.margin < -COARSE_CLOCK_NS) {
        corridor_free(&joined);
        return false;
    }
    corridor_free(&leader->corridor);
    leader->corridor = joined;
    leader->line = line;
    epoch->leader = leader;
    return true;
}

/* `groups` holds the leaders that were joined most recently, latest first. */
static void place_epoch(struct epoch *epoch, struct epoch *groups[OPEN_GROUPS])
{
    epoch->leader = epoch;
    epoch->line = corridor_fit(&epoch->corridor, MAX_DRIFT);
    size_t place = 0;
    while (place < OPEN_GROUPS && groups[place] && !try_to_join(groups[place], epoch))
        place++;
    for (place = MIN(place, (size_t)OPEN_GROUPS - 1); place > 0; place--)
        groups[place] = groups[place - 1];
    groups[0] = epoch->leader;
}

static void note_error(struct device_clock *clock, struct line line)
{
    clock->error_ns = MAX(clock->error_ns, clamp_time(ceil(fabs(line.margin))));
}

void device_clock_fit(struct device_clock *clock)
{
    ARRAY(struct epoch *) epochs = {0};
    MAP_EACH (entry, &clock->epochs)
        must(array_push(&epochs, entry->value));
    array_sort(&epochs, compare_epochs);
    struct epoch *groups[OPEN_GROUPS] = {NULL};
    ARRAY_EACH (epoch, &epochs)
        place_epoch(*epoch, groups);
    clock->error_ns = UNKNOWN;
    ARRAY_EACH (epoch, &epochs) {
        struct line *line = &(*epoch)->leader->line;
        line->intercept = round(line->intercept); /* so that a level line keeps every duration exactly */
        note_error(clock, *line);
    }
    array_free(&epochs);
}

/* For a sample that the fit did not see: its neighbours' line if that meets its bounds, and else one of its own. */
static NOINLINE struct line fit_stray(struct device_clock *clock, const struct clock_sample *sample,
                                      const struct epoch *neighbour)
{
    struct corridor own = {0};
    add_bounds(clock, &own, sample);
    bool fits_neighbour = neighbour && corridor_margin(&own, neighbour->leader->line) >= -COARSE_CLOCK_NS;
    struct line line = fits_neighbour ? neighbour->leader->line : corridor_fit(&own, MAX_DRIFT);
    corridor_free(&own);
    note_error(clock, line);
    return line;
}

/* False if there is nothing to go by. */
static bool choose_line(struct device_clock *clock, const struct clock_sample *sample, bool is_usable,
                        struct line *line)
{
    const struct epoch *latest = clock->latest;
    const struct epoch *epoch = is_usable ? find_epoch(clock, epoch_key(clock, sample)) : clock->latest;
    if (epoch)
        *line = epoch->leader->line;
    else if (is_usable)
        *line = fit_stray(clock, sample, latest);
    return epoch || is_usable;
}

static double along(const struct device_clock *clock, struct line line, uint64_t device_ns)
{
    double x = device_span(clock->reference_device_ns, device_ns);
    return (double)clock->reference_ns + line.intercept + x + line.slope * x;
}

static bool is_submit_in_order(const uint64_t *times)
{
    return times[TIME_SUBMIT] && device_span(times[TIME_QUEUED], times[TIME_SUBMIT]) >= 0 &&
           device_span(times[TIME_SUBMIT], times[TIME_START]) >= 0;
}

struct command_times device_clock_convert(struct device_clock *clock, const struct clock_sample *sample)
{
    const uint64_t *times = sample->device_ns;
    struct command_times result = {{UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN}, true, has_duration(sample)};
    struct line line;
    if (!choose_line(clock, sample, result.has_duration, &line))
        return result;
    bool uses_queued = has_queued(sample);
    bool lacks_both = !times[TIME_QUEUED] && !times[TIME_SUBMIT]; /* some runtimes know only start and end */
    result.is_suspect = !result.has_duration || !(lacks_both || (uses_queued && is_submit_in_order(times)));

    /* What the fit's error would put outside its bounds is moved as a whole, so that its duration is kept. */
    double earliest = (double)sample->launch_ns;
    double latest = (double)sample->known_ns;
    double shift = 0;
    if (result.has_duration) {
        double end = along(clock, line, times[TIME_END]);
        shift = MAX(MIN(0, latest - end), earliest - along(clock, line, times[uses_queued ? TIME_QUEUED : TIME_START]));
        result.is_suspect |= fabs(shift) > SLACK_NS;
        latest = MAX(latest, end + shift);
    }
    for (int i = 0; i < TIME_COUNT; i++) {
        double ns = MIN(latest, along(clock, line, times[i]) + shift);
        result.ns[i] = times[i] ? clamp_time(MAX(earliest, ns)) : UNKNOWN;
    }
    if (result.ns[TIME_END] != UNKNOWN)
        result.ns[TIME_END] = MAX(result.ns[TIME_END], result.ns[TIME_START]);
    return result;
}

static void free_epoch(void *epoch)
{
    corridor_free(&((struct epoch *)epoch)->corridor);
    free(epoch);
}

void device_clock_free(struct device_clock *clock)
{
    map_free(&clock->epochs, free_epoch);
}
