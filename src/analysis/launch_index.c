/* The device time of the commands that were launched inside a range. */
#include "analysis/launch_index.h"

#include "analysis/histogram.h"
#include "support/messages.h"

void launch_index_add(struct launch_index *index, const struct command *command)
{
    int64_t device_ns = command->times.ns[TIME_END] - command->times.ns[TIME_START];
    must(array_push(&index->by_thread.entries, (struct launch_entry){command->tid, command->launch_ns, device_ns}));
}

static int compare_entries(const void *left_item, const void *right_item)
{
    const struct launch_entry *left = left_item;
    const struct launch_entry *right = right_item;
    return left->tid != right->tid ? COMPARE(left->tid, right->tid) : COMPARE(left->launch_ns, right->launch_ns);
}

static void sort_and_sum(struct launch_list *list)
{
    array_sort(&list->entries, compare_entries);
    int64_t sum = 0;
    ARRAY_EACH (entry, &list->entries)
        entry->device_ns = sum = add_saturating(sum, entry->device_ns);
    list->is_sorted = true;
}

static void list_by_time(struct launch_index *index)
{
    int64_t before = 0;
    ARRAY_EACH (entry, &index->by_thread.entries) {
        must(
            array_push(&index->by_time.entries, (struct launch_entry){0, entry->launch_ns, entry->device_ns - before}));
        before = entry->device_ns;
    }
    sort_and_sum(&index->by_time);
}

static int64_t sum_before(const struct launch_list *list, int64_t tid, int64_t time_ns)
{
    const struct launch_entry limit = {tid, time_ns, 0};
    size_t low = 0;
    for (size_t high = list->entries.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (compare_entries(&list->entries.items[middle], &limit) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? list->entries.items[low - 1].device_ns : 0;
}

int64_t launch_index_device_ns(struct launch_index *index, const struct range *range)
{
    bool is_cross_thread = range->form == PITOT_RANGE_CROSS_THREAD;
    if (!index->by_thread.is_sorted)
        sort_and_sum(&index->by_thread);
    if (is_cross_thread && !index->by_time.is_sorted)
        list_by_time(index);
    const struct launch_list *list = is_cross_thread ? &index->by_time : &index->by_thread;
    int64_t tid = is_cross_thread ? 0 : range->tid;
    return sum_before(list, tid, range->end_ns == UNKNOWN ? INT64_MAX : range->end_ns) -
           sum_before(list, tid, range->start_ns);
}

void launch_index_free(struct launch_index *index)
{
    array_free(&index->by_thread.entries);
    array_free(&index->by_time.entries);
    *index = (struct launch_index){0};
}
