/* The HIP that the adapter is attached to. */
#include "adapters/hip/runtime.h"

union hip_table hip_next = {.size = sizeof hip_next};
void *hip_library;
unsigned hip_release;
pitot_runtime *hip_runtime;
FAST_THREAD_LOCAL bool hip_is_in_call;
