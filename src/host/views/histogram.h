/* A distribution of durations in bounded memory. Count, total and extremes are exact, and quantiles are within 0.8%. */
#ifndef VIEWS_HISTOGRAM_H
#define VIEWS_HISTOGRAM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A zeroed one is empty. */
struct histogram {
    uint64_t count;
    int64_t total; /* stops at INT64_MAX */
    int64_t min;
    int64_t max;
    union {
        int64_t *values;    /* in order, while there are few */
        uint64_t **octaves; /* each made when first needed */
    };
};

/* The value is not negative. */
void histogram_add(struct histogram *histogram, int64_t value);
void histogram_add_all(struct histogram *histogram, const int64_t *values, size_t count);

/* These need a value. The median of an even count is the mean of the middle two; a percentile is the nearest rank. */
int64_t histogram_median(const struct histogram *histogram);
int64_t histogram_percentile(const struct histogram *histogram, unsigned percent);

/* Values that are alike. */
struct histogram_step {
    int64_t value;
    uint64_t count;
    unsigned position;
};

/* Moves a step on, from a zeroed one to ever greater values. False at the end. */
bool histogram_next(const struct histogram *histogram, struct histogram_step *step);

void histogram_free(struct histogram *histogram);

static inline int64_t add_saturating(int64_t left, int64_t right)
{
    int64_t sum;
    return __builtin_add_overflow(left, right, &sum) ? (right < 0 ? INT64_MIN + 1 : INT64_MAX) : sum;
}

#endif
