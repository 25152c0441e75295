/* The hash map: open addressing with linear probing. */
#include "base/map.h"

#include <stdlib.h>

enum {
    FIRST_CAPACITY = 16,
    SLOTS_PER_LEAP = 8,
};

static bool grow(struct map *map)
{
    struct map grown = {.capacity = map->capacity ? map->capacity * 2 : FIRST_CAPACITY, .count = map->count};
    grown.shift = (unsigned)__builtin_clzll(grown.capacity) + 1;
    grown.entries = calloc(grown.capacity, sizeof *grown.entries);
    if (!grown.entries)
        return false;
    for (size_t i = 0; i < map->capacity; i++) {
        if (map->entries[i].value)
            *map_slot(&grown, map->entries[i].key) = map->entries[i];
    }
    free(map->entries);
    *map = grown;
    return true;
}

bool map_put(struct map *map, uint64_t key, void *value)
{
    if (map->count * 2 >= map->capacity && !map_get(map, key) && !grow(map))
        return false;
    struct map_entry *slot = map_slot(map, key);
    map->count += !slot->value;
    *slot = (struct map_entry){key, value};
    return true;
}

void *map_remove(struct map *map, uint64_t key)
{
    if (!map->count)
        return NULL;
    struct map_entry *slot = map_slot(map, key);
    void *value = slot->value;
    if (!value)
        return NULL;

    /* Entries that probed past the hole move back into it, so there are no tombstones to pile up. */
    size_t mask = map->capacity - 1;
    size_t hole = (size_t)(slot - map->entries);
    for (size_t index = (hole + 1) & mask; map->entries[index].value; index = (index + 1) & mask) {
        size_t displacement = (index - map_home(map, map->entries[index].key)) & mask;
        if (displacement >= ((index - hole) & mask)) {
            map->entries[hole] = map->entries[index];
            hole = index;
        }
    }
    map->entries[hole].value = NULL;
    map->count--;
    return value;
}

/* In the order of their slots, the keys would all crowd into one end of a smaller map that they are copied to, and
 * the copy would take quadratic time. So after every few slots it leaps, by an odd number of such runs. */
static size_t slot_after(const struct map *map, size_t index)
{
    if (++index % SLOTS_PER_LEAP)
        return index;
    size_t runs = (size_t)(GOLDEN_RATIO_64 >> map->shift) / SLOTS_PER_LEAP | 1;
    return (index + (runs - 1) * SLOTS_PER_LEAP) & (map->capacity - 1);
}

struct map_entry *map_next(const struct map *map, struct map_entry *previous)
{
    size_t index = previous ? slot_after(map, (size_t)(previous - map->entries)) : 0;
    if (!map->capacity || (previous && !index))
        return NULL;
    do {
        if (map->entries[index].value)
            return &map->entries[index];
        index = slot_after(map, index);
    } while (index);
    return NULL;
}

void map_free(struct map *map, void (*release)(void *))
{
    if (release) {
        MAP_EACH (entry, map)
            release(entry->value);
    }
    free(map->entries);
    *map = (struct map){0};
}

/* FNV-1a. Stream files store this hash, so it cannot change. */
uint64_t hash_bytes(const void *bytes, size_t size)
{
    uint64_t hash = UINT64_C(0xCBF29CE484222325);
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001B3);
    return hash;
}
