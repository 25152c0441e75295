/* Debug labels as ranges. A command buffer's are played at each submission, around the launch of its commands, so that
 * the device time of those counts for the range. One that ends in the call that began it nests on that thread. Any
 * other, and a queue's own, is a cross-thread range that holds only the commands of its queue. */
#ifndef ADAPTERS_VULKAN_LABELS_H
#define ADAPTERS_VULKAN_LABELS_H

#include <pitot/marker.h>

#include "adapters/vulkan/recordings.h"

/* In each call that submits: first this, then labels_foresee() for every buffer, and then labels_play() for the labels
 * of those buffers. False if the device has no labels, and then the rest may be left out. */
bool labels_begin_submission(const struct device *device, struct queue *queue);
void labels_foresee(struct queue *queue, const struct recording *recording); /* which may be NULL */
void labels_play(struct queue *queue, const struct operation *operation);

/* The queue may be NULL. */
void queue_label_begin(struct queue *queue, const char *text);
void queue_label_end(struct queue *queue);

/* Ends those that are still open. */
void labels_destroy(struct queue *queue);

#endif
