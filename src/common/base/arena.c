/* Memory for many small things, cut from chunks that double in size. */
#include "base/arena.h"

#include <stdint.h>
#include <stdlib.h>

#include "base/compiler.h"

enum {
    FIRST_CHUNK_BYTES = 1024,
    MAX_CHUNK_BYTES = 1 << 20,
};

struct arena_chunk {
    struct arena_chunk *earlier;
    uint64_t words[];
};

void *arena_take(struct arena *arena, size_t bytes)
{
    bytes = roundup(bytes, sizeof(uint64_t));
    if (!arena->latest || bytes > arena->size - arena->used) {
        size_t size = MAX(bytes, MIN(MAX(2 * arena->size, (size_t)FIRST_CHUNK_BYTES), (size_t)MAX_CHUNK_BYTES));
        struct arena_chunk *chunk = calloc(1, sizeof *chunk + size);
        if (!chunk)
            return NULL;
        chunk->earlier = arena->latest;
        *arena = (struct arena){chunk, 0, size};
    }
    arena->used += bytes;
    return (char *)arena->latest->words + arena->used - bytes;
}

void arena_take_over(struct arena *arena, struct arena *other)
{
    struct arena_chunk **end = &arena->latest;
    while (*end)
        end = &(*end)->earlier;
    *end = other->latest;
    *other = (struct arena){0};
}

void arena_free(struct arena *arena)
{
    for (struct arena_chunk *chunk = arena->latest, *earlier; chunk; chunk = earlier) {
        earlier = chunk->earlier;
        free(chunk);
    }
    *arena = (struct arena){0};
}
