/* The size of a compute shader's work-group, from its SPIR-V. */
#ifndef ADAPTERS_VULKAN_SPIRV_H
#define ADAPTERS_VULKAN_SPIRV_H

#include <stddef.h>

#include <vulkan/vulkan_core.h>

/* The instructions that say it come before the first function. This is how many words they take. */
size_t spirv_count_declarations(const uint32_t *words, size_t count);

/* A size that cannot be told is 0. `constants` may be NULL. */
void spirv_group_size(const uint32_t *words, size_t count, const char *entry_point,
                      const VkSpecializationInfo *constants, uint32_t size[3]);

#endif
