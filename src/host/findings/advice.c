/* What each runtime offers against a fault. */
#include "findings/advice.h"

#include <string.h>

#include "support/messages.h"

static const struct {
    enum rule rule;
    const char *runtime;
    const char *text;
} means[] = {
    {RULE_BLOCKING_SYNC, "opencl", "Pass CL_FALSE for 'blocking', and order commands by their queue or by events."},
    {RULE_BLOCKING_SYNC, "vulkan", "Order submissions by barriers or semaphores, and keep two or more in flight."},
    {RULE_BLOCKING_SYNC, "openmp", "Use 'nowait' and 'depend'."},
    {RULE_BLOCKING_SYNC, "cuda", "Use cudaMemcpyAsync with pinned memory, and order work by streams and events."},
    {RULE_BLOCKING_SYNC, "hip", "Use hipMemcpyAsync with pinned memory, and order work by streams and events."},
    {RULE_TINY_KERNELS, "vulkan", "Record more dispatches into each command buffer."},
    {RULE_TINY_KERNELS, "cuda", "A CUDA graph launches many at the cost of one."},
    {RULE_TINY_KERNELS, "hip", "A HIP graph launches many at the cost of one."},
    {RULE_FIRST_LAUNCH_COMPILE, "opencl", "Use few work-group sizes, since a driver may compile for each."},
    {RULE_REPEATED_BUILD, "opencl", "For another context, load its binary instead of its source."},
    {RULE_REPEATED_BUILD, "vulkan", "A pipeline cache makes a repeat cheap."},
    {RULE_SMALL_COPIES, "vulkan", "Push constants carry small values."},
    {RULE_SMALL_COPIES, "opencl", "Kernel arguments carry small values."},
    {RULE_SMALL_COPIES, "cuda", "Kernel arguments carry small values."},
    {RULE_SMALL_COPIES, "hip", "Kernel arguments carry small values."},
    {RULE_ALLOCATION_CHURN, "openmp", "Put 'target data' around the loop, which also saves the transfers."},
    {RULE_ALLOCATION_CHURN, "cuda", "cudaMallocAsync has such a pool."},
    {RULE_ALLOCATION_CHURN, "hip", "hipMallocAsync has such a pool."},
};

char *advice_for(const char *general, enum rule rule, const char *runtime)
{
    for (size_t i = 0; i < COUNT_OF(means); i++) {
        if (means[i].rule == rule && strcmp(means[i].runtime, runtime) == 0)
            return format_string("%s %s", general, means[i].text);
    }
    return must_have(strdup(general));
}
