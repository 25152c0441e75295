/* A stable sort in memory for items that are mostly in order already, as the records of a few threads are. */
#ifndef SUPPORT_NEARLY_SORTED_H
#define SUPPORT_NEARLY_SORTED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Every item begins with two such numbers. */
struct sort_key {
    int64_t first;
    int64_t second;
};

static inline bool item_precedes(const void *left_item, const void *right_item)
{
    struct sort_key left;
    struct sort_key right;
    memcpy(&left, left_item, sizeof left);
    memcpy(&right, right_item, sizeof right);
    return (left.first < right.first) | ((left.first == right.first) & (left.second < right.second));
}

/* The first `sorted_bytes` are known to be in order. */
void sort_nearly_sorted(char *items, size_t sorted_bytes, size_t bytes, size_t item_size);

#endif
