/* Memory for the structs behind public handles. It is never given back to the system, and a retired struct is reused
 * only after many others, so the use of a stale handle can be noticed and refused. */
#ifndef MEMORY_HANDLES_H
#define MEMORY_HANDLES_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/log.h"

/* The first member of the handle's struct. */
struct handle_header {
    struct handle_header *next_retired;
    const struct handles *owner; /* NULL once retired */
};

struct handles {
    size_t struct_size;
    pthread_mutex_t lock; /* a leaf */
    struct handle_header *oldest;
    struct handle_header *newest;
    size_t retired_count;
};

#define HANDLES_OF(type)                                               \
    {                                                                  \
        .struct_size = sizeof(type), .lock = PTHREAD_MUTEX_INITIALIZER \
    }

/* A zeroed struct, or NULL if there is no memory. */
void *handles_take(struct handles *handles);

/* Zeroes the struct and keeps it. */
void handles_retire(struct handles *handles, void *handle);

static inline bool handles_is_live(const struct handles *handles, const void *handle)
{
    return handle && ((const struct handle_header *)handle)->owner == handles;
}

/* The failure for a handle that is not live. */
static inline pitot_status handles_refuse(const void *handle, const char *noun, const char *function)
{
    return FAILURE(handle ? PITOT_ERROR_HANDLE : PITOT_ERROR_ARGUMENT, "%s: the %s is NULL or destroyed", function,
                   noun);
}

#endif
