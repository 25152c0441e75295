/* Cases that are drawn by lot. A case that brings the total from A to B replaces an example with the chance 1 - A / B,
 * so one number, drawn when an example is taken, says how long it stays. */
#include "findings/examples.h"

#include <math.h>

void drawing_add(struct drawing *drawing, int64_t cost_ns, const struct example *example)
{
    drawing->total += (double)cost_ns;
    if (LIKELY(drawing->total < drawing->soonest))
        return;
    drawing->soonest = INFINITY;
    for (size_t i = 0; i < DRAWN_EXAMPLES; i++) {
        if (drawing->total >= drawing->lasts_until[i]) {
            drawing->examples[i] = *example;
            drawing->lasts_until[i] = drawing->total / (1 - erand48(drawing->seed));
        }
        drawing->soonest = fmin(drawing->soonest, drawing->lasts_until[i]);
    }
}

void drawing_merge(struct drawing *drawing, const struct drawing *other)
{
    drawing->total += other->total;
    for (size_t i = 0; i < DRAWN_EXAMPLES; i++) {
        if (erand48(drawing->seed) * drawing->total < other->total)
            drawing->examples[i] = other->examples[i];
    }
}
