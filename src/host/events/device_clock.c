/* Fits a device's clock to the timeline. A point's x is device time and its y the offset between the clocks, both
 * counted from the first command. */
#include "events/device_clock.h"

#include <math.h>
#include <stdatomic.h>

#include "support/messages.h"

#define MAX_DRIFT 1e-3
#define RESOLUTION_NS 250e3 /* at 100 ppm, the bounds that this passes over are tighter by 25 ns at most */
#define COARSE_CLOCK_NS 2e3 /* a device's stamps may be rounded by this much */
#define SLACK_NS 100e3      /* a command that overruns its bounds by more is impossible */

enum {
    /* Commands are sorted into epochs by host time (4 s) and by offset (1 ms), so a jump or a stray never shares one
     * with good ones. Epochs that one line fits are then joined. */
    PERIOD_SHIFT = 32,
    OFFSET_SHIFT = 20,
    MAX_EPOCHS = 1 << 16, /* beyond these, a command is fitted by its own bounds alone */
    OPEN_GROUPS = 4,
};

struct epoch {
    uint64_t key;
    uint64_t command_count;
    struct line_bounds bounds;
    struct epoch *leader; /* of the group that it joined, or itself */
    struct line line;
};

/* The time from one device stamp to another, across a wrap of 64 bits. */
static double device_span(uint64_t from, uint64_t to)
{
    return (double)(int64_t)(to - from);
}

static bool fits_window(const struct command_stamps *stamps, uint64_t from, uint64_t to)
{
    double window = (double)(stamps->known_ns - stamps->launch_ns);
    double span = device_span(from, to);
    return from && to && span >= 0 && span <= window * (1 + MAX_DRIFT) + SLACK_NS;
}

static bool has_duration(const struct command_stamps *stamps)
{
    return fits_window(stamps, stamps->device_ns[TIME_START], stamps->device_ns[TIME_END]);
}

static bool has_queued(const struct command_stamps *stamps)
{
    const uint64_t *times = stamps->device_ns;
    return fits_window(stamps, times[TIME_QUEUED], times[TIME_END]) &&
           device_span(times[TIME_QUEUED], times[TIME_START]) >= 0;
}

static struct point point_at(const struct device_clock *clock, uint64_t device_ns, int64_t host_ns)
{
    double x = device_span(clock->reference_device_ns, device_ns);
    return (struct point){x, (double)(host_ns - clock->reference_ns) - x};
}

static void add_bounds(const struct device_clock *clock, struct line_bounds *bounds,
                       const struct command_stamps *stamps)
{
    const uint64_t *times = stamps->device_ns;
    bool uses_queued = has_queued(stamps);
    line_bounds_add_floor(bounds, point_at(clock, times[uses_queued ? TIME_QUEUED : TIME_START], stamps->launch_ns),
                          RESOLUTION_NS);
    if (uses_queued && stamps->queued_by_ns != UNKNOWN)
        line_bounds_add_ceiling(bounds, point_at(clock, times[TIME_QUEUED], stamps->queued_by_ns), RESOLUTION_NS);
    line_bounds_add_ceiling(bounds, point_at(clock, times[TIME_END], stamps->known_ns), RESOLUTION_NS);
}

static uint64_t epoch_key(const struct device_clock *clock, const struct command_stamps *stamps, bool uses_queued)
{
    uint64_t offset = uses_queued ? (uint64_t)stamps->launch_ns - stamps->device_ns[TIME_QUEUED]
                                  : (uint64_t)stamps->known_ns - stamps->device_ns[TIME_END];
    offset -= (uint64_t)clock->reference_ns - clock->reference_device_ns;
    uint32_t offset_class = (uint32_t)((offset + (1U << (OFFSET_SHIFT - 1))) >> OFFSET_SHIFT);
    return (uint64_t)stamps->launch_ns >> PERIOD_SHIFT << 32 | offset_class;
}

static struct epoch *find_epoch(struct device_clock *clock, uint64_t key)
{
    struct epoch *epoch = clock->latest && clock->latest->key == key ? clock->latest : map_get(&clock->epochs, key);
    if (epoch)
        clock->latest = epoch;
    return epoch;
}

void device_clock_add(struct device_clock *clock, const struct command_stamps *stamps)
{
    if (!has_duration(stamps))
        return;
    if (!clock->has_reference) {
        clock->has_reference = true;
        clock->reference_device_ns = stamps->device_ns[has_queued(stamps) ? TIME_QUEUED : TIME_END];
        clock->reference_ns = has_queued(stamps) ? stamps->launch_ns : stamps->known_ns;
    }
    uint64_t key = epoch_key(clock, stamps, has_queued(stamps));
    struct epoch *epoch = find_epoch(clock, key);
    if (!epoch && clock->epochs.count < MAX_EPOCHS) {
        epoch = NEW(struct epoch);
        epoch->key = key;
        must(map_put(&clock->epochs, key, epoch));
    }
    if (epoch) {
        epoch->command_count++;
        add_bounds(clock, &epoch->bounds, stamps);
    }
}

/* By period, and within one the most populous first, so that it is the one to carry a line on. */
static int compare_epochs(const void *left_item, const void *right_item)
{
    const struct epoch *left = *(struct epoch *const *)left_item;
    const struct epoch *right = *(struct epoch *const *)right_item;
    if (left->key >> 32 != right->key >> 32 || left->command_count == right->command_count)
        return COMPARE(left->key, right->key);
    return COMPARE(right->command_count, left->command_count);
}

static bool try_to_join(struct epoch *leader, struct epoch *epoch)
{
    struct line_bounds joined = {0};
    line_bounds_merge(&joined, &leader->bounds);
    line_bounds_merge(&joined, &epoch->bounds);
    struct line line = line_bounds_fit(&joined, MAX_DRIFT);
    if (line.margin < -COARSE_CLOCK_NS) {
        line_bounds_free(&joined);
        return false;
    }
    line_bounds_free(&leader->bounds);
    leader->bounds = joined;
    leader->line = line;
    epoch->leader = leader;
    return true;
}

/* `groups` holds the leaders that were joined most recently, latest first. */
static void place_epoch(struct epoch *epoch, struct epoch *groups[OPEN_GROUPS])
{
    epoch->leader = epoch;
    epoch->line = line_bounds_fit(&epoch->bounds, MAX_DRIFT);
    size_t place = 0;
    while (place < OPEN_GROUPS && groups[place] && !try_to_join(groups[place], epoch))
        place++;
    for (place = MIN(place, (size_t)OPEN_GROUPS - 1); place > 0; place--)
        groups[place] = groups[place - 1];
    groups[0] = epoch->leader;
}

static int64_t error_of(struct line line)
{
    return clamp_time(ceil(fabs(line.margin)));
}

void device_clock_note_error(struct device_clock *clock, int64_t error_ns)
{
    for (int64_t known_ns = clock->error_ns; known_ns < error_ns;) {
        if (atomic_compare_exchange_weak(&clock->error_ns, &known_ns, error_ns))
            return;
    }
}

static void free_epoch(void *epoch)
{
    line_bounds_free(&((struct epoch *)epoch)->bounds);
    free(epoch);
}

static int compare_keys(const void *left, const void *right)
{
    return COMPARE(((const struct fitted_epoch *)left)->key, ((const struct fitted_epoch *)right)->key);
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
    const struct epoch *usual = NULL;
    ARRAY_EACH (epoch, &epochs) {
        struct line *line = &(*epoch)->leader->line;
        line->intercept = round(line->intercept); /* so that a level line keeps every duration exactly */
        device_clock_note_error(clock, error_of(*line));
        usual = usual && usual->key >> 32 == (*epoch)->key >> 32 ? usual : *epoch;
        bool is_level = line->slope == 0 && fabs(line->intercept) < (double)MAX_TIME_NS;
        uint64_t offset_ns = (uint64_t)clock->reference_ns - clock->reference_device_ns +
                             (is_level ? (uint64_t)(int64_t)line->intercept : 0);
        must(array_push(&clock->fitted,
                        (struct fitted_epoch){(*epoch)->key, *line, usual->leader->line, is_level, offset_ns}));
    }
    array_sort(&clock->fitted, compare_keys);
    array_free(&epochs);
    map_free(&clock->epochs, free_epoch);
    clock->latest = NULL;
}

/* The last with no greater key, or else the first. NULL if there are none. */
static const struct fitted_epoch *find_fitted(const struct device_clock *clock, uint64_t key, size_t *hint)
{
    const struct fitted_epoch *fitted = clock->fitted.items;
    if (LIKELY(*hint < clock->fitted.count && fitted[*hint].key == key))
        return &fitted[*hint];
    *hint = 0;
    for (size_t count = clock->fitted.count; count > 1; count -= count / 2)
        *hint += fitted[*hint + count / 2].key <= key ? count / 2 : 0;
    return clock->fitted.count ? &fitted[*hint] : NULL;
}

/* For stamps that the fit did not see: their neighbours' line if that meets their bounds, and else one of their own. */
static struct line fit_stray(const struct device_clock *clock, const struct command_stamps *stamps,
                             const struct fitted_epoch *neighbour)
{
    struct line_bounds own = {0};
    add_bounds(clock, &own, stamps);
    bool fits_neighbour = neighbour && line_bounds_margin(&own, neighbour->usual_line) >= -COARSE_CLOCK_NS;
    struct line line = fits_neighbour ? neighbour->usual_line : line_bounds_fit(&own, MAX_DRIFT);
    line_bounds_free(&own);
    return line;
}

/* False if there is nothing to go by. */
static bool choose_line(const struct device_clock *clock, const struct command_stamps *stamps,
                        struct command_times *result, struct line *line)
{
    bool is_usable = result->has_duration;
    uint64_t key = epoch_key(clock, stamps, has_queued(stamps));
    const struct fitted_epoch *own = is_usable ? find_fitted(clock, key, &(size_t){0}) : NULL;
    const struct fitted_epoch *neighbour = find_fitted(clock, key | UINT32_MAX, &(size_t){0});
    if (own && own->key == key)
        *line = own->line;
    else if (is_usable)
        result->error_ns = error_of(*line = fit_stray(clock, stamps, neighbour));
    else if (neighbour)
        *line = neighbour->usual_line;
    return neighbour || is_usable;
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

NOINLINE struct command_times device_clock_convert(const struct device_clock *clock,
                                                   const struct command_stamps *stamps)
{
    const uint64_t *times = stamps->device_ns;
    struct command_times result = {{UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN}, true, has_duration(stamps), 0};
    struct line line;
    if (!choose_line(clock, stamps, &result, &line))
        return result;
    bool uses_queued = has_queued(stamps);
    bool lacks_both = !times[TIME_QUEUED] && !times[TIME_SUBMIT]; /* some runtimes know only start and end */
    result.is_suspect = !result.has_duration || !(lacks_both || (uses_queued && is_submit_in_order(times)));

    /* What the fit's error would put outside its bounds is moved as a whole, so that its duration is kept. */
    double earliest = (double)stamps->launch_ns;
    double latest = (double)stamps->known_ns;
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

bool device_clock_convert_plain(const struct device_clock *clock, const struct command_stamps *stamps, size_t *hint,
                                struct command_times *times)
{
    const uint64_t *own = stamps->device_ns;
    bool has_all = own[TIME_QUEUED] || own[TIME_SUBMIT];
    uint64_t first = has_all ? own[TIME_QUEUED] : own[TIME_START];
    uint64_t submit = has_all ? own[TIME_SUBMIT] : first;
    bool is_in_order = first && first <= submit && submit <= own[TIME_START] && own[TIME_START] <= own[TIME_END] &&
                       own[TIME_END] - first <= (uint64_t)(stamps->known_ns - stamps->launch_ns);
    uint64_t key = epoch_key(clock, stamps, has_all);
    const struct fitted_epoch *epoch = find_fitted(clock, key, hint);
    if (UNLIKELY(!is_in_order || !epoch || epoch->key != key))
        return false;
    const uint64_t device_ns[TIME_COUNT] = {first, submit, own[TIME_START], own[TIME_END]};
    *times = (struct command_times){.has_duration = true};
#pragma GCC unroll 4
    for (size_t i = 0; i < TIME_COUNT; i++)
        times->ns[i] = epoch->is_level ? (int64_t)(device_ns[i] + epoch->offset_ns)
                                       : clamp_time(along(clock, epoch->line, device_ns[i]));
    /* At a bound, rounding might hide that it is crossed. */
    bool is_within = times->ns[TIME_QUEUED] > stamps->launch_ns && times->ns[TIME_END] < stamps->known_ns &&
                     times->ns[TIME_QUEUED] <= times->ns[TIME_START] && times->ns[TIME_START] <= times->ns[TIME_END];
    if (!has_all)
        times->ns[TIME_QUEUED] = times->ns[TIME_SUBMIT] = UNKNOWN;
    return is_within;
}

int64_t device_clock_overrun_ns(int64_t length_ns)
{
    return clamp_time(3 * MAX_DRIFT * (double)length_ns + 2 * SLACK_NS);
}

void device_clock_free(struct device_clock *clock)
{
    map_free(&clock->epochs, free_epoch);
    array_free(&clock->fitted);
}
