/* A distribution of durations. Octave 0 counts each value below 64; every later one is a power of two in 64 steps. */
#include "analysis/histogram.h"

#include "support/messages.h"

void histogram_add(struct histogram *histogram, int64_t value)
{
    unsigned octave = 0;
    uint64_t step = (uint64_t)value;
    if (value >= HISTOGRAM_STEPS) {
        octave = (unsigned)(64 - HISTOGRAM_STEP_BITS - __builtin_clzll(step));
        step = (step >> (octave - 1)) - HISTOGRAM_STEPS;
    }
    if (UNLIKELY(!histogram->octaves[octave]))
        histogram->octaves[octave] = must_have(calloc(HISTOGRAM_STEPS, sizeof(uint64_t)));
    histogram->octaves[octave][step]++;
    histogram->min = histogram->count ? MIN(histogram->min, value) : value;
    histogram->max = MAX(histogram->max, value);
    histogram->total = add_saturating(histogram->total, value);
    histogram->count++;
}

static int64_t middle_of_step(unsigned octave, uint64_t step)
{
    if (octave == 0)
        return (int64_t)step;
    uint64_t width = UINT64_C(1) << (octave - 1);
    return (int64_t)((HISTOGRAM_STEPS + step) * width + width / 2);
}

/* Ranks count from 1. */
static int64_t value_at_rank(const struct histogram *histogram, uint64_t rank)
{
    if (rank <= 1)
        return histogram->min;
    uint64_t seen = 0;
    for (unsigned octave = 0; octave < HISTOGRAM_OCTAVES && rank < histogram->count; octave++) {
        for (uint64_t step = 0; histogram->octaves[octave] && step < HISTOGRAM_STEPS; step++) {
            seen += histogram->octaves[octave][step];
            if (seen >= rank)
                return MAX(histogram->min, MIN(histogram->max, middle_of_step(octave, step)));
        }
    }
    return histogram->max;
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
    for (unsigned octave = 0; octave < HISTOGRAM_OCTAVES; octave++)
        free(histogram->octaves[octave]);
}
