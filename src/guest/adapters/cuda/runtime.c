/* CUDA as it is registered with libpitot. */
#include "adapters/cuda/runtime.h"

#include <stdarg.h>
#include <stdio.h>

pitot_runtime *cuda_runtime;

void cuda_warn(const char *format, ...)
{
    struct message message;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message.text, sizeof message.text, format, arguments);
    va_end(arguments);
    (void)pitot_runtime_warn(cuda_runtime, message.text);
}
