/* CUDA as it is registered with libpitot. */
#ifndef ADAPTERS_CUDA_RUNTIME_H
#define ADAPTERS_CUDA_RUNTIME_H

#include <pitot/runtime.h>

#include "adapters/cuda/library.h"
#include "base/compiler.h"

extern pitot_runtime *cuda_runtime;

COLD PRINTF_LIKE(1) void cuda_warn(const char *format, ...);

#endif
