/* Structs that start with their size. */
#ifndef BASE_OPTIONS_H
#define BASE_OPTIONS_H

#include <pitot/types.h>

/* Copies a caller's size-prefixed struct into ours, whichever of the two is the newer. */
pitot_status options_copy(void *ours, size_t our_size, const void *theirs, const char *function);

#endif
