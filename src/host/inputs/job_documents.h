/* The YAML and JSON input of rocprofv3: a list of jobs, each with its counters and filters. */
#ifndef INPUTS_JOB_DOCUMENTS_H
#define INPUTS_JOB_DOCUMENTS_H

#include "inputs/counter_jobs.h"

/* Adds to the list, and says why if it fails. */
bool job_document_read(job_list *jobs, const char *path, const char *text);

#endif
