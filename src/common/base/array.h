/* The growable array. A zeroed one is empty. */
#ifndef BASE_ARRAY_H
#define BASE_ARRAY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#define ARRAY(type)      \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

#define ARRAY_ITEM_SIZE(array) sizeof(__typeof__(*(array)->items))

/* Makes room for `wanted` items in all. False if there is no memory, and then nothing has changed. */
#define array_reserve(array, wanted) \
    ((wanted) <= (array)->capacity || array_grow(&(array)->items, &(array)->capacity, wanted, ARRAY_ITEM_SIZE(array)))

/* Appends an item. False if there is no memory. */
#define array_push(array, ...) \
    (array_reserve(array, (array)->count + 1) && ((array)->items[(array)->count++] = (__VA_ARGS__), true))

#define array_sort(array, compare) array_sort_items((array)->items, (array)->count, ARRAY_ITEM_SIZE(array), compare)

#define array_free(array) (free((array)->items), (array)->items = NULL, (array)->count = (array)->capacity = 0)

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is declared here */
#define ARRAY_EACH(item, array) \
    for (__typeof__(*(array)->items) *item = (array)->items; item && item < (array)->items + (array)->count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

bool array_grow(void *items_address, size_t *capacity, size_t wanted, size_t item_size);
void array_sort_items(void *items, size_t count, size_t item_size, int (*compare)(const void *, const void *));

/* For comparison functions: -1, 0 or 1. */
#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

#endif
