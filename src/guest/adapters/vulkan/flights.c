/* Commands in flight. */
#include "adapters/vulkan/flights.h"

#include "base/clock.h"

#define DESTROY_PATIENCE_NS (5 * NS_PER_SECOND)

static void make_idle(struct queue *queue, struct flight *flight)
{
    flight->commands.count = 0;
    flight->next = queue->idle;
    queue->idle = flight;
}

/* Needs the flight lock. */
static void recycle(struct device *device, struct queue *queue)
{
    for (struct flight *last = queue->oldest; last && last != queue->oldest_unended; last = queue->oldest) {
        while (last && last != queue->oldest_unended && !last->is_fenced)
            last = last->next;
        if (!last || last == queue->oldest_unended ||
            device->next.vkGetFenceStatus(device->handle, last->fence) != VK_SUCCESS ||
            device->next.vkResetFences(device->handle, 1, &last->fence) != VK_SUCCESS)
            return;
        last->is_fenced = false;
        for (struct flight *after = last->next, *flight; (flight = queue->oldest) != after;) {
            queue->oldest = flight->next;
            make_idle(queue, flight);
        }
        queue->newest = queue->oldest ? queue->newest : NULL;
    }
}

void flights_recycle(struct device *device, struct queue *queue)
{
    if (queue->idle)
        return;
    pthread_mutex_lock(&device->flight_lock);
    recycle(device, queue);
    pthread_mutex_unlock(&device->flight_lock);
}

struct flight *flight_take(struct queue *queue)
{
    struct flight *flight = queue->idle;
    if (!flight)
        return calloc(1, sizeof *flight);
    queue->idle = flight->next;
    flight->next = NULL;
    return flight;
}

static void end_untimed(struct flight *flight, pitot_state state)
{
    ARRAY_EACH (command, &flight->commands)
        (void)pitot_span_end(command->span, state, NULL);
}

void flight_cancel(struct queue *queue, struct flight *flight)
{
    end_untimed(flight, PITOT_STATE_CANCELLED);
    make_idle(queue, flight);
}

VkFence flight_fence(const struct device *device, struct flight *flight)
{
    const VkFenceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    if (!flight->fence && device->next.vkCreateFence(device->handle, &info, NULL, &flight->fence) != VK_SUCCESS)
        flight->fence = VK_NULL_HANDLE;
    return flight->fence;
}

void flights_add(struct device *device, struct queue *queue, struct flight *first)
{
    pthread_mutex_lock(&device->flight_lock);
    if (!queue->is_used) {
        queue->is_used = true;
        queue->next_used = device->used_queues;
        device->used_queues = queue;
    }
    *(queue->newest ? &queue->newest->next : &queue->oldest) = first;
    queue->oldest_unended = queue->oldest_unended ? queue->oldest_unended : first;
    for (struct flight *flight = first; flight; flight = flight->next) {
        queue->newest = flight;
        device->unended_flights++;
    }
    pthread_mutex_unlock(&device->flight_lock);
}

/* Needs the flight lock. */
static void end_with_results(struct device *device, const struct flight *flight)
{
    struct timer *timer = &device->timer;
    const uint64_t *stamps = flight->readback.words + FIRST_RESULT_WORD;
    const uint64_t *counts = stamps + 2 * flight->commands.count;
    for (size_t i = 0; i < flight->commands.count; i++) {
        const struct launched *command = &flight->commands.items[i];
        pitot_device_times times = {0};
        if (command->is_timed && flight->has_submit_stamp)
            times.queued_ns = times.submit_ns = timer_convert(timer, flight->submit_stamp, flight->host_ns);
        if (command->is_timed) {
            times.start_ns = timer_convert(timer, stamps[2 * i], flight->host_ns);
            times.end_ns = timer_convert(timer, stamps[2 * i + 1], flight->host_ns);
        }
        const pitot_sample *sample = command->is_counted ? pitot_span_sample(command->span) : NULL;
        for (size_t reading = 0; sample && reading < sample->reading_count; reading++)
            sample->readings[reading].counts[0] = counts[i];
        (void)pitot_span_end(command->span, PITOT_STATE_DONE, &times);
    }
}

/* Needs the flight lock. */
static bool is_behind_signalled_fence(const struct device *device, const struct flight *flight)
{
    while (flight && !flight->is_fenced)
        flight = flight->next;
    return flight && device->next.vkGetFenceStatus(device->handle, flight->fence) == VK_SUCCESS;
}

static void end_flights(struct device *device, bool is_lost)
{
    if (!atomic_load(&device->unended_flights))
        return;
    pthread_mutex_lock(&device->flight_lock);
    bool was_ending = device->is_ending; /* then this is a tool's call, from a callback of the loop below */
    device->is_ending = true;
    for (struct queue *queue = device->used_queues; queue && !was_ending; queue = queue->next_used) {
        for (struct flight *flight; (flight = queue->oldest_unended); device->unended_flights--) {
            if (flight->has_readback && readback_is_done(&flight->readback))
                end_with_results(device, flight);
            else if (!flight->has_readback && is_behind_signalled_fence(device, flight))
                end_untimed(flight, PITOT_STATE_DONE);
            else if (is_lost)
                end_untimed(flight, PITOT_STATE_FAILED);
            else
                break;
            queue->oldest_unended = flight->next;
        }
    }
    device->is_ending = was_ending;
    pthread_mutex_unlock(&device->flight_lock);
}

void flights_collect(struct device *device)
{
    end_flights(device, false);
}

void flights_fail(struct device *device)
{
    vulkan_warn("a Vulkan device was lost; the commands that it had not finished are shown as failed");
    end_flights(device, true);
}

static void free_flights(const struct device *device, struct flight *first)
{
    for (struct flight *flight; (flight = first); free(flight)) {
        first = flight->next;
        device->next.vkDestroyFence(device->handle, flight->fence, NULL);
        array_free(&flight->commands);
    }
}

void flights_destroy(struct device *device)
{
    /* The program has waited for its own work. Only the signal of our fence can still be on its way. */
    uint64_t patience_ns = DESTROY_PATIENCE_NS;
    for (const struct queue *queue = device->used_queues; queue; queue = queue->next_used) {
        for (const struct flight *flight = queue->oldest; flight; flight = flight->next) {
            if (flight->is_fenced &&
                device->next.vkWaitForFences(device->handle, 1, &flight->fence, VK_TRUE, patience_ns))
                patience_ns = 0;
        }
    }
    flights_collect(device);
    MAP_EACH (entry, &device->objects[OBJECT_QUEUE]) {
        struct queue *queue = entry->value;
        device->next.vkDestroyCommandPool(device->handle, queue->pool, NULL);
        free_flights(device, queue->oldest);
        free_flights(device, queue->idle);
    }
    if (device->readback)
        (void)pitot_store_destroy(device->readback);
}
