/* A trace is a directory of streams. */
#ifndef TRACEFILE_DIRECTORY_H
#define TRACEFILE_DIRECTORY_H

#include "base/array.h"

struct trace_listing {
    ARRAY(char *) stream_paths; /* in the order of their numbers */
    size_t other_entries;
};

/* False, with errno, if the directory cannot be read. */
bool trace_list(const char *directory, struct trace_listing *listing);
void trace_listing_free(struct trace_listing *listing);

#endif
