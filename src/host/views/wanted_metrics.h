/* The metrics to compute for a trace, and their definitions. */
#ifndef VIEWS_WANTED_METRICS_H
#define VIEWS_WANTED_METRICS_H

#include "events/trace.h"
#include "metrics/catalog.h"

struct wanted_metric {
    const char *name;
    bool is_added;       /* by the user, after the run */
    ARRAY(int64_t) runs; /* those that were asked to count it */
    /* For the warning about one that is added and never computed. */
    bool was_computed;
    char *obstacle;
};

struct wanted_metrics {
    struct catalog catalog;
    ARRAY(struct wanted_metric) metrics;
};

void wanted_metrics_load(struct wanted_metrics *wanted, struct trace *trace);
bool wanted_metric_was_asked_in(const struct wanted_metric *metric, int64_t run);

/* Warns of the added ones that could never be computed, and frees all. */
void wanted_metrics_finish(struct wanted_metrics *wanted, struct trace *trace);

#endif
