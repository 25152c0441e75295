/* Vulkan as it is registered with libpitot. */
#include "adapters/vulkan/runtime.h"

pitot_runtime *vulkan_runtime;

void vulkan_warn(const char *message)
{
    (void)pitot_runtime_warn(vulkan_runtime, message);
}
