/* The folder of a rocprof-csv export: its files, and the statistics that go with each of its traces. */
#ifndef FORMATS_ROCPROF_FILES_H
#define FORMATS_ROCPROF_FILES_H

#include "base/map.h"
#include "events/trace.h"
#include "formats/folder.h"
#include "support/csv.h"
#include "views/range_times.h"

struct rocprof_file {
    char *name; /* without ".csv" */
    struct csv csv;
    struct groups statistics; /* by name */
};

struct rocprof_folder {
    struct folder outputs;
    ARRAY(struct rocprof_file *) files;
};

/* Finds or opens "STEM+SUFFIX.csv". `columns` has commas between them. NULL once the folder has failed. */
struct rocprof_file *rocprof_open(struct rocprof_folder *folder, const char *stem, const char *suffix,
                                  const char *columns);

/* Adds rows to the file's statistics under a name from trace_intern(), and notes their sum in them. */
void rocprof_count(struct rocprof_file *file, const char *name, struct row_group *rows);

/* Takes time that was counted twice off a sum. */
void rocprof_discount(const struct range_time *time);

/* Writes "STEM_stats.csv" for each "STEM_trace.csv". If any file could not be written, it keeps none. */
bool rocprof_finish(struct rocprof_folder *folder);

#endif
