/* The files of 'pitot record -i', in any of their forms. */
#ifndef INPUTS_JOB_FILES_H
#define INPUTS_JOB_FILES_H

#include "inputs/counter_jobs.h"

/* Each adds to the list, and says why if it fails. A file that asks only for tracing adds nothing. */
bool jobs_add_file(job_list *jobs, const char *path);
bool jobs_add_text(job_list *jobs, const char *path, char *text);

#endif
