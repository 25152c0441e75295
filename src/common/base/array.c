/* The growable array. */
#include "base/array.h"

#include <string.h>

#include "base/compiler.h"

enum {
    FIRST_CAPACITY = 8
};

bool array_grow(void *items_address, size_t *capacity, size_t wanted, size_t item_size)
{
    size_t grown = MAX(wanted, MAX(*capacity * 2, (size_t)FIRST_CAPACITY));
    void *items;
    memcpy(&items, items_address, sizeof items);
    items = reallocarray(items, grown, item_size);
    if (!items)
        return false;
    memcpy(items_address, &items, sizeof items);
    *capacity = grown;
    return true;
}

void array_sort_items(void *items, size_t count, size_t item_size, int (*compare)(const void *, const void *))
{
    /* Events from one thread or one queue are in order already. */
    size_t ordered = 1;
    while (ordered < count &&
           compare((char *)items + (ordered - 1) * item_size, (char *)items + ordered * item_size) <= 0)
        ordered++;
    if (ordered < count)
        qsort(items, count, item_size, compare);
}
