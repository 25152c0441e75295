/* The hardware instances of a value, and how reduce and select regroup them. */
#ifndef METRICS_SHAPE_H
#define METRICS_SHAPE_H

#include "metrics/expression.h"

/* Of a single value that stands for instances which are not known. */
enum hidden_instances {
    HIDDEN_NONE,
    HIDDEN_IN_SUM,     /* it is their sum */
    HIDDEN_IN_FORMULA, /* it is computed from such sums, and is none itself */
};

/* Instances are in the order of their coordinates, and need not fill a grid. With no dimensions there may still be
 * several. The names are borrowed. */
struct shape {
    uint32_t count;
    uint32_t dimension_count;
    const char *dimensions[PITOT_MAX_DIMENSIONS];
    uint32_t *coordinates; /* dimension_count for each instance; for free() */
    enum hidden_instances hidden;
};

#define SINGLE_VALUE ((struct shape){.count = 1})

/* Instance i of the result comes from the `sources` before ends[i] that no earlier one took. */
struct regrouping {
    struct shape shape;
    uint32_t *sources;
    uint32_t *ends;
};

/* False if there are too many dimensions or instances, none of the latter, or no memory. */
bool shape_make_grid(struct shape *shape, const pitot_dimension *dimensions, size_t dimension_count);

/* Compares the coordinates of two instances of `shape`, given by their indices, as qsort_r() wants. */
int shape_compare_instances(const void *left, const void *right, void *shape);

/* Whether two values of several instances can be combined position by position. */
bool shapes_match(const struct shape *left, const struct shape *right);

/* Such as "8 instances over DIMENSION_A, DIMENSION_B". */
struct shape_text {
    char text[PROBLEM_BYTES / 4];
};
struct shape_text shape_describe(const struct shape *shape);

/* Plans a reduce or a select. Needs regrouping_free() whatever it returns. */
bool shape_regroup(const struct shape *from, const struct term *term, const struct selector *selectors,
                   struct regrouping *result, struct problem *problem);
void regrouping_free(struct regrouping *regrouping);

#endif
