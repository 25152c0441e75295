/* The folder of a rocprof-csv export: its files, and the statistics that go with each of its traces. */
#ifndef FORMATS_ROCPROF_FILES_H
#define FORMATS_ROCPROF_FILES_H

#include "base/map.h"
#include "events/trace.h"
#include "support/csv.h"
#include "support/output.h"
#include "views/groups.h"

struct rocprof_file {
    char *name; /* without ".csv" */
    struct output output;
    struct csv csv;
    struct groups statistics; /* by name */
};

struct rocprof_folder {
    const char *path;
    bool has_failed; /* and has said why */
    ARRAY(struct rocprof_file *) files;
};

/* Finds or opens "STEM+SUFFIX.csv". `columns` has commas between them. NULL once the folder has failed. */
struct rocprof_file *rocprof_open(struct rocprof_folder *folder, const char *stem, const char *suffix,
                                  const char *columns);

/* For the file's statistics. The name is from trace_intern(). */
void rocprof_count(struct rocprof_file *file, const char *name, int64_t duration_ns);

/* Takes time that was counted twice off the total of a name. */
void rocprof_discount(struct rocprof_file *file, const char *name, int64_t repeated_ns);

/* Writes "STEM_stats.csv" for each "STEM_trace.csv". If any file could not be written, it keeps none. */
bool rocprof_finish(struct rocprof_folder *folder);

#endif
