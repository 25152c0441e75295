/* Allocations that are made and released round after round, in one process. */
#ifndef FINDINGS_CHURN_H
#define FINDINGS_CHURN_H

#include "findings/tallies.h"
#include "support/sorter.h"

struct churn {
    struct sorter events;
};

struct churn churn_begin(void);

/* The call allocates or releases and has returned, and the allocation was released. */
void churn_add_call(struct churn *churn, const struct batch *calls, size_t row);
void churn_add_allocation(struct churn *churn, const struct batch *allocations, size_t row);

/* Tallies each size, and all sizes together with the detail UNKNOWN. The base leaves out the last round. Leaves it
 * empty. */
void churn_finish(struct churn *churn, const struct process *process, struct tallies *tallies);

/* Of the settled tallies, leaves one for each runtime: that of all sizes, unless one size has nearly all its cases. */
void churn_choose(struct tallies *tallies);

#endif
