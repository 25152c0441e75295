/* The bytes that a process has allocated, over time. Beyond MAX_CURVE_STEPS changes, neighbouring steps are joined. */
#ifndef ANALYSIS_MEMORY_CURVE_H
#define ANALYSIS_MEMORY_CURVE_H

#include "analysis/scan.h"

enum {
    MAX_CURVE_STEPS = 1 << 19
};

struct curve_step {
    int64_t time_ns;
    int64_t bytes; /* the change, and after memory_curve_finish() the level that it leads to */
};

/* A zeroed one is empty. */
struct memory_curve {
    ARRAY(struct curve_step) steps;
    bool is_coarse; /* steps were joined, so a short peak may be missing */
};

void memory_curve_add(struct memory_curve *curve, const struct allocation *allocation);

/* Puts the steps in order and turns them into levels. Returns the highest. */
int64_t memory_curve_finish(struct memory_curve *curve);
void memory_curve_free(struct memory_curve *curve);

#endif
