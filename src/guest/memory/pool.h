/* What libpitot itself needs of the block pool, beyond <pitot/memory.h>. */
#ifndef MEMORY_POOL_H
#define MEMORY_POOL_H

#include <pitot/memory.h>

/* Held across a fork, so that the child finds the pool whole. */
void pool_lock(pitot_pool *pool);
void pool_unlock(pitot_pool *pool);

#endif
