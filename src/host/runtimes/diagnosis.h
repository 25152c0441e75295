/* Why a trace is empty. */
#ifndef RUNTIMES_DIAGNOSIS_H
#define RUNTIMES_DIAGNOSIS_H

#include <sys/types.h>

#include "runtimes/runtime.h"

/* The path, for free(), of a runtime's loader that a live process has mapped. NULL if there is none. */
char *find_mapped_loader(pid_t pid);

/* Why no process offered a segment, for free(). */
char *explain_empty_trace(const struct empty_run *run);

#endif
