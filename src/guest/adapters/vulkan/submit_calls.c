/* One call that submits. */
#include "adapters/vulkan/submit_calls.h"

#include "adapters/vulkan/labels.h"
#include "base/clock.h"

static bool reads(const struct submit_call *call, const struct recording *recording)
{
    return recording->chunks && map_get(&call->in_open, (uintptr_t)recording);
}

bool submit_call_must_close_before(struct submit_call *call, VkCommandBuffer buffer)
{
    const struct recording *recording = call->open ? recording_of(call->device, buffer) : NULL;
    if (!recording || call->is_in_suspended_pass)
        return false;
    ARRAY_EACH (operation, &recording->operations) {
        if (operation->kind == OPERATION_SECONDARY && reads(call, operation->secondary))
            return true;
    }
    return reads(call, recording);
}

static pitot_span begin_span(const struct submit_call *call, const struct operation *operation)
{
    pitot_span span = 0;
    if (operation->kind == OPERATION_COPY) {
        pitot_copy_info info = {.size = sizeof info,
                                .device = call->device->traced,
                                .queue = call->queue->number,
                                .direction = operation->direction,
                                .bytes = operation->bytes};
        (void)pitot_copy_begin(&info, &span);
        return span;
    }
    pitot_dispatch_info info = {sizeof info, call->device->traced, call->queue->number,
                                .name = operation->pipeline.name};
    for (size_t i = 0; i < COUNT_OF(info.grid); i++) {
        info.group[i] = operation->pipeline.group[i];
        info.grid[i] = info.group[i] * operation->group_counts[i];
    }
    (void)pitot_dispatch_begin(&info, &span);
    return span;
}

/* False if there is no memory. */
static bool follow_command(struct submit_call *call, struct launched command)
{
    if (!call->open && !call->first)
        fenced_groups_recycle(call->device, call->queue);
    if (!call->open)
        call->open = fenced_group_take(call->queue);
    return call->open && array_push(&call->open->commands, command);
}

static void add_command(struct submit_call *call, const struct recording *recording, uintptr_t run,
                        const struct operation *operation)
{
    struct launched command = {begin_span(call, operation), operation->chunk,     recording, run, operation->place,
                               operation->is_timed,         operation->is_counted};
    if (!command.span)
        return;
    if (operation->lacks_end)
        vulkan_warn("some render passes have no device times: they end with a command newer than the Vulkan headers "
                    "that Pitot was built with");
    else if (!operation->is_timed)
        vulkan_warn("some commands have no device times: their queue has no timestamps, or can only transfer");
    if (operation->gave_way && pitot_span_sample(command.span))
        vulkan_warn("some dispatches have unknown invocations: the program was taking pipeline statistics of its own");
    if (!follow_command(call, command))
        vulkan_warn("some commands are shown as unfinished: there was no memory to follow them");
}

/* Of a buffer's runs with no read-back between them, only the last keeps its queries. */
static void forget_overwritten_queries(const struct submit_call *call)
{
    bool has_forgotten = false;
    ARRAY_EACH (command, &call->open->commands) {
        if (command->chunk && (uintptr_t)map_get(&call->in_open, (uintptr_t)command->recording) != command->run) {
            command->is_timed = command->is_counted = false;
            has_forgotten = true;
        }
    }
    if (has_forgotten)
        vulkan_warn("a command buffer runs more than once in one primary, or again while a render pass is suspended; "
                    "only its last run has device times");
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the program nests its buffers */
static void add_recording(struct submit_call *call, struct recording *recording)
{
    uintptr_t run = ++call->run_count;
    call->has_repeats |= reads(call, recording);
    (void)map_put(&call->in_open, (uintptr_t)recording, (void *)run);
    ARRAY_EACH (operation, &recording->operations) {
        if (operation->kind == OPERATION_SECONDARY)
            add_recording(call, operation->secondary);
        else if (operation->kind == OPERATION_DISPATCH || operation->kind == OPERATION_COPY)
            add_command(call, recording, run, operation);
        else
            labels_play(call->queue, operation);
    }
}

void submit_call_add(struct submit_call *call, VkCommandBuffer buffer)
{
    struct recording *recording = recording_of(call->device, buffer);
    if (!recording)
        return;
    add_recording(call, recording);
    if (recording->pass_state != PASS_UNCHANGED)
        call->is_in_suspended_pass = recording->pass_state == PASS_SUSPENDED;
}

VkCommandBuffer submit_call_close_group(struct submit_call *call)
{
    struct fenced_group *group = call->open;
    if (group && call->has_repeats)
        forget_overwritten_queries(call);
    call->has_repeats = false;
    call->open = NULL;
    map_free(&call->in_open, NULL);
    if (!group)
        return NULL;
    group->has_readback =
        readback_record(&group->readback, call->device, call->queue, group->commands.items, group->commands.count);
    if (!group->has_readback)
        vulkan_warn("some commands have no device times: there was no memory for their results");
    *(call->last ? &call->last->next : &call->first) = group;
    call->last = group;
    return group->has_readback ? group->readback.commands : NULL;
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

VkFence submit_call_prepare(struct submit_call *call, VkFence programs_fence)
{
    if (!call->first)
        return programs_fence;
    uint64_t stamp = 0;
    uint64_t host_ns = clock_ns();
    bool has_stamp = read_device_clock(call->device, &stamp);
    if (has_stamp && call->first->commands.count)
        (void)pitot_span_queued(call->first->commands.items[0].span);
    for (struct fenced_group *group = call->first; group; group = group->next) {
        group->host_ns = host_ns;
        group->submit_stamp = stamp;
        group->has_submit_stamp = has_stamp;
    }
    return programs_fence ? programs_fence : fenced_group_fence(call->device, call->last);
}

void submit_call_finish(struct submit_call *call, VkFence programs_fence, VkResult result)
{
    const struct device *device = call->device;
    struct fenced_group *last = call->last;
    if (!last)
        return;
    if (result != VK_SUCCESS) {
        for (struct fenced_group *group = call->first, *next; group; group = next) {
            next = group->next;
            fenced_group_cancel(call->queue, group);
        }
        return;
    }
    /* With no fence, these groups are used again when a later one's fence has been signalled. */
    last->is_fenced =
        fenced_group_fence(device, last) &&
        (!programs_fence || device->next.vkQueueSubmit(call->queue->handle, 0, NULL, last->fence) == VK_SUCCESS);
    fenced_groups_add(call->device, call->queue, call->first);
}
