/* The names and work-groups of compute pipelines, and the names of render passes. */
#ifndef ADAPTERS_VULKAN_PIPELINES_H
#define ADAPTERS_VULKAN_PIPELINES_H

#include "adapters/vulkan/devices.h"

struct pipeline {
    const pitot_name *name;
    uint32_t group[3];
};

void shader_add(struct device *device, VkShaderModule handle, const VkShaderModuleCreateInfo *info);

/* Returns a hash of all that was built, or 0. */
uint64_t pipelines_add(struct device *device, uint32_t count, const VkComputePipelineCreateInfo *infos,
                       const VkPipeline *handles);

void object_set_name(struct device *device, VkObjectType type, uint64_t handle, const char *text);

/* Both give a name also for what is not known, unless there is no memory. */
struct pipeline pipeline_find(struct device *device, VkPipeline handle);
const pitot_name *render_pass_name(struct device *device, VkRenderPass handle);

#endif
