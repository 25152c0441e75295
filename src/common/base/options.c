/* Structs that start with their size. */
#include "base/options.h"

#include <string.h>

#include "base/log.h"

enum {
    MAX_OPTIONS_BYTES = 4096
};

pitot_status options_copy(void *ours, size_t our_size, const void *theirs, const char *function)
{
    if (!theirs)
        return FAILURE(PITOT_ERROR_ARGUMENT, "%s: a required argument is NULL", function);
    size_t size = *(const size_t *)theirs;
    if (size < sizeof size || size > MAX_OPTIONS_BYTES)
        return FAILURE(PITOT_ERROR_SIZE, "%s: the size member is %zu; set it to the sizeof the struct", function, size);
    for (size_t i = our_size; i < size; i++) {
        if (((const char *)theirs)[i])
            return FAILURE(PITOT_ERROR_UNSUPPORTED, "%s: the option at byte %zu needs a newer libpitot", function, i);
    }
    memset(ours, 0, our_size);
    memcpy(ours, theirs, MIN(size, our_size));
    return PITOT_OK;
}
