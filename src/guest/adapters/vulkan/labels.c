/* Debug labels as ranges. */
#include "adapters/vulkan/labels.h"

#include "base/private_api.h"

bool labels_begin_submission(const struct device *device, struct queue *queue)
{
    struct labels *labels = &queue->labels;
    labels->lasting.count = labels->foreseen = labels->played = labels->lasting_played = 0;
    return atomic_load_explicit(&device->has_labels, memory_order_relaxed);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the program nests its buffers */
void labels_foresee(struct queue *queue, const struct recording *recording)
{
    if (!recording)
        return;
    struct labels *labels = &queue->labels;
    ARRAY_EACH (operation, &recording->operations) {
        if (operation->kind == OPERATION_SECONDARY)
            labels_foresee(queue, operation->secondary);
        else if (operation->kind == OPERATION_BEGIN_LABEL)
            (void)array_push(&labels->lasting, labels->foreseen++);
        else if (operation->kind == OPERATION_END_LABEL && labels->lasting.count)
            labels->lasting.count--;
    }
}

static void begin_lasting(const struct queue *queue, range_ids *open, const char *text)
{
    if (array_reserve(open, open->count + 1))
        open->items[open->count++] = pitot_private_start_on_queue(queue->number, text);
}

static void end_lasting(range_ids *open)
{
    if (open->count)
        (void)pitot_range_stop(open->items[--open->count]);
}

static void begin_label(struct queue *queue, const char *text)
{
    struct labels *labels = &queue->labels;
    size_t next = labels->lasting_played;
    if (next < labels->lasting.count && labels->lasting.items[next] == labels->played) {
        labels->lasting_played++;
        begin_lasting(queue, &labels->of_buffers, text);
    } else {
        labels->nested_count++;
        (void)pitot_private_push(STACK_VULKAN, text);
    }
    labels->played++;
}

void labels_play(struct queue *queue, const struct operation *operation)
{
    if (operation->kind == OPERATION_MARK) {
        (void)pitot_mark(operation->label);
    } else if (operation->kind == OPERATION_BEGIN_LABEL) {
        begin_label(queue, operation->label);
    } else if (queue->labels.nested_count) {
        queue->labels.nested_count--;
        (void)pitot_private_pop(STACK_VULKAN);
    } else {
        end_lasting(&queue->labels.of_buffers);
    }
}

void queue_label_begin(struct queue *queue, const char *text)
{
    if (queue)
        begin_lasting(queue, &queue->labels.of_queue, text);
}

void queue_label_end(struct queue *queue)
{
    if (queue)
        end_lasting(&queue->labels.of_queue);
}

void labels_destroy(struct queue *queue)
{
    struct labels *labels = &queue->labels;
    while (labels->of_buffers.count)
        end_lasting(&labels->of_buffers);
    while (labels->of_queue.count)
        end_lasting(&labels->of_queue);
    array_free(&labels->of_buffers);
    array_free(&labels->of_queue);
    array_free(&labels->lasting);
}
