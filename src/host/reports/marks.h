/* One row of the overview: spans, of which short neighbours are joined to keep their number down. */
#ifndef REPORTS_MARKS_H
#define REPORTS_MARKS_H

#include <stdint.h>

#include "base/array.h"

/* One span, or several that are shorter than a cell and begin in the same one. */
struct mark {
    int64_t start_ns;
    int64_t end_ns;
    int64_t busy_ns; /* the sum of the durations */
    int64_t count;
    int64_t longest_ns;
    const char *name; /* of the longest */
};

/* A zeroed one is empty. */
struct mark_list {
    ARRAY(struct mark) marks;
    unsigned cell_bits; /* a cell is 2 to this power in nanoseconds */
};

/* The times are not negative, and in order. */
void marks_add(struct mark_list *list, const char *name, int64_t start_ns, int64_t end_ns);

/* Sorts the marks by their start, and widens the cells until at most `limit` are left, which is at least 2. */
void marks_thin(struct mark_list *list, size_t limit);

#endif
