/* Adds operations to a recording, with the queries around them. */
#include <string.h>

#include "adapters/vulkan/objects.h"
#include "adapters/vulkan/recordings.h"
#include "base/symbols.h"

static VkQueryPool make_pool(struct device *device, VkQueryType type, uint32_t count)
{
    VkQueryPoolCreateInfo info = {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, .queryType = type, .queryCount = count};
    if (type == VK_QUERY_TYPE_PIPELINE_STATISTICS)
        info.pipelineStatistics = VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT;
    VkQueryPool pool;
    if (device->next.vkCreateQueryPool(device->handle, &info, NULL, &pool) == VK_SUCCESS)
        return pool;
    vulkan_warn("a query pool could not be created, so some commands have no device times or counts");
    return VK_NULL_HANDLE;
}

static struct query_chunk *take_chunk(struct device *device)
{
    lock_take(&device->lock);
    struct query_chunk *chunk = device->idle_chunks;
    if (chunk)
        device->idle_chunks = chunk->next;
    lock_drop(&device->lock);
    if (chunk || !(chunk = calloc(1, sizeof *chunk)))
        return chunk;
    chunk->timestamps = make_pool(device, VK_QUERY_TYPE_TIMESTAMP, 2 * CHUNK_OPERATIONS);
    if (device->has_statistics)
        chunk->statistics = make_pool(device, VK_QUERY_TYPE_PIPELINE_STATISTICS, CHUNK_OPERATIONS);
    return chunk;
}

static bool find_place(struct device *device, struct recording *recording, struct operation *operation)
{
    if (!recording->chunks || recording->chunk_fill == CHUNK_OPERATIONS) {
        struct query_chunk *chunk = take_chunk(device);
        if (!chunk)
            return false;
        chunk->next = recording->chunks;
        recording->chunks = chunk;
        recording->chunk_fill = 0;
    }
    operation->chunk = recording->chunks;
    operation->place = recording->chunk_fill++;
    return true;
}

static struct operation *add(struct recording *recording, struct operation operation)
{
    if (recording && array_push(&recording->operations, operation))
        return &recording->operations.items[recording->operations.count - 1];
    return NULL;
}

/* Both stamps are at the bottom of the pipe: one at the top would be taken while earlier commands were still running.
 */
static void begin(struct device *device, struct recording *recording, struct operation wanted, bool is_countable)
{
    if (!recording)
        return;
    recording->open = (struct open_operation){.index = recording->operations.count};
    struct operation *operation = add(recording, wanted);
    if (!operation)
        return;
    operation->gave_way = is_countable && recording->may_count && recording->is_in_programs_query;
    bool counts = is_countable && recording->may_count && !operation->gave_way;
    if ((!recording->may_time && !counts) || !find_place(device, recording, operation))
        return;
    const struct query_chunk *chunk = operation->chunk;
    recording->open.is_timing = recording->may_time && chunk->timestamps;
    recording->open.is_counting = counts && chunk->statistics;
    operation->lacks_end = recording->open.is_timing;
    if (recording->open.is_counting) {
        device->next.vkCmdResetQueryPool(recording->handle, chunk->statistics, operation->place, 1);
        device->next.vkCmdBeginQuery(recording->handle, chunk->statistics, operation->place, 0);
    }
    if (recording->open.is_timing) {
        device->next.vkCmdResetQueryPool(recording->handle, chunk->timestamps, 2 * operation->place, 2);
        device->next.vkCmdWriteTimestamp(recording->handle, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, chunk->timestamps,
                                         2 * operation->place);
    }
}

void recording_end_operation(struct device *device, VkCommandBuffer handle)
{
    struct recording *recording = recording_of(device, handle);
    if (!recording || !(recording->open.is_timing || recording->open.is_counting))
        return;
    struct operation *operation = &recording->operations.items[recording->open.index];
    operation->is_timed = recording->open.is_timing;
    operation->is_counted = recording->open.is_counting;
    operation->lacks_end = false;
    recording->open = (struct open_operation){0};
    if (operation->is_timed)
        device->next.vkCmdWriteTimestamp(handle, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, operation->chunk->timestamps,
                                         2 * operation->place + 1);
    if (operation->is_counted)
        device->next.vkCmdEndQuery(handle, operation->chunk->statistics, operation->place);
}

void recording_skip_pass(struct device *device, VkCommandBuffer handle, bool suspends)
{
    struct recording *recording = recording_of(device, handle);
    if (!recording)
        return;
    recording->open = (struct open_operation){0};
    recording->pass_state = suspends ? PASS_SUSPENDED : PASS_ENDED;
}

void recording_bind(struct device *device, VkCommandBuffer handle, VkPipeline pipeline)
{
    struct recording *recording = recording_of(device, handle);
    if (recording)
        recording->bound = pipeline_find(device, pipeline);
}

void recording_bind_shaders(struct device *device, VkCommandBuffer handle, uint32_t count,
                            const VkShaderStageFlagBits *stages)
{
    for (uint32_t i = 0; i < count; i++) {
        if (stages[i] == VK_SHADER_STAGE_COMPUTE_BIT)
            recording_bind(device, handle, VK_NULL_HANDLE);
    }
}

void recording_begin_dispatch(struct device *device, VkCommandBuffer handle, const uint32_t group_counts[3])
{
    struct recording *recording = recording_of(device, handle);
    if (!recording)
        return;
    struct pipeline pipeline = recording->bound.name ? recording->bound : pipeline_find(device, VK_NULL_HANDLE);
    struct operation operation = {OPERATION_DISPATCH, pipeline,
                                  .group_counts = {group_counts[0], group_counts[1], group_counts[2]}};
    begin(device, recording, operation, true);
}

void recording_begin_pass(struct device *device, VkCommandBuffer handle, VkRenderPass pass)
{
    struct operation operation = {OPERATION_DISPATCH, .pipeline.name = render_pass_name(device, pass)};
    begin(device, recording_of(device, handle), operation, false);
}

void recording_begin_copy(struct device *device, VkCommandBuffer handle, pitot_direction direction, uint64_t bytes)
{
    begin(device, recording_of(device, handle),
          (struct operation){OPERATION_COPY, .direction = direction, .bytes = bytes}, false);
}

void query_pool_add(struct device *device, VkQueryPool handle, const VkQueryPoolCreateInfo *info)
{
    if (info->queryType == VK_QUERY_TYPE_PIPELINE_STATISTICS)
        object_add(device, OBJECT_STATISTICS_POOL, (uintptr_t)handle, malloc(1));
}

void recording_note_query(struct device *device, VkCommandBuffer handle, VkQueryPool pool, bool begins)
{
    struct recording *recording = recording_of(device, handle);
    if (recording && object_find(device, OBJECT_STATISTICS_POOL, (uintptr_t)pool))
        recording->is_in_programs_query = begins;
}

void recording_execute(struct device *device, VkCommandBuffer handle, uint32_t count,
                       const VkCommandBuffer *secondaries)
{
    struct recording *recording = recording_of(device, handle);
    for (uint32_t i = 0; i < count; i++) {
        struct recording *secondary = recording_of(device, secondaries[i]);
        if (secondary && secondary->operations.count)
            add(recording, (struct operation){OPERATION_SECONDARY, .secondary = secondary});
        if (recording && secondary && secondary->pass_state != PASS_UNCHANGED)
            recording->pass_state = secondary->pass_state;
    }
}

void recording_add_label(struct device *device, VkCommandBuffer handle, enum operation_kind kind, const char *text)
{
    static struct lock lock; /* a leaf */
    static struct symbols labels;
    text = text ? text : "";
    atomic_store_explicit(&device->has_labels, true, memory_order_relaxed);
    lock_take(&lock);
    const struct symbol *label = symbols_intern(&labels, text, strlen(text));
    lock_drop(&lock);
    add(recording_of(device, handle), (struct operation){kind, .label = label ? label->text : ""});
}
