/* A trace's timeline in a bounded number of marks, however long it is. Short neighbours are joined. */
#ifndef REPORTS_OVERVIEW_H
#define REPORTS_OVERVIEW_H

#include "events/trace.h"
#include "support/json.h"
#include "support/labels.h"

/* The object under the key "overview", in an object that is open. page/timeline.js reads it. */
void overview_json(struct json *json, struct trace *trace, const struct labels *labels);

#endif
