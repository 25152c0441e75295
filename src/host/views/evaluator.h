/* Computes the wanted metrics of a launch from its counts. */
#ifndef VIEWS_EVALUATOR_H
#define VIEWS_EVALUATOR_H

#include "views/counter_sets.h"
#include "views/counters.h"

/* The values of one launch in one pass. */
struct pass_counts {
    const struct counter_set *set;
    double *values;
};

struct evaluator;

struct evaluator *evaluator_create(struct trace *trace, measurement_sink sink, void *user);

/* Gives each metric once: from the first pass that has all its counters, else from the passes together. */
void evaluator_run(struct evaluator *evaluator, const struct counted_launch *launch, const struct pass_counts *counts,
                   size_t count);

/* For every launch, counted or not: gives the added metrics that need no counter, which the other leaves out. */
void evaluator_run_on_facts(struct evaluator *evaluator, const struct counted_launch *launch,
                            const struct pass_counts *facts);

/* Adds the warnings, and frees it. */
void evaluator_finish(struct evaluator *evaluator);

#endif
