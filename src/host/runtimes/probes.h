/* Runs a runtime's probe: a small program that tries the runtime, so that a broken driver cannot hurt the command. */
#ifndef RUNTIMES_PROBES_H
#define RUNTIMES_PROBES_H

#include "runtimes/runtime.h"

/* Runs it with the runtime's adapter, as capture_output() does. */
FILE *probe_run(const struct known_runtime *runtime, char *const *arguments);

/* The whole check of a runtime whose installed probe prints a verdict and a text on each line. */
void probe_check(const struct known_runtime *runtime, struct checkup *checkup, const char *probe,
                 const char *no_adapter);

#endif
