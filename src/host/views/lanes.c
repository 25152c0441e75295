/* Gives each span a lane, in a time that does not grow with the number of lanes. */
#include "views/lanes.h"

#include "support/messages.h"

enum {
    LOWER_LANES = 16,
    MAX_REMEMBERED_SPANS = 1 << 16, /* of a lower lane. One that comes later than that may only get a higher lane */
};

static void swap(struct upper_lane *left, struct upper_lane *right)
{
    struct upper_lane moved = *left;
    *left = *right;
    *right = moved;
}

static size_t reuse_upper_lane(struct lanes *lanes, int64_t end_ns)
{
    struct upper_lane *heap = lanes->upper.items;
    size_t index = heap[0].index;
    heap[0].free_from_ns = end_ns;
    for (size_t parent = 0, child; (child = 2 * parent + 1) < lanes->upper.count; parent = child) {
        child += child + 1 < lanes->upper.count && heap[child + 1].free_from_ns < heap[child].free_from_ns;
        if (heap[parent].free_from_ns <= heap[child].free_from_ns)
            break;
        swap(&heap[parent], &heap[child]);
    }
    return index;
}

static size_t add_upper_lane(struct lanes *lanes, int64_t end_ns)
{
    struct upper_lane lane = {end_ns, LOWER_LANES + lanes->upper.count};
    must(array_push(&lanes->upper, lane));
    struct upper_lane *heap = lanes->upper.items;
    for (size_t child = lanes->upper.count - 1; child && heap[(child - 1) / 2].free_from_ns > end_ns;
         child = (child - 1) / 2)
        swap(&heap[(child - 1) / 2], &heap[child]);
    return lane.index;
}

size_t lanes_place(struct lanes *lanes, int64_t start_ns, int64_t end_ns)
{
    end_ns++; /* nor may they touch: a viewer sorts begins and ends by time alone, and could pair them wrongly */
    for (size_t index = 0; index < LOWER_LANES; index++) {
        if (index == lanes->lower.count)
            must(array_push(&lanes->lower, (struct intervals){0}));
        struct intervals *taken = &lanes->lower.items[index];
        if (intervals_overlap(taken, start_ns, end_ns))
            continue;
        intervals_add(taken, start_ns, end_ns);
        if (taken->cells.count == MAX_REMEMBERED_SPANS)
            intervals_join_older_half(taken);
        return index;
    }
    bool has_room = lanes->upper.count && lanes->upper.items[0].free_from_ns <= start_ns;
    return has_room ? reuse_upper_lane(lanes, end_ns) : add_upper_lane(lanes, end_ns);
}

void lanes_free(struct lanes *lanes)
{
    ARRAY_EACH (taken, &lanes->lower)
        intervals_free(taken);
    array_free(&lanes->lower);
    array_free(&lanes->upper);
}

size_t nesting_lanes_place(nesting_lanes *lanes, int64_t start_ns, int64_t end_ns)
{
    for (size_t index = 0;; index++) {
        if (index == lanes->count)
            must(array_push(lanes, (open_ends){0}));
        open_ends *ends = &lanes->items[index];
        while (ends->count && ends->items[ends->count - 1] <= start_ns)
            ends->count--;
        if (!ends->count || end_ns <= ends->items[ends->count - 1]) {
            must(array_push(ends, end_ns));
            return index;
        }
    }
}

void nesting_lanes_free(nesting_lanes *lanes)
{
    ARRAY_EACH (ends, lanes)
        array_free(ends);
    array_free(lanes);
}
