/* The agent's callbacks for commands, allocations, warnings and ranges. Their `user` is a struct span_settings. */
#ifndef AGENT_SPANS_H
#define AGENT_SPANS_H

#include <pitot/tool.h>

#include "agent/kernel_filter.h"

struct span_settings {
    bool records_calls;
    struct kernel_filter kernels;
};

bool record_span_begin(const pitot_record *record, void *user);
void record_span_end(const pitot_record *record, void *user);

/* These two need no `user`. */
bool record_range_begin(const pitot_record *range, void *user);
void record_range_end(const pitot_record *range, void *user);

#endif
