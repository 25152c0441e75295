/* The text input of rocprof and rocprofv3: lines of counters, and filters that hold for all of them. */
#ifndef INPUTS_JOB_LINES_H
#define INPUTS_JOB_LINES_H

#include "inputs/counter_jobs.h"

/* Adds to the list, and says why if it fails. It cuts up the text. */
bool job_lines_read(job_list *jobs, const char *path, char *text);

#endif
