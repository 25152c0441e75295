/* Allocators for tools and runtimes. */
#ifndef PITOT_MEMORY_H
#define PITOT_MEMORY_H

#include <pitot/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A source of memory. Both functions or neither: a zeroed allocator means the C library's. `allocate` returns NULL
 * when it fails. Whatever it gave goes back to `release`, with the size that was asked for. */
typedef struct pitot_allocator {
    void *(*allocate)(size_t size, size_t alignment, void *user);
    void (*release)(void *memory, size_t size, void *user);
    void *user;
} pitot_allocator;

/* A block pool: objects of one size, carved from larger blocks that it keeps until it is destroyed. */
typedef struct pitot_pool pitot_pool;

typedef struct pitot_pool_options {
    size_t size;
    size_t object_size;        /* from 1 to block_size */
    size_t alignment;          /* a power of two; 16 by default */
    size_t block_size;         /* 64 KiB by default */
    size_t reserved_blocks;    /* allocated at once */
    size_t max_blocks;         /* 0 for no cap. A capped pool is exact, and takes a lock for each call */
    pitot_allocator allocator; /* where blocks come from */
} pitot_pool_options;

PITOT_API pitot_status pitot_pool_create(const pitot_pool_options *options, pitot_pool **pool);

/* Changes the object size. Fails with PITOT_ERROR_STATE after the first allocation. Safe from any thread. */
PITOT_API pitot_status pitot_pool_set_object_size(pitot_pool *pool, size_t object_size);

/* Hands out an object with undefined contents. Fails with PITOT_ERROR_LIMIT at the cap. Safe from any thread, but
 * not from a signal handler. */
PITOT_API pitot_status pitot_pool_allocate(pitot_pool *pool, void **object);

/* Takes back an object of this pool, from any thread. As with free(), it must be live: that is not checked. */
PITOT_API pitot_status pitot_pool_free(pitot_pool *pool, void *object);

/* Frees every block, also with objects live. No other thread may be using the pool. */
PITOT_API pitot_status pitot_pool_destroy(pitot_pool *pool);

/* A keyed store: blocks of device memory, shared by key and counted by reference. It never touches their contents. */
typedef struct pitot_store pitot_store;

/* The backend is never called with a lock held, so it may be slow, use the store, and run on several threads at once.
 * Two threads that acquire a new key together may both allocate; one block is then released at once. */
typedef struct pitot_store_options {
    size_t size;
    void *(*allocate)(size_t size, void *user);            /* NULL if it fails. Sizes are multiples of 64 */
    bool (*release)(void *block, size_t size, void *user); /* false if it fails */
    void *user;
    size_t contiguous_limit; /* a larger block is still allocated, with a warning; 2 MiB by default */
} pitot_store_options;

PITOT_API pitot_status pitot_store_create(const pitot_store_options *options, pitot_store **store);

/* Hands out the block for `key`, allocating it on first use with `size` rounded up to 64 bytes. Each acquire needs one
 * pitot_store_release(). Fails with PITOT_ERROR_SIZE if the key is live with a smaller block. Safe from any thread. */
PITOT_API pitot_status pitot_store_acquire(pitot_store *store, int64_t key, size_t size, void **block);

/* The last release gives the block back. Fails with PITOT_ERROR_HANDLE for an address that is no live block, and with
 * PITOT_ERROR_EXTERNAL if the backend fails; the store forgets the block all the same. Safe from any thread. */
PITOT_API pitot_status pitot_store_release(pitot_store *store, void *block);

/* Gives back every block that is left, and ends the store even if the backend fails for some. No other thread may be
 * using it. */
PITOT_API pitot_status pitot_store_destroy(pitot_store *store);

#ifdef __cplusplus
}
#endif

#endif
