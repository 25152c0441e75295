/* The device time of the commands that were launched inside a range. It holds every command of one process, so it is
 * built only for a process that has ranges. */
#ifndef ANALYSIS_LAUNCH_INDEX_H
#define ANALYSIS_LAUNCH_INDEX_H

#include "analysis/scan.h"

struct launch_entry {
    int64_t tid;
    int64_t launch_ns;
    int64_t device_ns; /* its own, and once sorted the sum up to it */
};

struct launch_list {
    ARRAY(struct launch_entry) entries;
    bool is_sorted;
};

/* A zeroed one is empty. */
struct launch_index {
    struct launch_list by_thread;
    struct launch_list by_time; /* with no tids; made for the first cross-thread range */
};

/* The command has a duration. Add them all before asking. */
void launch_index_add(struct launch_index *index, const struct command *command);

/* What its own thread launched during a nested range, and any thread during a cross-thread one. */
int64_t launch_index_device_ns(struct launch_index *index, const struct range *range);

void launch_index_free(struct launch_index *index);

#endif
