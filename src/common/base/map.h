/* The hash map, from 64-bit keys to pointers that are not NULL. A zeroed one is empty. It takes no lock. */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct map_entry {
    uint64_t key;
    void *value; /* NULL in an empty slot */
};

struct map {
    struct map_entry *entries;
    size_t capacity; /* a power of two, at least twice the count */
    size_t count;
    unsigned shift;
};

#define GOLDEN_RATIO_64 UINT64_C(0x9E3779B97F4A7C15)

/* The map must not change during the loop. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `entry` is declared here */
#define MAP_EACH(entry, map) for (struct map_entry *entry = map_next(map, NULL); entry; entry = map_next(map, entry))
/* NOLINTEND(bugprone-macro-parentheses) */

static inline size_t map_home(const struct map *map, uint64_t key)
{
    return (size_t)((key * GOLDEN_RATIO_64) >> map->shift);
}

/* The slot that holds `key`, or the empty one where it belongs. The map must have a capacity. */
static inline struct map_entry *map_slot(const struct map *map, uint64_t key)
{
    size_t index = map_home(map, key);
    while (map->entries[index].value && map->entries[index].key != key)
        index = (index + 1) & (map->capacity - 1);
    return &map->entries[index];
}

static inline void *map_get(const struct map *map, uint64_t key)
{
    return map->count ? map_slot(map, key)->value : NULL;
}

/* Adds or replaces. False if there is no memory. */
bool map_put(struct map *map, uint64_t key, void *value);

/* Returns what the key held, or NULL. */
void *map_remove(struct map *map, uint64_t key);

struct map_entry *map_next(const struct map *map, struct map_entry *previous);

/* Empties the map, and passes each value to `release` unless that is NULL. */
void map_free(struct map *map, void (*release)(void *));

uint64_t hash_bytes(const void *bytes, size_t size);

#endif
