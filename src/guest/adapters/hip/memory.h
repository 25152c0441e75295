/* Allocations of device memory. Safe from any thread. */
#ifndef ADAPTERS_HIP_MEMORY_H
#define ADAPTERS_HIP_MEMORY_H

#include "adapters/correlation/allocations.h"
#include "adapters/hip/api.h"

/* The captures that this thread has begun. In one, an allocation on a stream only makes a node of the graph. */
extern _Thread_local unsigned own_captures;

/* Both are about the calling thread's device. */
void memory_add(const void *address, uint64_t bytes);
void memory_reset(void);

/* Without padding. A height or depth of 0 is a dimension that the array lacks. */
uint64_t array_bytes(const hipChannelFormatDesc *format, size_t width, size_t height, size_t depth);

#endif
