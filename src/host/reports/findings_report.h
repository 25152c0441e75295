/* Findings for people, and for programs. */
#ifndef REPORTS_FINDINGS_REPORT_H
#define REPORTS_FINDINGS_REPORT_H

#include "findings/findings.h"
#include "support/json.h"

/* A line that says which part of the trace is meant, unless all is. */
void print_window(FILE *file, const char *label, const struct trace *trace);

void findings_text(FILE *file, const finding_list *findings);

/* A line for each of the first three, to end a summary with. */
void findings_brief(FILE *file, const finding_list *findings);

/* The array under the key "findings", in an object that is open. docs/findings.md lists its keys. */
void findings_json(struct json *json, const finding_list *findings);

#endif
