/* A trace as the CSV files of AMD's rocprofv3, for the scripts that read those. */
#ifndef FORMATS_ROCPROF_H
#define FORMATS_ROCPROF_H

#include "events/trace.h"

/* Says why if it fails. */
bool export_rocprof(struct trace *trace, const char *folder, bool may_replace);

#endif
