/* A trace's timeline in a bounded number of marks, however long it is. Short neighbours are joined. */
#ifndef REPORTS_OVERVIEW_H
#define REPORTS_OVERVIEW_H

#include "events/scan.h"
#include "support/json.h"
#include "support/labels.h"

struct overview;

struct consumer overview_begin(struct overview **overview, struct trace *trace);

/* The object under the key "overview", in an object that is open, after which it is freed. page/timeline.js reads it.
 */
void overview_json(struct json *json, struct overview *overview, const struct labels *labels);

#endif
