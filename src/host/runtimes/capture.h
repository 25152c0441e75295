/* Runs a small program for what it prints. */
#ifndef RUNTIMES_CAPTURE_H
#define RUNTIMES_CAPTURE_H

#include <stdio.h>

/* Waits for its end, and returns a file with its stdout, for fclose(). NULL if that failed. The first argument is a
 * path. */
FILE *capture_output(char *const *arguments, char *const *environment);

#endif
