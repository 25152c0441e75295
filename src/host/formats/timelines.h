/* The formats of timelines. */
#ifndef FORMATS_TIMELINES_H
#define FORMATS_TIMELINES_H

#include <stdio.h>

#include "views/timeline.h"

void export_perfetto(struct trace *trace, FILE *file);
void export_chrome(struct trace *trace, FILE *file);

#endif
