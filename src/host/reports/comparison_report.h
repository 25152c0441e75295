/* A comparison for people, and for programs. */
#ifndef REPORTS_COMPARISON_REPORT_H
#define REPORTS_COMPARISON_REPORT_H

#include <stdio.h>

#include "views/comparison.h"

/* Unless `shows_all`, without what is too small to matter. */
void comparison_text(FILE *file, struct comparison *comparison, bool shows_all);

/* docs/diff.md lists the keys. */
void comparison_json(FILE *file, struct comparison *comparison);

#endif
