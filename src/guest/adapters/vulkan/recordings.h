/* What each command buffer holds. Queries are put around its operations as they are recorded, and reset themselves, so
 * the buffer can be submitted any number of times. */
#ifndef ADAPTERS_VULKAN_RECORDINGS_H
#define ADAPTERS_VULKAN_RECORDINGS_H

#include "adapters/vulkan/pipelines.h"

enum {
    CHUNK_OPERATIONS = 32
};

/* Queries for some operations of one command buffer: two timestamps and one statistic for each. */
struct query_chunk {
    struct query_chunk *next;
    VkQueryPool timestamps;
    VkQueryPool statistics; /* null unless the device has them */
};

enum operation_kind {
    OPERATION_DISPATCH, /* or a render pass */
    OPERATION_COPY,
    OPERATION_BEGIN_LABEL,
    OPERATION_END_LABEL,
    OPERATION_MARK,
    OPERATION_SECONDARY,
};

struct operation {
    enum operation_kind kind;
    struct pipeline pipeline;
    uint32_t group_counts[3];
    pitot_direction direction;
    uint64_t bytes;
    const char *label; /* lasts as long as the process */
    struct recording *secondary;
    const struct query_chunk *chunk; /* NULL if it has no queries */
    uint32_t place;                  /* in the chunk */
    /* Both only once the query's end is recorded: a read-back would wait for ever for one that has none. */
    bool is_timed;
    bool is_counted;
    bool lacks_end;
    bool gave_way; /* to the program's own statistics */
};

/* The operation whose queries have begun. With neither flag there is none. */
struct open_operation {
    size_t index;
    bool is_timing;
    bool is_counting;
};

enum pass_state {
    PASS_UNCHANGED, /* it neither suspends a render pass nor resumes one */
    PASS_SUSPENDED,
    PASS_ENDED,
};

struct recording {
    VkCommandBuffer handle;
    VkCommandPool pool;
    struct recording *neighbours[2]; /* in its pool */
    bool is_secondary;
    bool may_time;
    bool may_count;
    bool is_in_programs_query;
    enum pass_state pass_state; /* at its end */
    struct open_operation open;
    struct pipeline bound;
    ARRAY(struct operation) operations;
    struct query_chunk *chunks; /* the newest first */
    uint32_t chunk_fill;
};

/* NULL if it is not known. */
struct recording *recording_of(struct device *device, VkCommandBuffer handle);

void command_pool_add(struct device *device, VkCommandPool handle, const VkCommandPoolCreateInfo *info);
void command_pool_remove(struct device *device, VkCommandPool handle);
void recordings_add(struct device *device, const VkCommandBufferAllocateInfo *info, const VkCommandBuffer *handles);
void recordings_remove(struct device *device, uint32_t count, const VkCommandBuffer *handles);

/* Frees what the program has left, and the queries. */
void recordings_destroy(struct device *device);

/* A buffer that was reset must begin again before it is submitted, so a reset needs nothing. */
void recording_restart(struct device *device, VkCommandBuffer handle, const VkCommandBufferBeginInfo *info);

void recording_bind(struct device *device, VkCommandBuffer handle, VkPipeline pipeline);

/* Shader objects take the place of the pipeline. Nothing is known of them. */
void recording_bind_shaders(struct device *device, VkCommandBuffer handle, uint32_t count,
                            const VkShaderStageFlagBits *stages);

void query_pool_add(struct device *device, VkQueryPool handle, const VkQueryPoolCreateInfo *info);
void recording_note_query(struct device *device, VkCommandBuffer handle, VkQueryPool pool, bool begins);
void recording_execute(struct device *device, VkCommandBuffer handle, uint32_t count,
                       const VkCommandBuffer *secondaries);
void recording_add_label(struct device *device, VkCommandBuffer handle, enum operation_kind kind, const char *text);

/* Each comes before the program's command, and the end after it. Group counts of 0 are unknown. */
void recording_begin_dispatch(struct device *device, VkCommandBuffer handle, const uint32_t group_counts[3]);
void recording_begin_pass(struct device *device, VkCommandBuffer handle, VkRenderPass pass);
void recording_begin_copy(struct device *device, VkCommandBuffer handle, pitot_direction direction, uint64_t bytes);
void recording_end_operation(struct device *device, VkCommandBuffer handle);

/* Comes before a part of a pass that is suspended and resumed. That can have no queries, and its end must not be taken
 * for that of an earlier pass. */
void recording_skip_pass(struct device *device, VkCommandBuffer handle, bool suspends);

#endif
