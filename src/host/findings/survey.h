/* One reading of a trace, which gathers the evidence for every rule. */
#ifndef FINDINGS_SURVEY_H
#define FINDINGS_SURVEY_H

#include "findings/tallies.h"

#define HANG_NS INT64_C(1000000000) /* what is pending for longer is taken to hang */

void survey_trace(struct trace *trace, struct tallies *tallies);

#endif
