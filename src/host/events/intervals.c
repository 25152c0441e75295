/* A union of intervals, in memory. */
#include "events/intervals.h"

#include <string.h>

#include "support/messages.h"

/* The index of the first cell that ends after `time`. It searches from the back, where the answer nearly always is. */
static size_t first_ending_after(const struct intervals *intervals, int64_t time)
{
    const struct interval *cells = intervals->cells.items;
    size_t high = intervals->cells.count;
    size_t low = high;
    for (size_t stride = 1; low > 0 && cells[low - 1].end > time; stride *= 2) {
        high = low - 1;
        low = low > stride ? low - stride : 0;
    }
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (cells[middle].end > time)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

void intervals_add(struct intervals *intervals, int64_t start, int64_t end)
{
    size_t count = intervals->cells.count;
    must(array_reserve(&intervals->cells, count + 1));
    struct interval *cells = intervals->cells.items;

    struct interval merged = {start, end};
    size_t first = first_ending_after(intervals, start);
    size_t after = first;
    for (; after < count && cells[after].start < end; after++) {
        merged.start = MIN(merged.start, cells[after].start);
        merged.end = MAX(merged.end, cells[after].end);
    }
    if (after < count && after != first + 1)
        memmove(cells + first + 1, cells + after, (count - after) * sizeof *cells);
    cells[first] = merged;
    intervals->cells.count = first + 1 + (count - after);
}

bool intervals_overlap(const struct intervals *intervals, int64_t start, int64_t end)
{
    size_t first = first_ending_after(intervals, start);
    return first < intervals->cells.count && intervals->cells.items[first].start < end;
}

int64_t intervals_cover(const struct intervals *intervals, int64_t start, int64_t end)
{
    const struct interval *cells = intervals->cells.items;
    int64_t length = 0;
    for (size_t i = first_ending_after(intervals, start);
         i < intervals->cells.count && cells[i].start < end && start < end; i++)
        length += MIN(cells[i].end, end) - MAX(cells[i].start, start);
    return length;
}

void intervals_join_older_half(struct intervals *intervals)
{
    struct interval *cells = intervals->cells.items;
    size_t half = intervals->cells.count / 2;
    cells[half].start = cells[0].start;
    intervals->cells.count -= half;
    memmove(cells, cells + half, intervals->cells.count * sizeof *cells);
}

void intervals_free(struct intervals *intervals)
{
    array_free(&intervals->cells);
}
