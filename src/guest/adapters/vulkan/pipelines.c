/* The names and work-groups of compute pipelines. */
#include "adapters/vulkan/pipelines.h"

#include <stdio.h>
#include <string.h>

#include "adapters/vulkan/objects.h"
#include "adapters/vulkan/spirv.h"
#include "base/private_api.h"

struct shader {
    const pitot_name *debug_name; /* or NULL */
    uint32_t hash;
    size_t word_count;
    uint32_t declarations[];
};

static const pitot_name *name_of(const char *text)
{
    const pitot_name *name = NULL;
    (void)pitot_name_intern(text, &name);
    return name;
}

/* For free(). */
static struct shader *read_shader(const VkShaderModuleCreateInfo *info)
{
    size_t count = spirv_count_declarations(info->pCode, info->codeSize / sizeof(uint32_t));
    struct shader *shader = malloc(sizeof *shader + count * sizeof(uint32_t));
    if (!shader)
        return NULL;
    uint64_t hash = hash_bytes(info->pCode, info->codeSize);
    *shader = (struct shader){.hash = (uint32_t)(hash ^ hash >> 32), .word_count = count};
    memcpy(shader->declarations, info->pCode, count * sizeof(uint32_t));
    return shader;
}

void shader_add(struct device *device, VkShaderModule handle, const VkShaderModuleCreateInfo *info)
{
    object_add(device, OBJECT_SHADER, (uintptr_t)handle, read_shader(info));
}

static const pitot_name *name_by_hash(const char *entry_point, uint32_t hash)
{
    char *text;
    if (asprintf(&text, "%s#%08x", entry_point, hash) < 0)
        return NULL;
    const pitot_name *name = name_of(text);
    free(text);
    return name;
}

static uint64_t content_of(const struct shader *shader, const VkPipelineShaderStageCreateInfo *stage)
{
    const VkSpecializationInfo *constants = stage->pSpecializationInfo;
    const uint64_t parts[] = {
        shader->hash,
        hash_bytes(stage->pName, strlen(stage->pName)),
        constants ? hash_bytes(constants->pData, constants->dataSize) : 0,
        constants ? hash_bytes(constants->pMapEntries, constants->mapEntryCount * sizeof(VkSpecializationMapEntry)) : 0,
    };
    return hash_bytes(parts, sizeof parts);
}

/* Returns a hash of what was built, or 0. */
static uint64_t add_pipeline(struct device *device, VkPipeline handle, const VkPipelineShaderStageCreateInfo *stage)
{
    const VkShaderModuleCreateInfo *code = chain_find(stage->pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    struct shader *inlined = code && !stage->module ? read_shader(code) : NULL;
    const struct shader *shader = inlined ? inlined : object_find(device, OBJECT_SHADER, (uintptr_t)stage->module);
    struct pipeline pipeline = {0};
    if (shader) {
        pipeline.name = shader->debug_name ? shader->debug_name : name_by_hash(stage->pName, shader->hash);
        spirv_group_size(shader->declarations, shader->word_count, stage->pName, stage->pSpecializationInfo,
                         pipeline.group);
    } else {
        pipeline.name = name_of(stage->pName);
    }
    object_add_copy(device, OBJECT_PIPELINE, (uintptr_t)handle, &pipeline, sizeof pipeline);
    uint64_t content = shader ? content_of(shader, stage) : 0;
    free(inlined);
    return content;
}

uint64_t pipelines_add(struct device *device, uint32_t count, const VkComputePipelineCreateInfo *infos,
                       const VkPipeline *handles)
{
    uint64_t parts[] = {(uintptr_t)device, 0};
    bool is_known = true;
    for (uint32_t i = 0; i < count; i++) {
        parts[1] = handles[i] ? add_pipeline(device, handles[i], &infos[i].stage) : 0;
        parts[0] = hash_bytes(parts, sizeof parts);
        is_known &= parts[1] != 0;
    }
    return is_known ? parts[0] : 0;
}

void object_set_name(struct device *device, VkObjectType type, uint64_t handle, const char *text)
{
    if (!text || !*text)
        return;
    struct pipeline *pipeline = type == VK_OBJECT_TYPE_PIPELINE ? object_find(device, OBJECT_PIPELINE, handle) : NULL;
    struct shader *shader = type == VK_OBJECT_TYPE_SHADER_MODULE ? object_find(device, OBJECT_SHADER, handle) : NULL;
    if (pipeline)
        pipeline->name = name_of(text);
    if (shader)
        shader->debug_name = name_of(text);
    const struct queue *queue = type == VK_OBJECT_TYPE_QUEUE ? object_find(device, OBJECT_QUEUE, handle) : NULL;
    if (queue || type == VK_OBJECT_TYPE_DEVICE)
        pitot_private_rename(device->traced, queue ? queue->number : 0, text);
    if (type == VK_OBJECT_TYPE_RENDER_PASS)
        object_add_copy(device, OBJECT_RENDER_PASS, handle, &(struct pipeline){.name = name_of(text)},
                        sizeof(struct pipeline));
}

struct pipeline pipeline_find(struct device *device, VkPipeline handle)
{
    const struct pipeline *pipeline = object_find(device, OBJECT_PIPELINE, (uintptr_t)handle);
    return pipeline ? *pipeline : (struct pipeline){.name = name_of("(unknown pipeline)")};
}

const pitot_name *render_pass_name(struct device *device, VkRenderPass handle)
{
    const struct pipeline *named = object_find(device, OBJECT_RENDER_PASS, (uintptr_t)handle);
    return named ? named->name : name_of("(render pass)");
}
