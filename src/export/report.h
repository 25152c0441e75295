/* A summary for people, and for programs. */
#ifndef EXPORT_REPORT_H
#define EXPORT_REPORT_H

#include <stdio.h>

#include "analysis/summary.h"

/* Unless `shows_all`, only as many rows as fit a screen. */
void report_text(FILE *file, const struct summary *summary, bool shows_all);

/* Only the unfinished work, as warnings on stderr. */
void report_unfinished(const struct summary *summary);

void report_json(FILE *file, const struct summary *summary);

#endif
