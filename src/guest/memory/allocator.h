/* A caller's allocator, with the C library's as the default. */
#ifndef MEMORY_ALLOCATOR_H
#define MEMORY_ALLOCATOR_H

#include <pitot/memory.h>

/* Checks the allocator, and fills in the default if it is zero. */
pitot_status allocator_prepare(pitot_allocator *allocator, const char *function);

/* Fails, with the cause set, if the allocator gives nothing or gives misaligned memory. */
pitot_status allocator_allocate(const pitot_allocator *allocator, size_t size, size_t alignment, void **memory);

#endif
