/* A caller's allocator, with the C library's as the default. */
#include "memory/allocator.h"

#include <stdlib.h>

#include "base/log.h"

static void *allocate_from_libc(size_t size, size_t alignment, void *user)
{
    (void)user;
    void *memory;
    return posix_memalign(&memory, MAX(alignment, sizeof(void *)), size) == 0 ? memory : NULL;
}

static void release_to_libc(void *memory, size_t size, void *user)
{
    (void)size;
    (void)user;
    free(memory);
}

pitot_status allocator_prepare(pitot_allocator *allocator, const char *function)
{
    if (!allocator->allocate != !allocator->release)
        return FAILURE(PITOT_ERROR_ARGUMENT, "%s: an allocator needs both allocate and release", function);
    if (!allocator->allocate)
        *allocator = (pitot_allocator){allocate_from_libc, release_to_libc, NULL};
    return PITOT_OK;
}

pitot_status allocator_allocate(const pitot_allocator *allocator, size_t size, size_t alignment, void **memory)
{
    *memory = allocator->allocate(size, alignment, allocator->user);
    if (!*memory)
        return FAILURE(PITOT_ERROR_MEMORY, "the allocator could not supply %zu bytes", size);
    if ((uintptr_t)*memory % alignment) {
        allocator->release(*memory, size, allocator->user);
        *memory = NULL;
        return FAILURE(PITOT_ERROR_MEMORY, "the allocator ignored the alignment of %zu bytes", alignment);
    }
    return PITOT_OK;
}
