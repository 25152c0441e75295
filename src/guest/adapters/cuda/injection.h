/* The adapter's way in: the driver opens it during cuInit, because CUDA_INJECTION64_PATH names it. */
#ifndef ADAPTERS_CUDA_INJECTION_H
#define ADAPTERS_CUDA_INJECTION_H

#include "adapters/cuda/runtime.h"

/* Always says that it has succeeded: what cannot be traced is a warning, and never the program's problem. */
PITOT_API int InitializeInjection(void);

#endif
