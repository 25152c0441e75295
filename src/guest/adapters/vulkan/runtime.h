/* Vulkan as it is registered with libpitot. */
#ifndef ADAPTERS_VULKAN_RUNTIME_H
#define ADAPTERS_VULKAN_RUNTIME_H

#include <pitot/runtime.h>

extern pitot_runtime *vulkan_runtime;

void vulkan_warn(const char *message);

#endif
