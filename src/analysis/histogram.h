/* A distribution of durations in bounded memory. Count, total and extremes are exact, and quantiles are within 0.8%. */
#ifndef ANALYSIS_HISTOGRAM_H
#define ANALYSIS_HISTOGRAM_H

#include <stdint.h>

enum {
    HISTOGRAM_STEP_BITS = 6,
    HISTOGRAM_STEPS = 1 << HISTOGRAM_STEP_BITS,
    HISTOGRAM_OCTAVES = 64 - HISTOGRAM_STEP_BITS,
};

/* A zeroed one is empty. */
struct histogram {
    uint64_t count;
    int64_t total; /* stops at INT64_MAX */
    int64_t min;
    int64_t max;
    uint64_t *octaves[HISTOGRAM_OCTAVES]; /* each made when first needed */
};

/* The value is not negative. */
void histogram_add(struct histogram *histogram, int64_t value);

/* These need a value. The median of an even count is the mean of the middle two; a percentile is the nearest rank. */
int64_t histogram_median(const struct histogram *histogram);
int64_t histogram_percentile(const struct histogram *histogram, unsigned percent);

void histogram_free(struct histogram *histogram);

static inline int64_t add_saturating(int64_t left, int64_t right)
{
    int64_t sum;
    return __builtin_add_overflow(left, right, &sum) ? (right < 0 ? INT64_MIN + 1 : INT64_MAX) : sum;
}

#endif
