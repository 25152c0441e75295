/* The bytes that a process has allocated, over time. */
#include "analysis/memory_curve.h"

#include "analysis/histogram.h"
#include "support/messages.h"

/* A run of an odd length, so that steady pairs of allocating and freeing do not cancel into a flat line. */
enum {
    STEPS_PER_JOIN = 7
};

static int compare_steps(const void *left_item, const void *right_item)
{
    const struct curve_step *left = left_item;
    const struct curve_step *right = right_item;
    return left->time_ns != right->time_ns ? COMPARE(left->time_ns, right->time_ns)
                                           : COMPARE(right->bytes, left->bytes);
}

static void join_steps(struct memory_curve *curve)
{
    array_sort(&curve->steps, compare_steps);
    struct curve_step *steps = curve->steps.items;
    for (size_t i = 0; i < curve->steps.count; i++) {
        struct curve_step *joined = &steps[i / STEPS_PER_JOIN];
        int64_t bytes = add_saturating(i % STEPS_PER_JOIN ? joined->bytes : 0, steps[i].bytes);
        *joined = (struct curve_step){steps[i].time_ns, bytes};
    }
    curve->steps.count = howmany(curve->steps.count, STEPS_PER_JOIN);
    curve->is_coarse = true;
}

void memory_curve_add(struct memory_curve *curve, const struct allocation *allocation)
{
    if (allocation->bytes == UNKNOWN)
        return;
    if (curve->steps.count + 2 > MAX_CURVE_STEPS)
        join_steps(curve);
    must(array_push(&curve->steps, (struct curve_step){allocation->start_ns, allocation->bytes}));
    if (allocation->end_ns != UNKNOWN)
        must(array_push(&curve->steps, (struct curve_step){allocation->end_ns, -allocation->bytes}));
}

int64_t memory_curve_finish(struct memory_curve *curve)
{
    array_sort(&curve->steps, compare_steps);
    int64_t level = 0;
    int64_t peak = 0;
    ARRAY_EACH (step, &curve->steps) {
        level = add_saturating(level, step->bytes);
        step->bytes = MAX(level, 0);
        peak = MAX(peak, level);
    }
    return peak;
}

void memory_curve_free(struct memory_curve *curve)
{
    array_free(&curve->steps);
    curve->is_coarse = false;
}
