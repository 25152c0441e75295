/* Where a command's result goes. A file appears whole or not at all, and replaces nothing unless it is told to.
 * Then it has the rights of the file that it replaces. */
#ifndef SUPPORT_OUTPUT_H
#define SUPPORT_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

/* It must not move while it is open. */
struct output {
    FILE *file;
    char *path;                   /* NULL for stdout */
    char *temporary;              /* NULL where the path is written directly, as a pipe or a device is */
    struct output *volatile next; /* among those that have a temporary */
};

/* A `path` of NULL or "-" means stdout. Says why if it fails. */
bool output_open(struct output *output, const char *path, bool may_replace);

/* Keeps the file if `is_complete` and all was written. Returns whether it did, and says why if a write failed. */
bool output_close(struct output *output, bool is_complete);

/* Closes an output whose failure needs no message, since another has had one. */
void output_discard(struct output *output);

/* The name that an open output has until it is closed, for a library that writes by name. NULL if it has none. */
const char *output_temporary_name(const FILE *file);

/* Makes a folder for outputs, or takes one that is empty, or with `may_replace` any. Says why if it fails. */
bool output_make_folder(const char *path, bool may_replace);

#endif
