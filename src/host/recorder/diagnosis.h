/* What works on this machine, and so why a trace is empty. */
#ifndef RECORDER_DIAGNOSIS_H
#define RECORDER_DIAGNOSIS_H

#include <stdio.h>

#include "base/array.h"
#include "recorder/injection.h"

#define NO_ADAPTER(runtime, needs) "this build has no " runtime " adapter; install " needs " and build Pitot again"

struct opencl_findings {
    char *loader; /* NULL if there is none */
    bool layer_was_loaded;
    bool has_finished;
    size_t platform_count;
    ARRAY(char *) lines; /* the probe's own, about platforms and devices */
};

/* Reads what the OpenCL probe printed. */
void opencl_findings_read(struct opencl_findings *findings, FILE *file);
void opencl_findings_free(struct opencl_findings *findings);

/* Why OpenCL cannot be traced and how to mend that, for free(). NULL if nothing is wrong. */
char *opencl_obstacle(const struct opencl_findings *findings);

/* The path, for free(), of the OpenCL loader that a live process has mapped. NULL if there is none. */
char *find_mapped_loader(pid_t pid);

/* Why no process offered a segment, for free(). `loader` is the one seen in the program, or NULL. */
char *explain_empty_trace(char *const *arguments, const struct filters *filters, const char *loader);

#endif
