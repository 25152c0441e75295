/* Where a command's result goes. A file appears whole or not at all, and replaces nothing unless it is told to. */
#ifndef SUPPORT_OUTPUT_H
#define SUPPORT_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

struct output {
    FILE *file;
    char *path;      /* NULL for stdout */
    char *temporary; /* NULL where the path is written directly, as a pipe or a device is */
};

/* A `path` of NULL or "-" means stdout. Says why if it fails. */
bool output_open(struct output *output, const char *path, bool may_replace);

/* Keeps the file if `is_complete` and all was written. Returns whether it did, and says why if a write failed. */
bool output_close(struct output *output, bool is_complete);

#endif
