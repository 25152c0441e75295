/* A trace's tables as a folder of Parquet files. */
#ifndef FORMATS_PARQUET_H
#define FORMATS_PARQUET_H

#include "events/trace.h"

/* Says why if it fails. */
bool export_parquet(struct trace *trace, const char *path, bool may_replace);

#endif
