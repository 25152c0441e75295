/* A trace as the CSV files of AMD's rocprofv3, for the scripts that read those. */
#ifndef FORMATS_ROCPROF_H
#define FORMATS_ROCPROF_H

#include "views/timeline.h"

/* Says why if it fails. */
bool export_rocprof(struct trace *trace, struct time_window window, const char *folder, bool may_replace);

#endif
