/* How the adapter gets between a program and HIP: by HIP's own table, or by the preloaded library. Whichever is offered
 * first is the only one used, so no call is seen twice. */
#ifndef ADAPTERS_HIP_ATTACHMENT_H
#define ADAPTERS_HIP_ATTACHMENT_H

#include "adapters/hip/runtime.h"

/* Generated. */
#define HIP_NO_SLOT UINT16_MAX
extern const union hip_table hip_entries;
extern const uint16_t hip_slots[HIP_FUNCTION_COUNT];

/* Called by AMD's register library, while HIP holds a lock that each of its public functions needs. */
PITOT_API int rocprofiler_set_api_table(const char *name, uint64_t version, uint64_t instance, void **tables,
                                        uint64_t count);

#endif
