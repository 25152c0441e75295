/* The directory that a recording goes into. */
#ifndef RECORDER_DESTINATION_H
#define RECORDER_DESTINATION_H

#include "tracefile/directory.h"

struct destination {
    char *path;
    int directory;
    bool was_created;
    struct trace_listing old; /* what --force will replace */
};

/* Makes sure of a place to write, and says why if there is none. With no `path` it picks a free name after `program`.
 * Nothing is removed yet. */
bool destination_prepare(struct destination *destination, const char *path, const char *program, bool may_replace);

/* Removes the old trace, once the program has started. */
void destination_clear(struct destination *destination);

/* Removes the directory too, if we made it and it is still empty. */
void destination_free(struct destination *destination);

#endif
