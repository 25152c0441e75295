/* Allocations, and the sizes and directions of transfers. Arguments may be invalid; a size that is unknown is 0. */
#ifndef ADAPTERS_OPENCL_MEMORY_H
#define ADAPTERS_OPENCL_MEMORY_H

#include "adapters/opencl/layer.h"

/* An allocation ends when the program has released it and every view of it. The runtime may free it later, on its own
 * thread, and waiting for that would show a leak whenever the program exits first. */
void memory_object_add(cl_mem handle);
void memory_object_retain(cl_mem handle);
void memory_object_release(cl_mem handle);
uint64_t memory_objects_bytes(cl_uint count, const cl_mem *handles);

/* Shared virtual memory and its relatives. */
void pointer_add(const void *pointer, size_t bytes, bool is_on_device);
void pointers_remove(cl_uint count, void *const *pointers);
uint64_t pointers_bytes(cl_uint count, const void *const *pointers, const size_t *sizes);
pitot_direction pointer_direction(const void *destination, const void *source);

/* An unmap does not say how much was mapped. It is taken to undo the latest map at its address. */
void mapping_add(const void *pointer, uint64_t bytes);
uint64_t mapping_bytes(const void *pointer);
void mapping_remove(const void *pointer);

uint64_t region_volume(const size_t *region);
uint64_t image_bytes(cl_mem image, const size_t *region);
pitot_direction migration_direction(cl_mem_migration_flags flags);

#endif
