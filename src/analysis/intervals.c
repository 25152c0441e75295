/* A union of intervals in bounded memory. */
#include "analysis/intervals.h"

#include <string.h>

#include "support/messages.h"

/* The index of the first cell that ends after `time`. It searches from the back, where the answer nearly always is. */
static size_t first_ending_after(const struct intervals *intervals, int64_t time)
{
    const struct interval_cell *cells = intervals->cells.items;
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

static void fold_older_half(struct intervals *intervals)
{
    struct interval_cell *cells = intervals->cells.items;
    size_t pairs = intervals->cells.count / 4;
    for (size_t i = 0; i < pairs; i++) {
        const struct interval_cell *pair = &cells[2 * i];
        cells[i] = (struct interval_cell){pair[0].start, pair[1].end, pair[0].covered + pair[1].covered};
    }
    memmove(cells + pairs, cells + 2 * pairs, (intervals->cells.count - 2 * pairs) * sizeof *cells);
    intervals->cells.count -= pairs;
}

static int64_t covered_outside(const struct interval_cell *cell, int64_t start, int64_t end)
{
    int64_t length = cell->end - cell->start;
    int64_t outside = length - (MIN(cell->end, end) - MAX(cell->start, start));
    if (cell->covered == length)
        return outside;
    return MIN(outside, (int64_t)((double)cell->covered * (double)outside / (double)length));
}

void intervals_add(struct intervals *intervals, int64_t start, int64_t end)
{
    if (intervals->cells.count == MAX_INTERVAL_CELLS)
        fold_older_half(intervals);
    size_t count = intervals->cells.count;
    must(array_reserve(&intervals->cells, count + 1));
    struct interval_cell *cells = intervals->cells.items;

    struct interval_cell merged = {start, end, end - start};
    size_t first = first_ending_after(intervals, start);
    size_t after = first;
    for (; after < count && cells[after].start < end; after++) {
        merged.start = MIN(merged.start, cells[after].start);
        merged.end = MAX(merged.end, cells[after].end);
        merged.covered += covered_outside(&cells[after], start, end);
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

int64_t intervals_covered(const struct intervals *intervals)
{
    int64_t covered = 0;
    ARRAY_EACH (cell, &intervals->cells)
        covered += cell->covered;
    return covered;
}

void intervals_free(struct intervals *intervals)
{
    array_free(&intervals->cells);
}
