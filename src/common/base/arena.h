/* Memory for many small things that are all freed together. A zeroed one is empty. It takes no lock. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include <stddef.h>

struct arena {
    struct arena_chunk *latest;
    size_t used; /* these two of the latest chunk */
    size_t size;
};

/* Zeroed, and aligned for a pointer or a 64-bit number. NULL if there is no memory. */
void *arena_take(struct arena *arena, size_t bytes);

/* What was taken from `other` then lasts as long as this one, and `other` is empty. */
void arena_take_over(struct arena *arena, struct arena *other);

void arena_free(struct arena *arena);

#endif
