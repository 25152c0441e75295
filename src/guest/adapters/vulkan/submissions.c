/* vkQueueSubmit and vkQueueSubmit2. A batch can need a read-back after each of its buffers, so it gets twice the room.
 */
#include "adapters/vulkan/submissions.h"

#include "adapters/vulkan/labels.h"
#include "adapters/vulkan/submit_calls.h"

#define UNFOLLOWED "the commands of protected submissions, and of those to a group of devices, are not recorded"

/* Room for the changed batches and then their buffers, for free(). NULL if the call is to be passed on as it is. */
static void *begin(struct submit_call *call, VkQueue handle, size_t bytes)
{
    fenced_groups_collect(call->device);
    call->queue = queue_of(call->device, handle);
    return call->queue && bytes ? malloc(bytes) : NULL;
}

/* Such a batch has an array with an item for each buffer, or cannot take an unprotected one. */
static bool is_followed(const VkSubmitInfo *batch)
{
    const VkProtectedSubmitInfo *protection = chain_find(batch->pNext, VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO);
    if (!chain_find(batch->pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO) &&
        !(protection && protection->protectedSubmit))
        return true;
    vulkan_warn(UNFOLLOWED);
    return false;
}

static void foresee(const struct submit_call *call, uint32_t count, const VkSubmitInfo *batches)
{
    for (const VkSubmitInfo *batch = batches; batch < batches + count; batch++) {
        uint32_t buffer_count = is_followed(batch) ? batch->commandBufferCount : 0;
        for (uint32_t i = 0; i < buffer_count; i++)
            labels_foresee(call->queue, recording_of(call->device, batch->pCommandBuffers[i]));
    }
}

static void follow(struct submit_call *call, VkSubmitInfo *batch, VkCommandBuffer *buffers)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < batch->commandBufferCount; i++) {
        buffers[count++] = batch->pCommandBuffers[i];
        submit_call_add(call, batch->pCommandBuffers[i]);
        if (i + 1 < batch->commandBufferCount && !submit_call_must_close_before(call, batch->pCommandBuffers[i + 1]))
            continue;
        buffers[count] = submit_call_close_group(call);
        count += buffers[count] != NULL;
    }
    batch->pCommandBuffers = buffers;
    batch->commandBufferCount = count;
}

VkResult submit(struct device *device, PFN_vkQueueSubmit next, VkQueue queue, uint32_t count,
                const VkSubmitInfo *batches, VkFence fence)
{
    size_t bytes = count * sizeof *batches;
    for (uint32_t i = 0; i < count; i++)
        bytes += 2 * sizeof(VkCommandBuffer) * batches[i].commandBufferCount;
    struct submit_call call = {.device = device};
    VkSubmitInfo *changed = begin(&call, queue, bytes);
    if (!changed)
        return next(queue, count, batches, fence);
    if (labels_begin_submission(device, call.queue))
        foresee(&call, count, batches);
    VkCommandBuffer *buffers = (VkCommandBuffer *)(changed + count);
    for (uint32_t i = 0; i < count; buffers += 2 * batches[i++].commandBufferCount) {
        changed[i] = batches[i];
        if (is_followed(&batches[i]))
            follow(&call, &changed[i], buffers);
    }
    VkResult result = next(queue, count, changed, submit_call_prepare(&call, fence));
    submit_call_finish(&call, fence, result);
    free(changed);
    return result;
}

static bool is_followed_2(const VkSubmitInfo2 *batch)
{
    bool is_plain = !(batch->flags & VK_SUBMIT_PROTECTED_BIT);
    for (uint32_t i = 0; i < batch->commandBufferInfoCount; i++)
        is_plain &= batch->pCommandBufferInfos[i].deviceMask <= 1;
    if (!is_plain)
        vulkan_warn(UNFOLLOWED);
    return is_plain;
}

static void foresee_2(const struct submit_call *call, uint32_t count, const VkSubmitInfo2 *batches)
{
    for (const VkSubmitInfo2 *batch = batches; batch < batches + count; batch++) {
        uint32_t buffer_count = is_followed_2(batch) ? batch->commandBufferInfoCount : 0;
        for (uint32_t i = 0; i < buffer_count; i++)
            labels_foresee(call->queue, recording_of(call->device, batch->pCommandBufferInfos[i].commandBuffer));
    }
}

static void follow_2(struct submit_call *call, VkSubmitInfo2 *batch, VkCommandBufferSubmitInfo *buffers)
{
    const VkCommandBufferSubmitInfo *given = batch->pCommandBufferInfos;
    uint32_t count = 0;
    for (uint32_t i = 0; i < batch->commandBufferInfoCount; i++) {
        buffers[count++] = given[i];
        submit_call_add(call, given[i].commandBuffer);
        if (i + 1 < batch->commandBufferInfoCount && !submit_call_must_close_before(call, given[i + 1].commandBuffer))
            continue;
        buffers[count] = (VkCommandBufferSubmitInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, NULL,
                                                     submit_call_close_group(call), given[i].deviceMask};
        count += buffers[count].commandBuffer != NULL;
    }
    batch->pCommandBufferInfos = buffers;
    batch->commandBufferInfoCount = count;
}

VkResult submit_2(struct device *device, PFN_vkQueueSubmit2 next, VkQueue queue, uint32_t count,
                  const VkSubmitInfo2 *batches, VkFence fence)
{
    size_t bytes = count * sizeof *batches;
    for (uint32_t i = 0; i < count; i++)
        bytes += 2 * sizeof(VkCommandBufferSubmitInfo) * batches[i].commandBufferInfoCount;
    struct submit_call call = {.device = device};
    VkSubmitInfo2 *changed = begin(&call, queue, bytes);
    if (!changed)
        return next(queue, count, batches, fence);
    if (labels_begin_submission(device, call.queue))
        foresee_2(&call, count, batches);
    VkCommandBufferSubmitInfo *buffers = (VkCommandBufferSubmitInfo *)(changed + count);
    for (uint32_t i = 0; i < count; buffers += 2 * batches[i++].commandBufferInfoCount) {
        changed[i] = batches[i];
        if (is_followed_2(&batches[i]))
            follow_2(&call, &changed[i], buffers);
    }
    VkResult result = next(queue, count, changed, submit_call_prepare(&call, fence));
    submit_call_finish(&call, fence, result);
    free(changed);
    return result;
}
