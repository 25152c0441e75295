/* One row of the overview. */
#include "reports/marks.h"

#include "support/messages.h"
#include "views/histogram.h"

enum {
    MAX_HELD_MARKS = 1 << 15,
    MAX_CELL_BITS = 63,
};

static bool is_short(const struct mark_list *list, const struct mark *mark)
{
    return mark->longest_ns >> list->cell_bits == 0;
}

static bool join(const struct mark_list *list, struct mark *into, const struct mark *mark)
{
    if (into->start_ns >> list->cell_bits != mark->start_ns >> list->cell_bits || !is_short(list, into) ||
        !is_short(list, mark))
        return false;
    into->start_ns = MIN(into->start_ns, mark->start_ns);
    into->end_ns = MAX(into->end_ns, mark->end_ns);
    into->busy_ns = add_saturating(into->busy_ns, mark->busy_ns);
    into->count += mark->count;
    if (mark->longest_ns > into->longest_ns) {
        into->longest_ns = mark->longest_ns;
        into->name = mark->name;
    }
    return true;
}

static int compare_marks(const void *left_item, const void *right_item)
{
    const struct mark *left = left_item;
    const struct mark *right = right_item;
    return left->start_ns != right->start_ns ? COMPARE(left->start_ns, right->start_ns)
                                             : COMPARE(right->end_ns, left->end_ns);
}

static void join_neighbours(struct mark_list *list)
{
    struct mark *kept = list->marks.items;
    struct mark *last_short = NULL;
    ARRAY_EACH (mark, &list->marks) {
        if (last_short && join(list, last_short, mark))
            continue;
        if (is_short(list, mark))
            last_short = kept;
        *kept++ = *mark;
    }
    list->marks.count = (size_t)(kept - list->marks.items);
}

void marks_thin(struct mark_list *list, size_t limit)
{
    array_sort(&list->marks, compare_marks);
    while (list->marks.count > limit && list->cell_bits < MAX_CELL_BITS) {
        list->cell_bits++;
        join_neighbours(list);
    }
}

void marks_add(struct mark_list *list, const char *name, int64_t start_ns, int64_t end_ns)
{
    struct mark mark = {start_ns, end_ns, end_ns - start_ns, 1, end_ns - start_ns, name};
    if (list->cell_bits && join(list, &list->marks.items[list->marks.count - 1], &mark))
        return;
    must(array_push(&list->marks, mark));
    if (list->marks.count == MAX_HELD_MARKS)
        marks_thin(list, MAX_HELD_MARKS / 2);
}
