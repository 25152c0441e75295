/* One pass sets aside the items that come late. Those are sorted by merging, and one more merge puts them back. */
#include "support/nearly_sorted.h"

#include "support/messages.h"

/* In pieces that may overlap, since a call of memcpy() would take longer. */
static ALWAYS_INLINE void copy_item(char *to, const char *from, size_t size)
{
    for (size_t i = 0; i + sizeof(struct sort_key) < size; i += sizeof(struct sort_key))
        memmove(to + i, from + i, sizeof(struct sort_key));
    memmove(to + size - sizeof(struct sort_key), from + size - sizeof(struct sort_key), sizeof(struct sort_key));
}

/* Merges the later items into those from `first` to `end`, which have room behind them. Those that stay are not moved.
 */
static ALWAYS_INLINE void merge_back(const char *first, char *end, const char *later, const char *later_end,
                                     size_t size)
{
    char *to = end + (later_end - later);
    while (later < later_end && first < end) {
        bool takes_own = item_precedes(later_end - size, end - size);
        end -= takes_own ? size : 0;
        later_end -= takes_own ? 0 : size;
        copy_item(to -= size, takes_own ? end : later_end, size);
    }
    memcpy(end, later, (size_t)(later_end - later));
}

static void sort_by_merging(char *items, size_t bytes, size_t size)
{
    char *spare = NULL;
    for (size_t width = size; width < bytes; width *= 2) {
        for (size_t middle = width; middle < bytes; middle += 2 * width) {
            if (!item_precedes(items + middle, items + middle - size))
                continue;
            spare = spare ? spare : must_have(malloc(bytes));
            const char *spare_end = mempcpy(spare, items + middle, MIN(width, bytes - middle));
            merge_back(items + middle - width, items + middle, spare, spare_end, size);
        }
    }
    free(spare);
}

static ALWAYS_INLINE void sort_items(char *items, size_t sorted_bytes, size_t bytes, size_t size)
{
    const char *end = items + bytes;
    char *kept_end = items + MAX(sorted_bytes, size);
    while (kept_end < end && !item_precedes(kept_end, kept_end - size))
        kept_end += size;
    if (kept_end >= end)
        return;
    char *late = must_have(malloc((size_t)(end - kept_end)));
    char *late_end = late;
    for (const char *item = kept_end; item < end; item += size) {
        bool is_late = item_precedes(item, kept_end - size);
        copy_item(is_late ? late_end : kept_end, item, size);
        late_end += is_late ? size : 0;
        kept_end += is_late ? 0 : size;
    }
    sort_by_merging(late, (size_t)(late_end - late), size);
    merge_back(items, kept_end, late, late_end, size);
    free(late);
}

void sort_nearly_sorted(char *items, size_t sorted_bytes, size_t bytes, size_t item_size)
{
    if (sorted_bytes == bytes)
        return;
    if (item_size == sizeof(struct sort_key)) /* the commonest, which is then copied with no loop */
        sort_items(items, sorted_bytes, bytes, sizeof(struct sort_key));
    else
        sort_items(items, sorted_bytes, bytes, item_size);
}
