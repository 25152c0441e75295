/* A distribution of durations. The first values are kept as they are, since most names occur only a few times. Beyond
 * them, octave 0 counts each value below 64, and every later one is a power of two in 64 steps. */
#include "views/histogram.h"

#include <string.h>

#include "base/array.h"
#include "support/messages.h"

enum {
    STEP_BITS = 6,
    STEPS = 1 << STEP_BITS,
    OCTAVES = 64 - STEP_BITS,
    EXTREMES = 2, /* so many need no list */
    MAX_LISTED = 64,
};

static void count_value(uint64_t **octaves, int64_t value)
{
    unsigned octave = 0;
    uint64_t step = (uint64_t)value;
    if (value >= STEPS) {
        octave = (unsigned)(64 - STEP_BITS - __builtin_clzll(step));
        step = (step >> (octave - 1)) - STEPS;
    }
    if (UNLIKELY(!octaves[octave]))
        octaves[octave] = must_have(calloc(STEPS, sizeof(uint64_t)));
    octaves[octave][step]++;
}

static NOINLINE void list_value(struct histogram *histogram, int64_t value)
{
    size_t count = histogram->count;
    int64_t *values = histogram->values;
    if (count == MAX_LISTED) {
        histogram->octaves = must_have(calloc(OCTAVES, sizeof *histogram->octaves));
        for (size_t i = 0; i <= count; i++)
            count_value(histogram->octaves, i < count ? values[i] : value);
        free(values);
        return;
    }
    if (powerof2(count))
        histogram->values = values = must_have(reallocarray(values, 2 * count, sizeof *values));
    if (count == EXTREMES) {
        values[0] = histogram->min;
        values[1] = histogram->max;
    }
    for (; count > 0 && values[count - 1] > value; count--)
        values[count] = values[count - 1];
    values[count] = value;
}

void histogram_add(struct histogram *histogram, int64_t value)
{
    if (LIKELY(histogram->count > MAX_LISTED))
        count_value(histogram->octaves, value);
    else if (histogram->count >= EXTREMES)
        list_value(histogram, value);
    histogram->min = histogram->count ? MIN(histogram->min, value) : value;
    histogram->max = MAX(histogram->max, value);
    histogram->total = add_saturating(histogram->total, value);
    histogram->count++;
}

__attribute__((flatten)) void histogram_add_all(struct histogram *histogram, const int64_t *values, size_t count)
{
    for (; count && histogram->count <= MAX_LISTED; count--)
        histogram_add(histogram, *values++);
    struct histogram sums = *histogram; /* which can stay in registers */
    for (size_t i = 0; i < count; i++) {
        count_value(sums.octaves, values[i]);
        sums.min = MIN(sums.min, values[i]);
        sums.max = MAX(sums.max, values[i]);
        sums.total = add_saturating(sums.total, values[i]);
    }
    sums.count += count;
    *histogram = sums;
}

static int64_t middle_of_step(unsigned octave, uint64_t step)
{
    if (octave == 0)
        return (int64_t)step;
    uint64_t width = UINT64_C(1) << (octave - 1);
    return (int64_t)((STEPS + step) * width + width / 2);
}

bool histogram_next(const struct histogram *histogram, struct histogram_step *step)
{
    if (histogram->count <= MAX_LISTED) {
        if (step->position == histogram->count)
            return false;
        int64_t extremes[] = {histogram->min, histogram->max};
        step->value = (histogram->count <= EXTREMES ? extremes : histogram->values)[step->position++];
        step->count = 1;
        return true;
    }
    for (; step->position < OCTAVES * STEPS; step->position++) {
        const uint64_t *counts = histogram->octaves[step->position / STEPS];
        if (!counts)
            step->position += STEPS - 1;
        if (!counts || !counts[step->position % STEPS])
            continue;
        int64_t middle = middle_of_step(step->position / STEPS, step->position % STEPS);
        step->value = MAX(histogram->min, MIN(histogram->max, middle));
        step->count = counts[step->position++ % STEPS];
        return true;
    }
    return false;
}

/* Ranks count from 1. */
static int64_t value_at_rank(const struct histogram *histogram, uint64_t rank)
{
    if (rank <= 1 || rank >= histogram->count)
        return rank <= 1 ? histogram->min : histogram->max;
    struct histogram_step step = {0};
    for (uint64_t seen = 0; seen < rank && histogram_next(histogram, &step);)
        seen += step.count;
    return step.value;
}

int64_t histogram_median(const struct histogram *histogram)
{
    int64_t lower = value_at_rank(histogram, (histogram->count + 1) / 2);
    return lower + (value_at_rank(histogram, histogram->count / 2 + 1) - lower) / 2;
}

int64_t histogram_percentile(const struct histogram *histogram, unsigned percent)
{
    return value_at_rank(histogram, (histogram->count * percent + 99) / 100);
}

void histogram_free(struct histogram *histogram)
{
    for (unsigned octave = 0; histogram->count > MAX_LISTED && octave < OCTAVES; octave++)
        free(histogram->octaves[octave]);
    free(histogram->values);
}
