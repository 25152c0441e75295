/* What Pitot itself defines: the facts that every dispatch has, and the default metrics. */
#ifndef METRICS_STANDARD_H
#define METRICS_STANDARD_H

#include "metrics/scope.h"

enum dispatch_fact {
    FACT_DURATION_NS,
    FACT_WORK_ITEMS,
    FACT_WORK_GROUPS,
    FACT_COUNT
};

extern const struct metric_spec dispatch_facts[FACT_COUNT];

/* Sets the first inputs of a scope. */
void standard_inputs(struct input inputs[FACT_COUNT]);

/* A 0 in the grid or the group is unknown, as a duration of NaN is. What depends on it is NaN. */
void standard_values(double values[FACT_COUNT], double duration_ns, const uint64_t grid[3], const uint64_t group[3]);

bool catalog_add_defaults(struct catalog *catalog, struct problem *problem);

#endif
