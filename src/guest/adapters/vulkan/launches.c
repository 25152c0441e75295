/* One call that submits. */
#include "adapters/vulkan/launches.h"

#include "adapters/vulkan/labels.h"
#include "base/clock.h"

static bool reads(const struct launch *launch, const struct recording *recording)
{
    return recording->chunks && map_get(&launch->in_open, (uintptr_t)recording);
}

bool launch_must_close_before(struct launch *launch, VkCommandBuffer buffer)
{
    const struct recording *recording = launch->open ? recording_of(launch->device, buffer) : NULL;
    if (!recording || launch->is_in_suspended_pass)
        return false;
    ARRAY_EACH (operation, &recording->operations) {
        if (operation->kind == OPERATION_SECONDARY && reads(launch, operation->secondary))
            return true;
    }
    return reads(launch, recording);
}

static pitot_span begin_span(const struct launch *launch, const struct operation *operation)
{
    pitot_span span = 0;
    if (operation->kind == OPERATION_COPY) {
        pitot_copy_info info = {.size = sizeof info,
                                .device = launch->device->traced,
                                .queue = launch->queue->number,
                                .direction = operation->direction,
                                .bytes = operation->bytes};
        (void)pitot_copy_begin(&info, &span);
        return span;
    }
    pitot_dispatch_info info = {sizeof info, launch->device->traced, launch->queue->number,
                                .name = operation->pipeline.name};
    for (size_t i = 0; i < COUNT_OF(info.grid); i++) {
        info.group[i] = operation->pipeline.group[i];
        info.grid[i] = info.group[i] * operation->group_counts[i];
    }
    (void)pitot_dispatch_begin(&info, &span);
    return span;
}

/* False if there is no memory. */
static bool follow_command(struct launch *launch, struct launched command)
{
    if (!launch->open && !launch->first)
        flights_recycle(launch->device, launch->queue);
    if (!launch->open)
        launch->open = flight_take(launch->queue);
    return launch->open && array_push(&launch->open->commands, command);
}

static void add_command(struct launch *launch, const struct recording *recording, uintptr_t run,
                        const struct operation *operation)
{
    struct launched command = {begin_span(launch, operation), operation->chunk,     recording, run, operation->place,
                               operation->is_timed,           operation->is_counted};
    if (!command.span)
        return;
    if (operation->lacks_end)
        vulkan_warn("some render passes have no device times: they end with a command newer than the Vulkan headers "
                    "that Pitot was built with");
    else if (!operation->is_timed)
        vulkan_warn("some commands have no device times: their queue has no timestamps, or can only transfer");
    if (operation->gave_way && pitot_span_sample(command.span))
        vulkan_warn("some dispatches have unknown invocations: the program was taking pipeline statistics of its own");
    if (!follow_command(launch, command))
        vulkan_warn("some commands are shown as unfinished: there was no memory to follow them");
}

/* Of a buffer's runs with no read-back between them, only the last keeps its queries. */
static void forget_overwritten_queries(const struct launch *launch)
{
    bool has_forgotten = false;
    ARRAY_EACH (command, &launch->open->commands) {
        if (command->chunk && (uintptr_t)map_get(&launch->in_open, (uintptr_t)command->recording) != command->run) {
            command->is_timed = command->is_counted = false;
            has_forgotten = true;
        }
    }
    if (has_forgotten)
        vulkan_warn("a command buffer runs more than once in one primary, or again while a render pass is suspended; "
                    "only its last run has device times");
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the program nests its buffers */
static void add_recording(struct launch *launch, struct recording *recording)
{
    uintptr_t run = ++launch->run_count;
    launch->has_repeats |= reads(launch, recording);
    (void)map_put(&launch->in_open, (uintptr_t)recording, (void *)run);
    ARRAY_EACH (operation, &recording->operations) {
        if (operation->kind == OPERATION_SECONDARY)
            add_recording(launch, operation->secondary);
        else if (operation->kind == OPERATION_DISPATCH || operation->kind == OPERATION_COPY)
            add_command(launch, recording, run, operation);
        else
            labels_play(launch->queue, operation);
    }
}

void launch_add(struct launch *launch, VkCommandBuffer buffer)
{
    struct recording *recording = recording_of(launch->device, buffer);
    if (!recording)
        return;
    add_recording(launch, recording);
    if (recording->pass_state != PASS_UNCHANGED)
        launch->is_in_suspended_pass = recording->pass_state == PASS_SUSPENDED;
}

VkCommandBuffer launch_close_flight(struct launch *launch)
{
    struct flight *flight = launch->open;
    if (flight && launch->has_repeats)
        forget_overwritten_queries(launch);
    launch->has_repeats = false;
    launch->open = NULL;
    map_free(&launch->in_open, NULL);
    if (!flight)
        return NULL;
    flight->has_readback = readback_record(&flight->readback, launch->device, launch->queue, flight->commands.items,
                                           flight->commands.count);
    if (!flight->has_readback)
        vulkan_warn("some commands have no device times: there was no memory for their results");
    *(launch->last ? &launch->last->next : &launch->first) = flight;
    launch->last = flight;
    return flight->has_readback ? flight->readback.commands : NULL;
}

/* The device's time during this call ties its clock to the host's, far more tightly than a late wait can. */
static bool read_device_clock(const struct device *device, uint64_t *stamp)
{
    const VkCalibratedTimestampInfoEXT info = {VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT, NULL,
                                               VK_TIME_DOMAIN_DEVICE_EXT};
    uint64_t deviation;
    return device->has_calibration && device->next.vkGetCalibratedTimestampsEXT &&
           device->next.vkGetCalibratedTimestampsEXT(device->handle, 1, &info, stamp, &deviation) == VK_SUCCESS;
}

VkFence launch_prepare(struct launch *launch, VkFence programs_fence)
{
    if (!launch->first)
        return programs_fence;
    uint64_t stamp = 0;
    uint64_t host_ns = clock_ns();
    bool has_stamp = read_device_clock(launch->device, &stamp);
    if (has_stamp && launch->first->commands.count)
        (void)pitot_span_queued(launch->first->commands.items[0].span);
    for (struct flight *flight = launch->first; flight; flight = flight->next) {
        flight->host_ns = host_ns;
        flight->submit_stamp = stamp;
        flight->has_submit_stamp = has_stamp;
    }
    return programs_fence ? programs_fence : flight_fence(launch->device, launch->last);
}

void launch_finish(struct launch *launch, VkFence programs_fence, VkResult result)
{
    const struct device *device = launch->device;
    struct flight *last = launch->last;
    if (!last)
        return;
    if (result != VK_SUCCESS) {
        for (struct flight *flight = launch->first, *next; flight; flight = next) {
            next = flight->next;
            flight_cancel(launch->queue, flight);
        }
        return;
    }
    /* With no fence, these flights are used again when a later one's fence has been signalled. */
    last->is_fenced =
        flight_fence(device, last) &&
        (!programs_fence || device->next.vkQueueSubmit(launch->queue->handle, 0, NULL, last->fence) == VK_SUCCESS);
    flights_add(launch->device, launch->queue, launch->first);
}
