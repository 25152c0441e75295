/* A profile, resolved for one device: the raw counters that it needs there, and its compiled formulas. */
#ifndef CORE_PLANS_H
#define CORE_PLANS_H

#include "core/profiles.h"
#include "core/sources.h"
#include "metrics/formula.h"

/* Fixed once it is listed. The values of a record are the raw counters, the properties, and then the metrics. */
struct plan {
    pitot_metric_description *descriptions; /* which the layout points into */
    struct plan *next;
    const pitot_device *device;
    const struct source *source;
    const pitot_profile *profile;
    bool counts; /* false if nothing is to be delivered for this device */
    pitot_counter_layout layout;
    request_list requests;
    struct formula *formulas; /* by metric; empty where the device cannot supply it */
    uint32_t workspace_size;
};

/* Resolves the profile on first use, and warns of what is left out. NULL if there is no memory. Call it outside a
 * section, with no lock. */
const struct plan *plan_for(pitot_profile *profile, const pitot_device *device);

/* `values` starts with the raw counters, and has room for the layout's values and then the workspace. */
void plan_evaluate(const struct plan *plan, const pitot_record *dispatch, double *values);

#endif
