/* Memory for the structs behind public handles. It is never given back to the system, and a retired struct is reused
 * only after many others, so the use of a stale handle can be noticed and refused. */
#ifndef BASE_SHELLS_H
#define BASE_SHELLS_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/log.h"

/* The first member of the handle's struct. */
struct shell {
    struct shell *next_retired;
    const struct shells *owner; /* NULL once retired */
};

struct shells {
    size_t shell_size;
    pthread_mutex_t lock; /* a leaf */
    struct shell *oldest;
    struct shell *newest;
    size_t retired_count;
};

#define SHELLS_OF(type)                                               \
    {                                                                 \
        .shell_size = sizeof(type), .lock = PTHREAD_MUTEX_INITIALIZER \
    }

/* A zeroed struct, or NULL if there is no memory. */
void *shells_take(struct shells *shells);

/* Zeroes the struct and keeps it. */
void shells_retire(struct shells *shells, void *handle);

static inline bool shells_is_live(const struct shells *shells, const void *handle)
{
    return handle && ((const struct shell *)handle)->owner == shells;
}

/* The failure for a handle that is not live. */
static inline pitot_status shells_refuse(const void *handle, const char *noun, const char *function)
{
    return FAILURE(handle ? PITOT_ERROR_HANDLE : PITOT_ERROR_ARGUMENT, "%s: the %s is NULL or destroyed", function,
                   noun);
}

#endif
